"""A phrase table without parallel text: frequent n-grams, matched by their contexts.

Phrases hold what single words cannot: word order, agreement, and "in front of" for "devant".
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
from data_prep.lexicon.similarity import Shortlists, shortlists, unit
from data_prep.lexicon.words import LanguageData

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


_MIN_COUNT = 6
_MAX_TOKENS = 3_000_000  # The commonest phrases are common enough in these.
_CONTENT_WEIGHT = 0.4  # of the similarity of the words inside two phrases
_TRANSLATIONS = 4  # of a phrase
_TEMPERATURE = 0.04
_BLOCK = 1000  # phrases


class _Occurrences(NamedTuple):
    """Each array has an entry for each occurrence of a phrase in the text."""

    phrase: Ints  # its number
    first: Ints  # the position of its first word
    last: Ints


class Phrases:
    """A language's `size` commonest n-grams of each length, and where they stand."""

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
        starts = np.arange(len(self._text))  # of the n-grams of the current length
        ngram = np.zeros_like(self._text)  # at each start: which distinct n-gram stands there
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
        """[phrases, stems]: the words just after each phrase, just before it, and in the window."""
        after = self._neighbours(1, NEAR_WINDOW)
        before = self._neighbours(-1, NEAR_WINDOW)
        return [after, before, self._neighbours(1, window) + self._neighbours(-1, window)]

    def content_counts(self) -> sparse.csr_array:
        """[phrases, stems]: the words inside each phrase."""
        numbers = [number for number, phrase in enumerate(self.phrases) for _ in phrase]
        return self._count(numbers, [word for phrase in self.phrases for word in phrase])

    def _in_same_line(self, positions: Ints, others: Ints) -> Ints:
        exists = (others >= 0) & (others < len(self._text))
        return exists & (self._line.take(others, mode="clip") == self._line[positions])

    def _neighbours(self, step: int, window: int) -> sparse.csr_array:
        """To the right for a `step` of 1, and to the left for -1. Far words count less."""
        edge = self._occurrences.last if step > 0 else self._occurrences.first
        total = self._count([], [])
        for distance in range(1, window + 1):
            positions = edge + step * distance
            inside = self._in_same_line(edge, positions)
            counts = self._count(self._occurrences.phrase[inside], self._text[positions[inside]])
            total += (1 - (distance - 1) / window) * counts
        return total

    def _count(self, phrases: Ints | list[int], words: Ints | list[int]) -> sparse.csr_array:
        cells = np.ones(len(words), np.float32), (phrases, self._stems.of_word[words])
        return sparse.csr_array(cells, (len(self.phrases), len(self._stems.names) + 1))[:, :-1]


def _may_join(form: str) -> bool:
    return "-" in form or any(map(str.isalpha, form))


def _tf_idf(bags: sparse.csr_array, counts: Ints) -> sparse.csr_array:
    """Unit rows, in which rare words count most."""
    bags = bags * np.log(counts.sum() / counts)
    lengths = np.sqrt(bags.power(2).sum(axis=1))
    return sparse.csr_array(bags / np.maximum(lengths, 1e-12)[:, None], dtype=np.float32)


def _context_vectors(context_counts: list[sparse.csr_array]) -> Floats:
    pmi = [smoothed_pmi(counts[:, :CONTEXT_WORDS].toarray()) for counts in context_counts]
    return unit(np.hstack(pmi))


def phrase_tables(
    languages: list[LanguageData], plan: Floats, options: LexiconOptions
) -> list[PhraseTable]:
    """By source language. The first language's contexts are translated into the second's."""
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

    forward, backward = shortlists(similarities())
    return [_table(first, second, forward), _table(second, first, backward)]


def _table(source: Phrases, target: Phrases, shortlist: Shortlists) -> PhraseTable:
    candidates = shortlist.candidates[:, :_TRANSLATIONS]
    scores = shortlist.scores[:, :_TRANSLATIONS]
    weights = np.exp(scores / _TEMPERATURE) * target.counts[candidates] ** 0.5
    shares = weights.cumsum(axis=1) / weights.sum(axis=1, keepdims=True)
    table = {}
    for number, phrase in enumerate(source.phrases):
        translations = [target.phrases[candidate] for candidate in candidates[number]]
        table[phrase] = PhraseEntry(float(scores[number, 0]), translations, shares[number].tolist())
    return table
