"""Chooses the pairs of words that may be translations, by their vectors and their spelling."""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy import sparse

from data_prep.common.compiled import pair_cosines
from data_prep.common.id_arrays import Floats, Ints
from data_prep.common.messages import progress
from data_prep.lexicon.contexts.text import SPECIAL_FORMS, ClosedVocabularyText
from data_prep.lexicon.edit_similarity import spelling_similarity
from data_prep.lexicon.shortlists import Shortlists, shortlists
from data_prep.lexicon.similarity import csls_score

_BLOCK = 1000  # Words that are compared with the other language at once. It bounds the memory.
# Spelling has its full weight for words that occur at most `_RARE_COUNT` times, and decays beyond.
# Common words have enough other evidence, and spelling would only pair "blanc" with "black".
_SPELLING_WEIGHT = 0.3
_RARE_COUNT = 100
_SPELLING_DECAY = 0.3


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
    first, second = languages
    row_weights, column_weights = _spelling_weights(first.counts), _spelling_weights(second.counts)
    for start in progress(range(0, first.size, _BLOCK), "Comparing words", "blocks"):
        block = slice(start, start + _BLOCK)
        similarities = spelling_similarity(first.forms[block], second.forms)
        similarities *= np.minimum.outer(row_weights[block], column_weights)
        similarities += vectors[0][block] @ vectors[1].T
        yield similarities


def _spelling_weights(counts: Ints) -> Floats:
    """Returns how much spelling counts for each word, given how often the word occurs."""
    rarity = _RARE_COUNT / np.maximum(counts, _RARE_COUNT)
    return (_SPELLING_WEIGHT * rarity**_SPELLING_DECAY).astype(np.float32)


def _list_numbers(lists: Shortlists) -> Ints:
    """Returns, for each item of `lists.candidates.ravel()`, the word whose candidate it is."""
    words, size = lists.candidates.shape
    return np.repeat(np.arange(words), size)
