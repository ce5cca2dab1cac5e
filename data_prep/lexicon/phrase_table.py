"""Translating a sentence's phrases: where to cut it, and what to write for each part."""

import bisect
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

Phrase = tuple[int, ...]  # word numbers
LONGEST = 4
_WORTH, _NOISE = 0.05, 0.08  # the score from which a phrase beats its words, and its spread
_UNSURE, _SURE = -0.1, 0.18  # Between these scores, a word ever more often gets a phrase.


class Entry(NamedTuple):
    score: float  # CSLS of the best translation
    translations: list[Phrase]
    shares: list[float]  # cumulative


PhraseTable = dict[Phrase, Entry]


def cut(sentence: Phrase, table: PhraseTable, noise: list[list[float]]) -> list[range]:
    """The parts with the highest sum of scores, each counted once for each of its words.

    `noise` is added to a part's score, by its last place and its length.
    """
    best: list[tuple[float, list[range]]] = [(0.0, [])]
    for end in range(1, len(sentence) + 1):
        total, length = best[-1][0], 1
        for size in range(2, min(LONGEST, end) + 1):
            if entry := table.get(sentence[end - size : end]):
                gain = size * (entry.score - _WORTH + noise[end - 1][size - 1])
                total, length = max((total, length), (best[end - size][0] + gain, size))
        best.append((total, [*best[end - length][1], range(end - length, end)]))
    return best[-1][1]


def sample_phrases(
    sentence: Phrase, table: PhraseTable, rng: np.random.Generator
) -> Iterator[tuple[range, Phrase]]:
    """Some places of a sentence, with translations. A word for a word is left to the lexicon."""
    parts = cut(sentence, table, rng.normal(0, _NOISE, (len(sentence), LONGEST)).tolist())
    for part, (choice, luck) in zip(parts, rng.random((len(parts), 2)).tolist(), strict=True):
        if entry := table.get(sentence[part.start : part.stop]):
            found = entry.translations[bisect.bisect(entry.shares[:-1], choice)]
            is_sure = entry.score > _UNSURE + luck * (_SURE - _UNSURE)
            if len(part) > 1 or (len(found) > 1 and is_sure):
                yield part, found
