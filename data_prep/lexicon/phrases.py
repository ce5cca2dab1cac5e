"""Builds a phrase table without parallel text, by matching the contexts of frequent n-grams.

Phrases capture what single words cannot: word order, agreement, and "in front of" for "devant".
"""

import bisect
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy import sparse

from data_prep.common.id_arrays import Floats, Ints
from data_prep.common.messages import progress
from data_prep.common.options import LexiconOptions
from data_prep.lexicon.refinement import (
    CONTEXT_WORDS,
    NEAR_WINDOW,
    smoothed_pmi,
    translation_probabilities,
)
from data_prep.lexicon.similarity import unit
from data_prep.lexicon.words import LanguageData

Phrase = tuple[int, ...]  # A sequence of word numbers.
MAX_PHRASE_LENGTH = 4
_MIN_SCORE = 0.05  # A phrase that scores higher is preferred to translating its words one by one.
_SCORE_NOISE = 0.08  # More noise varies the segmentation more, and admits worse phrases.
# As its score rises from the first value to the second, a single word is ever more often
# translated by a phrase.
_UNSURE, _SURE = -0.1, 0.18


class PhraseEntry(NamedTuple):
    """The translations of one phrase, with the cumulative probabilities of sampling them."""

    score: float  # The CSLS of the best translation.
    translations: list[Phrase]
    cumulative_shares: list[float]


PhraseTable = dict[Phrase, PhraseEntry]


def best_segmentation(
    sentence: Phrase, table: PhraseTable, noise: list[list[float]]
) -> list[range]:
    """Splits a sentence into the spans whose phrases have the highest total score.

    A phrase's score counts once for each of its words, and a single word scores 0. `noise[last
    position][length - 1]` is added to a span's score.
    """
    totals: list[float] = [0.0]  # Item n is the best total for the first n words.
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
    """Yields some spans of a sentence, each with a translation that is sampled from `table`.

    It never translates a single word by a single word, which is left to the lexicon.
    """
    noise = rng.normal(0, _SCORE_NOISE, (len(sentence), MAX_PHRASE_LENGTH)).tolist()
    spans = best_segmentation(sentence, table, noise)
    for span, (choice, threshold) in zip(spans, rng.random((len(spans), 2)).tolist(), strict=True):
        if entry := table.get(sentence[span.start : span.stop]):
            translation = entry.translations[bisect.bisect(entry.cumulative_shares[:-1], choice)]
            is_sure = entry.score > _UNSURE + threshold * (_SURE - _UNSURE)
            if len(span) > 1 or (len(translation) > 1 and is_sure):
                yield span, translation


_MIN_COUNT = 6  # A rarer phrase has too few contexts to be matched.
_MAX_TOKENS = 3_000_000  # More text would take more memory, and change the commonest little.
_CONTENT_WEIGHT = 0.4  # The weight of the words inside two phrases, where their contexts have 1.
_TRANSLATIONS = 4  # More translations for each phrase give more variety, and more errors.
_TEMPERATURE = 0.04  # A lower temperature samples the best translation more often.
_BLOCK = 1000  # Phrases that are compared at once. It bounds the memory.


class _Occurrences(NamedTuple):
    """Where phrases occur. Each array has an item for each occurrence in the text."""

    phrase: Ints  # The phrase's number.
    first: Ints  # The position of its first word.
    last: Ints  # The position of its last word.


class Phrases:
    """A language's `size` commonest n-grams of each length, with their counts and positions."""

    def __init__(self, language: LanguageData, size: int) -> None:
        words = language.words
        self._stems = language.stems
        self._text = np.asarray(words.lines.ids[:_MAX_TOKENS], np.int64)
        self._line = np.searchsorted(words.lines.offsets, np.arange(len(self._text)), "right")
        word_may_join = np.zeros(len(words.forms) + 1, bool)  # The last entry serves UNLISTED.
        word_may_join[: words.known] = list(map(_may_join, words.forms[: words.known]))
        may_join = word_may_join[self._text]

        self.phrases: list[Phrase] = []
        found = []
        starts = np.arange(len(self._text))  # Where the n-grams of the current length start.
        ngram = np.zeros_like(self._text)  # The number of the distinct n-gram at each start.
        for length in range(1, MAX_PHRASE_LENGTH + 1):
            # An n-gram is a shorter one and one more word of the same line.
            ends = starts + length - 1
            extends = self._in_same_line(starts, ends) & may_join.take(ends, mode="clip")
            starts, ends = starts[extends], ends[extends]
            _, first_seen, ngram, counts = np.unique(
                ngram[extends] * words.known + self._text[ends],
                return_index=True,
                return_inverse=True,
                return_counts=True,
            )
            kept = np.argsort(-counts, kind="stable")[: min(size, (counts >= _MIN_COUNT).sum())]
            phrase_number = np.full(len(counts), -1)
            phrase_number[kept] = len(self.phrases) + np.arange(len(kept))
            for start in starts[first_seen[kept]]:
                self.phrases.append(tuple(self._text[start : start + length].tolist()))
            is_kept = phrase_number[ngram] >= 0
            found.append((phrase_number[ngram][is_kept], starts[is_kept], ends[is_kept]))
        self._occurrences = _Occurrences(*map(np.concatenate, zip(*found, strict=True)))
        self.counts = np.bincount(self._occurrences.phrase, minlength=len(self.phrases))

    def context_counts(self, window: int) -> list[sparse.csr_array]:
        """Returns [phrases, stems] counts of the words after, before and around each phrase."""
        after = self._neighbours(1, NEAR_WINDOW)
        before = self._neighbours(-1, NEAR_WINDOW)
        return [after, before, self._neighbours(1, window) + self._neighbours(-1, window)]

    def content_counts(self) -> sparse.csr_array:
        """Returns [phrases, stems] counts of the words inside each phrase."""
        numbers = [number for number, phrase in enumerate(self.phrases) for _ in phrase]
        return self._count(numbers, [word for phrase in self.phrases for word in phrase])

    def _in_same_line(self, positions: Ints, others: Ints) -> Ints:
        """Returns whether `others[i]` is a position in the same line as `positions[i]`."""
        exists = (others >= 0) & (others < len(self._text))
        return exists & (self._line.take(others, mode="clip") == self._line[positions])

    def _neighbours(self, step: int, window: int) -> sparse.csr_array:
        """Returns [phrases, stems] counts of the `window` words on one side of each phrase.

        That is the right side if `step` is 1, and the left if it is -1. Distant words count less.
        """
        edge = self._occurrences.last if step > 0 else self._occurrences.first
        total = self._count([], [])
        for distance in range(1, window + 1):
            positions = edge + step * distance
            inside = self._in_same_line(edge, positions)
            counts = self._count(self._occurrences.phrase[inside], self._text[positions[inside]])
            total += (1 - (distance - 1) / window) * counts
        return total

    def _count(self, phrases: Ints | list[int], words: Ints | list[int]) -> sparse.csr_array:
        """Returns [phrases, stems] counts of the pairs of `phrases[i]` and `words[i]`."""
        cells = np.ones(len(words), np.float32), (phrases, self._stems.of_word[words])
        return sparse.csr_array(cells, (len(self.phrases), len(self._stems.names) + 1))[:, :-1]


def _may_join(form: str) -> bool:
    """Returns whether a token may be part of a phrase. Only words and hyphens may."""
    return "-" in form or any(map(str.isalpha, form))


def _tf_idf(bags: sparse.csr_array, counts: Ints) -> sparse.csr_array:
    """Weights [phrases, stems] counts so that rare stems count most, and returns unit rows."""
    bags = bags * np.log(counts.sum() / counts)
    lengths = np.sqrt(bags.power(2).sum(axis=1))
    return sparse.csr_array(bags / np.maximum(lengths, 1e-12)[:, None], dtype=np.float32)


def _context_vectors(context_counts: list[sparse.csr_array]) -> Floats:
    """Returns a unit vector for each phrase, which joins the PMI of all its windows."""
    pmi = [smoothed_pmi(counts[:, :CONTEXT_WORDS].toarray()) for counts in context_counts]
    return unit(np.hstack(pmi))


def phrase_tables(
    languages: list[LanguageData], plan: Floats, options: LexiconOptions
) -> list[PhraseTable]:
    """Returns a phrase table for each source language.

    `plan` is the transport plan between the languages' stems. It translates the first language's
    contexts, so that they can be compared with the second's.
    """
    # Numba is slow to import, and code that only reads a phrase table does not need it.
    from data_prep.lexicon.shortlists import shortlists

    first, second = (Phrases(language, options.phrases) for language in languages)
    if not (first.phrases and second.phrases):
        return [{}, {}]
    translate = translation_probabilities(plan[:-1, :-1])
    x = _context_vectors([counts @ translate for counts in first.context_counts(options.window)])
    z = _context_vectors(second.context_counts(options.window))
    stem_counts = languages[1].stems.counts
    x_content = _tf_idf(first.content_counts() @ translate, stem_counts)
    z_content = _tf_idf(second.content_counts(), stem_counts).T.tocsr()

    def similarities() -> Iterator[Floats]:
        for start in progress(range(0, len(x), _BLOCK), "Matching phrases", "blocks"):
            block = slice(start, start + _BLOCK)
            yield x[block] @ z.T + _CONTENT_WEIGHT * (x_content[block] @ z_content).toarray()

    forward, backward = shortlists(similarities(), (len(x), len(z)))
    return [
        _table(first, second, forward.candidates, forward.scores),
        _table(second, first, backward.candidates, backward.scores),
    ]


def _table(source: Phrases, target: Phrases, candidates: Ints, scores: Floats) -> PhraseTable:
    """Builds one direction's table from [phrases, candidates] shortlists and their CSLS."""
    candidates, scores = candidates[:, :_TRANSLATIONS], scores[:, :_TRANSLATIONS]
    weights = np.exp(scores / _TEMPERATURE) * target.counts[candidates] ** 0.5
    shares = weights.cumsum(axis=1) / weights.sum(axis=1, keepdims=True)
    table = {}
    for number, phrase in enumerate(source.phrases):
        translations = [target.phrases[candidate] for candidate in candidates[number]]
        table[phrase] = PhraseEntry(float(scores[number, 0]), translations, shares[number].tolist())
    return table
