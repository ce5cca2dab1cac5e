"""Ways in which a translator fails that a score can hide: a copier's round trip is perfect."""

from collections import Counter
from collections.abc import Container, Iterable

from data_prep.tokenization.tokens import GLUE

SegmentPair = tuple[list[str], list[str]]  # the tokens that a model read, and those that it wrote

_MAX_COPIED = 0.75  # share of output words; close languages rightly share many
_MIN_LENGTH = 0.25  # of the outputs, against their sources
_MAX_UNANSWERED = 0.1  # share of source words
_MAX_RISE = 1.5  # of the loss over its lowest
_MIN_SEGMENTS = 5  # for telling one repeated output from chance


def words_of(tokens: list[str]) -> tuple[str, ...]:
    return tuple(token.lower() for token in tokens if token.strip(GLUE)[:1].isalpha())


def _distinct_triples(words: tuple[str, ...]) -> int:
    """Single tokens rightly repeat where they are characters."""
    return len({words[start : start + 3] for start in range(len(words))})


def find_fault(
    segments: Iterable[SegmentPair],
    source_words: Container[str],
    target_words: Container[str],
    compression: int = 1,
) -> str | None:
    """What is wrong with the translations as a whole, given the words known in each language.

    A right translation is about `compression` times shorter than its source.
    """
    pairs = {words_of(source): words_of(output) for source, output in segments}
    if not pairs:
        return None
    read = sum(map(len, pairs.keys()))
    written = sum(map(len, pairs.values()))
    if compression * written < _MIN_LENGTH * read:
        return "its output is empty or nearly so"
    unanswered = sum(len(source) for source, output in pairs.items() if not output)
    if unanswered > _MAX_UNANSWERED * read:
        return f"its output is empty for {unanswered / read:.0%} of the text"
    copied = sum((Counter(source) & Counter(output)).total() for source, output in pairs.items())
    if copied > _MAX_COPIED * written:
        return "it copies its input"
    words = [word for output in pairs.values() for word in output]
    if sum(word in source_words and word not in target_words for word in words) > written / 2:
        return "it answers in the wrong language"
    if len(pairs) >= _MIN_SEGMENTS and max(Counter(pairs.values()).values()) > len(pairs) / 2:
        return "it gives one output for most inputs"
    if sum(map(_distinct_triples, pairs.values())) < written / 2:
        return "it repeats words"
    return None


def divergence(recent_loss: float | None, lowest_loss: float | None) -> list[str]:
    if recent_loss and lowest_loss and recent_loss > _MAX_RISE * lowest_loss:
        return [f"its loss diverges, from {lowest_loss:.3g} to {recent_loss:.3g}"]
    return []
