"""Compares word vectors across languages: normalisation, rotation, and CSLS.

CSLS is cross-domain similarity local scaling (Conneau et al. 2018). Some words, called hubs, are
near very many others, and would be everyone's nearest neighbour. CSLS marks them down.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy import sparse

from data_prep.common.id_arrays import Floats, Ints

CSLS_NEIGHBOURS = 10  # The k of Conneau et al., who found that its exact value matters little.
_BLOCK = 4_000_000  # Cosines that are in memory at once. Larger blocks are a little faster.


class Dictionary(NamedTuple):
    """Pairs of words or stems by number: `rows[i]` translates as `columns[i]`."""

    rows: Ints  # Numbers in the first language.
    columns: Ints  # Numbers in the second language.


def unit(rows: Floats) -> Floats:
    """Returns the rows of a matrix scaled to length 1. A row of zeros stays zero."""
    return rows / np.maximum(np.sqrt(np.vecdot(rows, rows)), 1e-12)[:, None]


def normalise(rows: Floats) -> Floats:
    """Scales each row to length 1, subtracts the mean row, and scales to length 1 again."""
    rows = unit(rows)
    return unit(rows - rows.mean(axis=0))


def procrustes(source: Floats, target: Floats) -> Floats:
    """Returns the orthogonal matrix W that brings `source @ W` closest to `target`.

    Both arguments are [pairs, width], and their rows translate each other.
    """
    u, _, vt = np.linalg.svd(source.T @ target)
    return u @ vt


def csls_score(similarity: Floats, row_hubness: Floats | float, column_hubness: Floats) -> Floats:
    """Returns CSLS(x, y) = 2·cos(x, y) − r(x) − r(y), for arguments that broadcast together.

    A word's hubness r is its mean similarity to its nearest neighbours in the other language.
    """
    return 2 * similarity - row_hubness - column_hubness


def csls(similarity: Floats, k: int = CSLS_NEIGHBOURS) -> Floats:
    """Returns the CSLS of every cell of a [first language, second language] similarity matrix."""
    row_hubness = _mean_of_best(similarity, k)
    column_hubness = _mean_of_best(np.ascontiguousarray(similarity.T), k)
    return csls_score(similarity, row_hubness[:, None], column_hubness)


def mutual_pairs(scores: Floats) -> Dictionary:
    """Returns the pairs of a row and a column of `scores` that are each other's best match."""
    best_column, best_row = scores.argmax(axis=1), scores.argmax(axis=0)
    rows = np.flatnonzero(best_row[best_column] == np.arange(len(best_column)))
    return Dictionary(rows, best_column[rows])


def nearest_by_csls(x: Floats, z: Floats) -> tuple[Ints, Floats]:
    """Returns, for each row of `x`, the number of the best row of `z` and their CSLS.

    Both are [words, width], in the same space. The full matrix of cosines is never in memory.
    """
    x, z = unit(x), unit(z)
    z_hubness = hubness(z, x)
    best = np.concatenate([scores.argmax(axis=1) for _, scores in csls_blocks(x, z, z_hubness)])
    cosines = (x * z[best]).sum(axis=1)
    return best, csls_score(cosines, hubness(x, z), z_hubness[best])


def csls_blocks(
    x: Floats, z: Floats, z_hubness: Floats, bonus: sparse.csr_array | None = None
) -> Iterator[tuple[Floats, Floats]]:
    """Yields the cosines of unit vectors `x` and `z` and their CSLS, a few rows of `x` at a time.

    `bonus` is [x's words, z's words], and is added to the cosines. The CSLS leaves out r(x), which
    is the same along a row and so does not change which column is best.
    """
    start = 0
    for cosines in _cosine_blocks(x, z):
        if bonus is not None:
            favoured = bonus[start : start + len(cosines)].tocoo()
            cosines[favoured.coords] += favoured.data
        start += len(cosines)
        yield cosines, csls_score(cosines, 0.0, z_hubness)


def hubness(x: Floats, z: Floats, k: int = CSLS_NEIGHBOURS) -> Floats:
    """Returns the r(x) of CSLS: the mean cosine of each row of `x` with its k nearest in `z`."""
    return np.concatenate([_mean_of_best(block, k) for block in _cosine_blocks(x, z)])


def _cosine_blocks(x: Floats, z: Floats) -> Iterator[Floats]:
    """Yields `x @ z.T`, a few rows at a time."""
    rows = max(64, _BLOCK // len(z))
    return (x[start : start + rows] @ z.T for start in range(0, len(x), rows))


def _mean_of_best(similarity: Floats, k: int) -> Floats:
    """Returns the mean of the k highest values in each row."""
    k = min(k, similarity.shape[1])
    return np.partition(similarity, -k, axis=1)[:, -k:].mean(axis=1)
