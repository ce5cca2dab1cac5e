"""Ways in which a translator fails that a score can hide: a copier's round trip is perfect."""

from collections import Counter

import regex

from unmt_tf.metrics.scores import Lines

_MOST_COPIED = 0.9  # share of output words; close languages rightly share many
_FEWEST_LINES = 5  # for telling one repeated output from chance


def _words(line: str) -> list[str]:
    return regex.findall(r"\p{L}+", line.lower())


def find_fault(sources: Lines, outputs: Lines) -> str | None:
    """What is wrong with the translations as a whole, if anything."""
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
    commonest = max(Counter(map(tuple, pairs.values())).values())
    if len(pairs) >= _FEWEST_LINES and 2 * commonest > len(pairs):
        return "it gives one output for most inputs"
    if 2 * sum(len(set(output)) for output in pairs.values()) < written:
        return "it repeats words"
    return None
