"""Translating a sentence's phrases: where to cut it, and what to write for each part."""

import bisect
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

Phrase = tuple[int, ...]  # word numbers
MAX_PHRASE_LENGTH = 4
_MIN_SCORE = 0.05  # from which a phrase beats its words
_SCORE_NOISE = 0.08
_UNSURE, _SURE = -0.1, 0.18  # Between these scores, a word ever more often gets a phrase.


class PhraseEntry(NamedTuple):
    score: float  # CSLS of the best translation
    translations: list[Phrase]
    cumulative_shares: list[float]


PhraseTable = dict[Phrase, PhraseEntry]


def best_segmentation(
    sentence: Phrase, table: PhraseTable, noise: list[list[float]]
) -> list[range]:
    """The spans with the highest sum of scores, each counted once for each of its words.

    `noise[last position][length - 1]` is added to a span's score.
    """
    totals: list[float] = [0.0]  # of the best segmentation of the first n words
    spans: list[list[range]] = [[]]
    for end in range(1, len(sentence) + 1):
        best_total, best_length = totals[-1], 1
        for length in range(2, min(MAX_PHRASE_LENGTH, end) + 1):
            if entry := table.get(sentence[end - length : end]):
                gain = length * (entry.score - _MIN_SCORE + noise[end - 1][length - 1])
                if totals[end - length] + gain >= best_total:
                    best_total, best_length = totals[end - length] + gain, length
        totals.append(best_total)
        spans.append([*spans[end - best_length], range(end - best_length, end)])
    return spans[-1]


def sample_phrases(
    sentence: Phrase, table: PhraseTable, rng: np.random.Generator
) -> Iterator[tuple[range, Phrase]]:
    """Some spans of a sentence, with translations. A word for a word is left to the lexicon."""
    noise = rng.normal(0, _SCORE_NOISE, (len(sentence), MAX_PHRASE_LENGTH)).tolist()
    spans = best_segmentation(sentence, table, noise)
    for span, (choice, threshold) in zip(spans, rng.random((len(spans), 2)).tolist(), strict=True):
        if entry := table.get(sentence[span.start : span.stop]):
            translation = entry.translations[bisect.bisect(entry.cumulative_shares[:-1], choice)]
            is_sure = entry.score > _UNSURE + threshold * (_SURE - _UNSURE)
            if len(span) > 1 or (len(translation) > 1 and is_sure):
                yield span, translation
