"""Finds the places where a text repeats itself, as a model does when it is caught in a loop."""

import itertools
from collections.abc import Sequence

_MAX_PERIOD = 6  # words


def looping_words(words: Sequence[str]) -> int:
    """Returns how many words directly repeat a phrase, or a word for at least the second time.

    One repetition of a single word does not count, since many languages have "that that".
    """
    pairs = list(itertools.pairwise(words))
    if len(set(pairs)) == len(pairs):  # Every loop repeats a pair. This shortcut is only for speed.
        return 0
    most = 0
    for period in range(1, _MAX_PERIOD + 1):
        run = 0
        for position in range(period, len(words)):
            run = run + 1 if words[position] == words[position - period] else 0
            if run >= max(period, 2):
                most = max(most, run)
    return most
