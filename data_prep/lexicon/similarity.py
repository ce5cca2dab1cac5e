"""Normalisation, CSLS and matching: what every way of finding a lexicon shares."""

from collections.abc import Iterable, Iterator

import numpy as np

from data_prep.store import Floats, Ints

Pairs = tuple[Ints, Ints]  # rows, and the column of each
Shortlists = tuple[Ints, Floats]  # candidates and their scores, a row for each item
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


def _best(scores: Floats, numbers: Ints, k: int) -> Shortlists:
    """Each row's k highest scores in order, after the entries of `numbers` that go with them."""
    top = np.argpartition(scores, -min(k, scores.shape[1]), axis=1)[:, -k:]
    top = np.take_along_axis(top, np.argsort(-np.take_along_axis(scores, top, 1), axis=1), 1)
    numbers = np.broadcast_to(numbers, scores.shape)
    return np.take_along_axis(numbers, top, 1), np.take_along_axis(scores, top, 1)


def shortlists(blocks: Iterable[Floats], size: int = 30, k: int = 10) -> list[Shortlists]:
    """The `size` most similar columns of each row, and rows of each column, in order of CSLS.

    `blocks` are some rows of the similarities at a time, so they are never all in memory.
    """
    of_rows, of_columns, done = [], [], 0
    for block in blocks:
        of_rows.append(_best(block, np.arange(block.shape[1]), size))
        of_columns.append(_best(np.ascontiguousarray(block.T), done + np.arange(len(block)), size))
        done += len(block)
    columns, by_row = map(np.vstack, zip(*of_rows, strict=True))
    rows, by_column = map(np.hstack, zip(*of_columns, strict=True))
    rows, by_column = _best(by_column, rows, size)
    r_rows, r_columns = by_row[:, :k].mean(axis=1), by_column[:, :k].mean(axis=1)
    return [
        _best(2 * by_row - r_rows[:, None] - r_columns[columns], columns, size),
        _best(2 * by_column - r_columns[:, None] - r_rows[rows], rows, size),
    ]


def mutual_pairs(scores: Floats) -> Pairs:
    """The rows and columns that are each other's best."""
    best = scores.argmax(axis=1)
    rows = np.flatnonzero(scores.argmax(axis=0)[best] == np.arange(len(best)))
    return rows, best[rows]
