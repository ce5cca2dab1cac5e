"""A phrase table without parallel text: short runs of words, matched by their company.

Phrases carry what single words cannot: word order, agreement, and "in front of" for "devant".
"""

import numpy as np
from scipy import sparse

from data_prep.lexicon.phrase_table import LONGEST, Entry, Phrase, PhraseTable
from data_prep.lexicon.refinement import CONTEXTS, NEAR, surprise, translations
from data_prep.lexicon.similarity import shortlists, unit
from data_prep.lexicon.word_by_word import Side
from data_prep.options import LexiconOptions
from data_prep.store import Floats, Ints

_FEWEST = 6  # occurrences
_MOST_TOKENS = 3_000_000  # The commonest phrases are common enough in these.
_OWN_WORDS = 0.4  # weight of the likeness of the phrases' own words
_CHOICES, _TEMPERATURE = 4, 0.04
_BLOCK = 1000  # phrases


class Phrases:
    """A language's `size` commonest phrases of each length, and where they stand."""

    def __init__(self, side: Side, size: int) -> None:
        self._stems, words = side.stems, side.words
        self._ids = ids = np.asarray(words.lines.ids[:_MOST_TOKENS], np.int64)
        self._line = np.searchsorted(words.lines.offsets, np.arange(len(ids)), "right")
        joins = [n < words.known and _may_join(form) for n, form in enumerate(words.forms)]
        allowed = np.array([*joins, False])[ids]  # The last entry serves UNLISTED.
        self.phrases: list[Phrase] = []
        found, first, kind = [], np.arange(len(ids)), np.zeros_like(ids)
        for length in range(1, LONGEST + 1):  # Each phrase is a shorter one and a word.
            last = first + length - 1
            fits = self._shares_line(first, last) & allowed.take(last, mode="clip")
            first, last = first[fits], last[fits]
            keys = kind[fits] * words.known + ids[last]
            _, example, kind, counts = np.unique(keys, True, True, True)
            kept = np.argsort(-counts, kind="stable")[: min(size, (counts >= _FEWEST).sum())]
            number = np.full(len(counts), -1)
            number[kept] = len(self.phrases) + np.arange(len(kept))
            self.phrases += [tuple(ids[at : at + length].tolist()) for at in first[example[kept]]]
            found.append(np.c_[number[kind], first, last][number[kind] >= 0])
        self._numbers, self._first, self._last = np.concatenate(found).T
        self.counts = np.bincount(self._numbers, minlength=len(self.phrases))

    def company(self, window: int) -> list[sparse.csr_array]:
        """Counts of the words just after each phrase, just before it, and in the window."""
        near = [self._beside(sign, NEAR) for sign in (1, -1)]
        return [*near, self._beside(1, window) + self._beside(-1, window)]

    def own_words(self) -> sparse.csr_array:
        numbers = [number for number, phrase in enumerate(self.phrases) for _ in phrase]
        return self._count(numbers, [word for phrase in self.phrases for word in phrase])

    def _shares_line(self, places: Ints, others: Ints) -> Ints:
        exists = (others >= 0) & (others < len(self._ids))
        return exists & (self._line.take(others, mode="clip") == self._line[places])

    def _beside(self, sign: int, window: int) -> sparse.csr_array:
        edge, total = self._last if sign > 0 else self._first, self._count([], [])
        for distance in range(1, window + 1):
            inside = self._shares_line(edge, place := edge + sign * distance)
            counts = self._count(self._numbers[inside], self._ids[place[inside]])
            total += (1 - (distance - 1) / window) * counts
        return total

    def _count(self, phrases: Ints | list[int], words: Ints | list[int]) -> sparse.csr_array:
        cells = np.ones(len(words), np.float32), (phrases, self._stems.of_word[words])
        return sparse.csr_array(cells, (len(self.phrases), len(self._stems.names) + 1))[:, :-1]


def _may_join(form: str) -> bool:
    return "-" in form or any(map(str.isalpha, form))


def _weighted(bags: sparse.csr_array, counts: Ints) -> sparse.csr_array:
    """Unit rows, in which rare words count most."""
    bags = bags * np.log(counts.sum() / counts)
    lengths = np.sqrt(bags.power(2).sum(axis=1))
    return sparse.csr_array(bags / np.maximum(lengths, 1e-12)[:, None], dtype=np.float32)


def phrase_tables(sides: list[Side], plan: Floats, options: LexiconOptions) -> list[PhraseTable]:
    """Out of each language. The first side's contexts are the ones translated."""
    first, second = (Phrases(side, options.phrases) for side in sides)
    if not (first.phrases and second.phrases):
        return [{}, {}]
    translate, counts = translations(plan[:-1, :-1]), sides[1].stems.counts
    translated = [each @ translate for each in first.company(options.window)]
    x, z = (
        unit(np.hstack([surprise(each[:, :CONTEXTS].toarray()) for each in company]))
        for company in (translated, second.company(options.window))
    )
    x_words = _weighted(first.own_words() @ translate, counts)
    z_words = _weighted(second.own_words(), counts).T.tocsr()
    blocks = (slice(start, start + _BLOCK) for start in range(0, len(x), _BLOCK))
    forth, back = shortlists(
        x[rows] @ z.T + _OWN_WORDS * (x_words[rows] @ z_words).toarray() for rows in blocks
    )
    return [_table(first, second, *forth), _table(second, first, *back)]


def _table(source: Phrases, target: Phrases, candidates: Ints, scores: Floats) -> PhraseTable:
    table = {}
    best, scores = candidates[:, :_CHOICES], scores[:, :_CHOICES]
    weights = np.exp(scores / _TEMPERATURE) * target.counts[best] ** 0.5
    shares = weights.cumsum(axis=1) / weights.sum(axis=1, keepdims=True)
    for phrase, own, score, share in zip(source.phrases, best, scores[:, 0], shares, strict=True):
        table[phrase] = Entry(float(score), [target.phrases[each] for each in own], share.tolist())
    return table
