"""Names the ways in which a translator fails that a score can hide.

For example, a model that copies its input has a perfect round trip.
"""

from collections import Counter
from collections.abc import Container, Iterable, Mapping

from data_prep.tokenization.tokens import GLUE

SegmentPair = tuple[list[str], list[str]]  # the tokens that a model read, and those that it wrote
Words = tuple[str, ...]

# A model with a fault is refused, so these limits are loose. Stricter ones would catch more bad
# models, and also refuse some that are merely rough.
_MIN_LENGTH = 0.25  # output words for each source word
_MAX_UNANSWERED = 0.1  # share of source words whose segment got no output
_MAX_COPIED = 0.75  # share of output words that are in their source
_MAX_COPIED_IN_ONE_VOCABULARY = 0.95  # the same, if no word tells the two languages apart
_MAX_LOSS_RISE = 1.5  # the recent loss divided by its lowest value
_MIN_SEGMENTS = 5  # With fewer, one output may repeat by chance.
_MIN_TELLTALE_COUNT = 3  # A rarer word may be absent from the other text by chance.


def words_of(tokens: Iterable[str]) -> Words:
    """Returns the tokens that start with a letter, in lower case."""
    return tuple(token.lower() for token in tokens if token.strip(GLUE)[:1].isalpha())


def find_fault(
    segments: Iterable[SegmentPair],
    source_words: Container[str],
    target_words: Container[str],
    compression: int = 1,
) -> str | None:
    """Returns what is wrong with the translations as a whole, such as "it repeats words", or None.

    `source_words` and `target_words` are the known words of each language, in lower case. A
    correct translation has about `compression` times fewer tokens than its source.
    """
    outputs = {words_of(source): words_of(output) for source, output in segments}
    if not outputs:
        return None

    read, written = sum(map(len, outputs.keys())), sum(map(len, outputs.values()))
    if compression * written < _MIN_LENGTH * read:
        return "its output is empty or nearly so"
    unanswered = sum(len(source) for source, output in outputs.items() if not output)
    if unanswered > _MAX_UNANSWERED * read:
        return f"its output is empty for {unanswered / read:.0%} of the text"

    source_only = {
        word
        for words in (*outputs.keys(), *outputs.values())
        for word in words
        if word in source_words and word not in target_words
    }
    if _copies(outputs, source_only):
        return "it copies its input"
    if sum(word in source_only for output in outputs.values() for word in output) > written / 2:
        return "it answers in the wrong language"
    commonest_output = max(Counter(outputs.values()).values())
    if len(outputs) >= _MIN_SEGMENTS and commonest_output > len(outputs) / 2:
        return "it gives one output for most inputs"
    if sum(map(_distinct_triples, outputs.values())) < written / 2:
        return "it repeats words"
    return None


def divergence(recent_loss: float | None, lowest_loss: float | None) -> list[str]:
    """Returns a list with one fault if the loss has risen far above its lowest, or else none."""
    if recent_loss and lowest_loss and recent_loss > _MAX_LOSS_RISE * lowest_loss:
        return [f"its loss diverges, from {lowest_loss:.3g} to {recent_loss:.3g}"]
    return []


def _copies(outputs: Mapping[Words, Words], source_only: Container[str]) -> bool:
    """Returns whether the model copies its sources, given the output for each.

    Between very close languages a good model copies most words too. It differs from a copier by
    changing the telltale words: those that are common in the sources, and unknown to the target.
    """
    read, copied = Counter[str](), Counter[str]()
    for source, output in outputs.items():
        read.update(source)
        copied.update(Counter(source) & Counter(output))
    written = sum(map(len, outputs.values()))
    telltales = [
        w for w, count in read.items() if count >= _MIN_TELLTALE_COUNT and w in source_only
    ]
    if not telltales:
        return copied.total() > _MAX_COPIED_IN_ONE_VOCABULARY * written
    keeps_telltales = sum(copied[w] for w in telltales) > sum(read[w] for w in telltales) / 2
    return keeps_telltales and copied.total() > _MAX_COPIED * written


def _distinct_triples(words: Words) -> int:
    """Counts the distinct runs of three words. Single tokens repeat where they are characters."""
    return len({words[start : start + 3] for start in range(len(words))})
