"""Each word's likely translations, by its vector and its spelling."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from data_prep.lexicon.similarity import Shortlists
from data_prep.lexicon.spelling import spelling_similarity
from data_prep.progress import progress
from data_prep.store import Floats, Ints
from data_prep.teacher.compiled import compiled, cosines
from data_prep.teacher.language import Language
from data_prep.teacher.text import SPECIAL_FORMS

_CANDIDATES = 30  # of each word
_CSLS_NEIGHBOURS = 10
_BLOCK = 1000  # words that are compared with the other language at a time
# Common words have evidence enough, and spelling would only pair "blanc" with "black".
_SPELLING_WEIGHT, _RARE_COUNT, _SPELLING_DECAY = 0.3, 100, 0.3


def candidate_pairs(
    languages: Sequence[Language], vectors: Sequence[Floats], entries: sparse.csr_array
) -> sparse.coo_array:
    """[first language, second]: the CSLS of near words, and of the `entries` of `Given.matrix`."""
    of_rows, of_columns = _nearest_words(languages, vectors)
    given_rows, given_columns = entries.nonzero()
    of_given = cosines(vectors[0], vectors[1], given_rows, given_columns)
    rows = np.concatenate([_owners(of_rows), of_columns.candidates.ravel(), given_rows])
    columns = np.concatenate([of_rows.candidates.ravel(), _owners(of_columns), given_columns])
    similarities = np.concatenate([of_rows.scores.ravel(), of_columns.scores.ravel(), of_given])
    scores = 2 * similarities - _hubness(of_rows)[rows] - _hubness(of_columns)[columns]

    shape = languages[0].size, languages[1].size
    _, kept = np.unique(np.ravel_multi_index((rows, columns), shape), return_index=True)
    kept = kept[np.minimum(rows[kept], columns[kept]) >= len(SPECIAL_FORMS)]
    return sparse.coo_array((scores[kept], (rows[kept], columns[kept])), shape)


def _owners(lists: Shortlists) -> Ints:
    """The word that each of the flattened candidates is for."""
    words, size = lists.candidates.shape
    return np.repeat(np.arange(words), size)


def _hubness(lists: Shortlists) -> Floats:
    return np.sort(lists.scores)[:, -_CSLS_NEIGHBOURS:].mean(axis=1)


def _spelling_weights(counts: Ints) -> Floats:
    rarity = _RARE_COUNT / np.maximum(counts, _RARE_COUNT)
    return (_SPELLING_WEIGHT * rarity**_SPELLING_DECAY).astype(np.float32)


def _nearest_words(languages: Sequence[Language], vectors: Sequence[Floats]) -> list[Shortlists]:
    """By language, in no order. Several times faster than `similarity.shortlists`."""
    first, second = languages
    size = min(_CANDIDATES, first.size, second.size)
    lists = [
        Shortlists(np.zeros((words, size), np.int64), np.full((words, size), -np.inf, np.float32))
        for words in (first.size, second.size)
    ]
    row_weights, column_weights = _spelling_weights(first.counts), _spelling_weights(second.counts)
    for start in progress(range(0, first.size, _BLOCK), "Comparing words", "blocks"):
        block = slice(start, start + _BLOCK)
        similarities = spelling_similarity(first.forms[block], second.forms)
        similarities *= np.minimum.outer(row_weights[block], column_weights)
        similarities += vectors[0][block] @ vectors[1].T
        _keep_best(similarities, start, *lists)
    return lists


@compiled
def _keep_best(block: Floats, first_row: int, of_rows: Shortlists, of_columns: Shortlists) -> None:
    column_floors = np.array([scores.min() for scores in of_columns.scores])
    for row, scores in enumerate(block, first_row):
        row_floor = -np.inf
        for column, score in enumerate(scores):
            if score > row_floor:
                row_floor = _replace_worst(of_rows, row, column, score)
            if score > column_floors[column]:
                column_floors[column] = _replace_worst(of_columns, column, row, score)


@compiled
def _replace_worst(lists: Shortlists, word: int, candidate: int, score: float) -> float:
    """Returns the score to beat from now on."""
    worst = lists.scores[word].argmin()
    lists.candidates[word, worst], lists.scores[word, worst] = candidate, score
    return lists.scores[word].min()
