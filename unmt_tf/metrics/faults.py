"""Ways in which a translator fails that a score can hide: a copier's round trip is perfect."""

from collections import Counter
from collections.abc import Container

import regex

from unmt_tf.metrics.scores import Lines

_MOST_COPIED = 0.9  # share of output words; close languages rightly share many
_MOST_RISE = 1.5  # of the loss over its lowest
_FEWEST_LINES = 5  # for telling one repeated output from chance


def _words(line: str) -> list[str]:
    return regex.findall(r"\p{L}+", line.lower())


def find_fault(
    sources: Lines, outputs: Lines, source_words: Container[str], target_words: Container[str]
) -> str | None:
    """What is wrong with the translations as a whole, given the words known in each language."""
    pairs = {tuple(_words(s)): _words(o) for s, o in zip(sources, outputs, strict=True)}
    pairs.pop((), None)
    written = sum(map(len, pairs.values()))
    if not pairs:
        return None
    if 4 * written < sum(map(len, pairs)):
        return "its output is empty or nearly so"
    copied = sum((Counter(source) & Counter(output)).total() for source, output in pairs.items())
    if copied > _MOST_COPIED * written:
        return "it copies its input"
    words = [word for output in pairs.values() for word in output]
    if 2 * sum(word in source_words and word not in target_words for word in words) > written:
        return "it answers in the wrong language"
    commonest = max(Counter(map(tuple, pairs.values())).values())
    if len(pairs) >= _FEWEST_LINES and 2 * commonest > len(pairs):
        return "it gives one output for most inputs"
    if 2 * sum(len(set(output)) for output in pairs.values()) < written:
        return "it repeats words"
    return None


def divergence(recent_loss: float | None, lowest_loss: float | None) -> list[str]:
    if recent_loss and lowest_loss and recent_loss > _MOST_RISE * lowest_loss:
        return [f"its loss diverges, from {lowest_loss:.3g} to {recent_loss:.3g}"]
    return []
