"""Normalisation, CSLS and matching: what every way of finding a lexicon shares."""

from collections.abc import Iterator

import numpy as np

from data_prep.store import Floats, Ints

Pairs = tuple[Ints, Ints]  # rows, and the column of each
_BLOCK = 4_000_000  # cosines in memory at a time


def unit(rows: Floats) -> Floats:
    return rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-12)


def normalise(rows: Floats) -> Floats:
    """Unit rows, centred columns, unit rows again."""
    rows = unit(rows)
    return unit(rows - rows.mean(axis=0))


def _mean_of_best(similarity: Floats, k: int) -> Floats:
    k = min(k, similarity.shape[1])
    return np.partition(similarity, -k, axis=1)[:, -k:].mean(axis=1)


def csls(similarity: Floats, k: int = 10) -> Floats:
    """2·cos(x, y) − r(x) − r(y) (Conneau et al. 2018), which marks down words close to all."""
    of_rows = _mean_of_best(similarity, k)
    of_columns = _mean_of_best(np.ascontiguousarray(similarity.T), k)
    return 2 * similarity - of_rows[:, None] - of_columns


def cosine_blocks(x: Floats, z: Floats) -> Iterator[Floats]:
    """`x @ z.T` for unit rows, a few rows of x at a time."""
    rows = max(64, _BLOCK // len(z))
    return (x[start : start + rows] @ z.T for start in range(0, len(x), rows))


def hubness(x: Floats, z: Floats, k: int = 10) -> Floats:
    """The r(x) of CSLS: each x's mean cosine with its k nearest z."""
    return np.concatenate([_mean_of_best(block, k) for block in cosine_blocks(x, z)])


def nearest_by_csls(x: Floats, z: Floats) -> tuple[Ints, Floats]:
    """Each x's best z and their CSLS, in bounded memory."""
    x, z = unit(x), unit(z)
    of_z = hubness(z, x)
    best = np.concatenate([(2 * block - of_z).argmax(axis=1) for block in cosine_blocks(x, z)])
    return best, 2 * (x * z[best]).sum(axis=1) - hubness(x, z) - of_z[best]


def mutual_pairs(scores: Floats) -> Pairs:
    """The rows and columns that are each other's best."""
    best = scores.argmax(axis=1)
    rows = np.flatnonzero(scores.argmax(axis=0)[best] == np.arange(len(best)))
    return rows, best[rows]
