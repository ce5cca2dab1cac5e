"""Finds the best few translations of every word or phrase by CSLS, in both directions at once.

The similarity matrix may be too large for memory, so it is read once, in blocks of rows.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from data_prep.common.compiled import compiled
from data_prep.common.id_arrays import Floats, Ints
from data_prep.lexicon.similarity import CSLS_NEIGHBOURS, csls_score

_SIZE = 30  # Longer lists hold the right translation more often, but slow down all later steps.


class Shortlists(NamedTuple):
    """The candidate translations of each item (word or phrase) of one language, best first."""

    candidates: Ints  # [items, size]: numbers of items in the other language.
    scores: Floats  # [items, size]: their CSLS.
    hubness: Floats  # [items]: the r of CSLS.


class Nearest(NamedTuple):
    """The most similar candidates found so far. Both arrays are [items, size], in no order."""

    candidates: Ints
    similarities: Floats


def shortlists(
    blocks: Iterable[Floats], shape: tuple[int, int], size: int = _SIZE, k: int = CSLS_NEIGHBOURS
) -> tuple[Shortlists, Shortlists]:
    """Returns the shortlists of the rows, and those of the columns, of a similarity matrix.

    `blocks` are consecutive groups of rows of the matrix, which has the given `shape`. Each item
    keeps its `size` most similar candidates, which are then ranked by CSLS over k neighbours.
    """
    of_rows, of_columns = nearest_both_ways(blocks, shape, size, size)
    row_hubness = np.sort(of_rows.similarities)[:, -k:].mean(axis=1)
    column_hubness = np.sort(of_columns.similarities)[:, -k:].mean(axis=1)
    row_scores = csls_score(
        of_rows.similarities, row_hubness[:, None], column_hubness[of_rows.candidates]
    )
    column_scores = csls_score(
        of_columns.similarities, row_hubness[of_columns.candidates], column_hubness[:, None]
    )
    return (
        _best_first(of_rows.candidates, row_scores, row_hubness),
        _best_first(of_columns.candidates, column_scores, column_hubness),
    )


def nearest_both_ways(
    blocks: Iterable[Floats], shape: tuple[int, int], per_row: int, per_column: int
) -> tuple[Nearest, Nearest]:
    """Returns each row's most similar columns, and each column's rows, in one pass."""
    rows, columns = shape
    of_rows = _empty(rows, min(per_row, columns))
    of_columns = _empty(columns, min(per_column, rows))
    first_row = 0
    for block in blocks:
        _keep_nearest(block, first_row, of_rows, of_columns)
        first_row += len(block)
    return of_rows, of_columns


def _empty(items: int, size: int) -> Nearest:
    """Returns lists in which any candidate beats every entry."""
    return Nearest(np.zeros((items, size), np.int64), np.full((items, size), -np.inf, np.float32))


def _best_first(candidates: Ints, scores: Floats, hubness: Floats) -> Shortlists:
    """Sorts each item's candidates by falling score."""
    order = np.argsort(-scores, axis=1, kind="stable")
    return Shortlists(
        np.take_along_axis(candidates, order, 1), np.take_along_axis(scores, order, 1), hubness
    )


@compiled
def _keep_nearest(block: Floats, first_row: int, of_rows: Nearest, of_columns: Nearest) -> None:
    """Updates the lists of both languages with a block of similarities from `first_row` on."""
    column_thresholds = np.array([kept.min() for kept in of_columns.similarities])
    for row, similarities in enumerate(block, first_row):
        row_threshold = -np.inf
        for column, similarity in enumerate(similarities):
            if similarity > row_threshold:
                row_threshold = _replace_worst(of_rows, row, column, similarity)
            if similarity > column_thresholds[column]:
                column_thresholds[column] = _replace_worst(of_columns, column, row, similarity)


@compiled
def _replace_worst(nearest: Nearest, item: int, candidate: int, similarity: float) -> float:
    """Puts a candidate in place of an item's worst one. Returns the next similarity to beat."""
    worst = nearest.similarities[item].argmin()
    nearest.candidates[item, worst], nearest.similarities[item, worst] = candidate, similarity
    return nearest.similarities[item].min()
