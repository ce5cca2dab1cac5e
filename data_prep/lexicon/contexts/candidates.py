"""Chooses the pairs of words that may be translations, by their vectors and their spelling."""

import zlib
from collections.abc import Iterator, Sequence
from operator import add
from typing import NamedTuple

import numpy as np
from scipy import sparse

from data_prep.common.compiled import Keys, compiled, compiled_inner, pair_cosines
from data_prep.common.id_arrays import Floats, Ints
from data_prep.common.messages import progress
from data_prep.lexicon.contexts.text import SPECIAL_FORMS, ClosedVocabularyText
from data_prep.lexicon.shortlists import Shortlists, shortlists
from data_prep.lexicon.similarity import csls_score

_BLOCK = 1000  # Words that are compared with the other language at once. It bounds the memory.
# Spelling has its full weight for words that occur at most `_RARE_COUNT` times, and decays beyond.
# Common words have enough other evidence, and spelling would only pair "blanc" with "black".
_SPELLING_WEIGHT = 0.3
_RARE_COUNT = 100
_SPELLING_DECAY = 0.3
_MIN_LETTERS = 4  # Shorter words too often look alike by chance.
_MIN_DICE = np.float32(0.35)  # Unrelated words often share this much of their sketches.


def candidate_pairs(
    languages: Sequence[ClosedVocabularyText], vectors: Sequence[Floats], entries: sparse.csr_array
) -> sparse.coo_array:
    """Returns the CSLS of the candidate pairs, as a sparse [first language, second] matrix.

    The candidates are each word's nearest words in the other language, and all pairs in `entries`,
    which comes from `BilingualData.entries`. `vectors` holds each language's unit word vectors.
    """
    shape = languages[0].size, languages[1].size
    forward, backward = shortlists(_similarity_blocks(languages, vectors), shape)
    entry_rows, entry_columns = entries.nonzero()
    entry_scores = csls_score(
        pair_cosines(vectors[0], vectors[1], entry_rows, entry_columns),
        forward.hubness[entry_rows],
        backward.hubness[entry_columns],
    )
    rows = np.concatenate([_list_numbers(forward), backward.candidates.ravel(), entry_rows])
    columns = np.concatenate([forward.candidates.ravel(), _list_numbers(backward), entry_columns])
    scores = np.concatenate([forward.scores.ravel(), backward.scores.ravel(), entry_scores])

    _, distinct = np.unique(np.ravel_multi_index((rows, columns), shape), return_index=True)
    are_words = np.minimum(rows[distinct], columns[distinct]) >= len(SPECIAL_FORMS)
    kept = distinct[are_words]
    return sparse.coo_array((scores[kept], (rows[kept], columns[kept])), shape)


def _similarity_blocks(
    languages: Sequence[ClosedVocabularyText], vectors: Sequence[Floats]
) -> Iterator[Floats]:
    """Yields the cosine plus the weighted spelling similarity of all pairs, in blocks of rows."""
    first, second = (_Spellings.of(language) for language in languages)
    for start in progress(range(0, languages[0].size, _BLOCK), "Comparing words", "blocks"):
        block = slice(start, start + _BLOCK)
        similarities = vectors[0][block] @ vectors[1].T
        rows = _Spellings(first.bits[block], first.sizes[block], first.weights[block])
        _add_spelling(similarities, rows, second)
        yield similarities


class _Spellings(NamedTuple):
    """A sketch of each word's spelling, which is far faster to compare than its letters are."""

    bits: Keys  # A bit is set for the hash of each two neighbouring letters.
    sizes: Floats  # The number of bits that are set.
    weights: Floats

    @classmethod
    def of(cls, language: ClosedVocabularyText) -> "_Spellings":
        bits = np.array(list(map(_sketch, language.plain_forms)), np.uint64)
        weights = _SPELLING_WEIGHT * spelling_weights(language.counts)
        weights[language.lengths < _MIN_LETTERS] = 0
        return cls(bits, np.bitwise_count(bits).astype(np.float32), weights)


def _sketch(form: str) -> int:
    """Returns 64 bits that stand for the pairs of letters in an ASCII word, and for its start."""
    return sum({1 << zlib.crc32(pair.encode()) % 64 for pair in map(add, f"<{form}", form)})


@compiled
def _add_spelling(similarities: Floats, first: _Spellings, second: _Spellings) -> None:
    """Adds to each cell how far the Dice coefficient of its two sketches exceeds `_MIN_DICE`."""
    for row in range(len(similarities)):
        cells, bits, size = similarities[row], first.bits[row], first.sizes[row]
        for column in range(len(cells)):
            shared = np.float32(_bit_count(bits & second.bits[column]))
            dice = np.float32(2) * shared / (size + second.sizes[column] + np.float32(1e-6))
            excess = max(dice - _MIN_DICE, np.float32(0)) / (np.float32(1) - _MIN_DICE)
            cells[column] += excess * min(first.weights[row], second.weights[column])


@compiled_inner
def _bit_count(bits: np.uint64) -> int:
    """Returns the number of set bits. The compiler turns this loop into one instruction."""
    count = 0
    while bits:
        bits &= bits - np.uint64(1)
        count += 1
    return count


def spelling_weights(counts: Ints) -> Floats:
    """Returns how much spelling counts for each word, from 0 to 1, given how often it occurs."""
    return ((_RARE_COUNT / np.maximum(counts, _RARE_COUNT)) ** _SPELLING_DECAY).astype(np.float32)


def _list_numbers(lists: Shortlists) -> Ints:
    """Returns, for each item of `lists.candidates.ravel()`, the word whose candidate it is."""
    words, size = lists.candidates.shape
    return np.repeat(np.arange(words), size)
