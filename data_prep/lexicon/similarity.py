"""Normalisation, CSLS and matching: what every way of inducing a lexicon shares."""

import math
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from data_prep.common.id_arrays import Floats, Ints

_BLOCK = 4_000_000  # cosines in memory at a time


class Dictionary(NamedTuple):
    """Pairs of words or stems, by their numbers."""

    rows: Ints  # of the first language
    columns: Ints  # of the second


class Shortlists(NamedTuple):
    """Both are [items, size], with each item's best candidate first."""

    candidates: Ints
    scores: Floats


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
    r_x = _mean_of_best(similarity, k)
    r_y = _mean_of_best(np.ascontiguousarray(similarity.T), k)
    return 2 * similarity - r_x[:, None] - r_y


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
    r_z = hubness(z, x)
    best = np.concatenate([(2 * block - r_z).argmax(axis=1) for block in cosine_blocks(x, z)])
    return best, 2 * (x * z[best]).sum(axis=1) - hubness(x, z) - r_z[best]


def _top_k(scores: Floats, candidates: Ints, k: int) -> Shortlists:
    """Each row's k highest scores. `candidates` broadcasts to the shape of `scores`."""
    top = np.argpartition(scores, -min(k, scores.shape[1]), axis=1)[:, -k:]
    order = np.argsort(-np.take_along_axis(scores, top, 1), axis=1)
    top = np.take_along_axis(top, order, 1)
    candidates = np.broadcast_to(candidates, scores.shape)
    return Shortlists(np.take_along_axis(candidates, top, 1), np.take_along_axis(scores, top, 1))


def shortlists(blocks: Iterable[Floats], size: int = 30, k: int = 10) -> list[Shortlists]:
    """The `size` most similar columns of each row, and rows of each column, in order of CSLS.

    `blocks` are some rows of the similarities at a time, so they are never all in memory.
    """
    row_parts, column_parts = [], []
    rows_done = 0
    for block in blocks:
        row_parts.append(_top_k(block, np.arange(block.shape[1]), size))
        row_numbers = rows_done + np.arange(len(block))
        column_parts.append(_top_k(np.ascontiguousarray(block.T), row_numbers, size))
        rows_done += len(block)
    of_rows = Shortlists(
        np.vstack([part.candidates for part in row_parts]),
        np.vstack([part.scores for part in row_parts]),
    )
    of_columns = _top_k(
        np.hstack([part.scores for part in column_parts]),
        np.hstack([part.candidates for part in column_parts]),
        size,
    )

    def by_csls(lists: Shortlists, opposite: Shortlists) -> Shortlists:
        r_items = lists.scores[:, :k].mean(axis=1)
        r_candidates = opposite.scores[:, :k].mean(axis=1)
        scores = 2 * lists.scores - r_items[:, None] - r_candidates[lists.candidates]
        return _top_k(scores, lists.candidates, size)

    return [by_csls(of_rows, of_columns), by_csls(of_columns, of_rows)]


def mutual_pairs(scores: Floats) -> Dictionary:
    """The rows and columns that are each other's best."""
    best = scores.argmax(axis=1)
    rows = np.flatnonzero(scores.argmax(axis=0)[best] == np.arange(len(best)))
    return Dictionary(rows, best[rows])


_CERTAIN = 0.5  # a score above which two stems stay matched, however few are then left out
_ITERATIONS = 100


def transport_plan(
    scores: Floats,
    row_counts: Ints,
    column_counts: Ints,
    temperature: float,
    unmatched: float,
    marginal_penalty: float = math.inf,
) -> Floats:
    """[rows + 1, columns + 1] joint frequencies, from [rows, columns] scores and stems' counts.

    Sinkhorn's algorithm shares each stem's frequency out among well-scoring partners, so that
    "the" becomes der, die and das in their real proportions. The last row and column stand for
    no counterpart, and take up to the share `unmatched` of each language's text.

    With a finite `marginal_penalty`, a stem may miss its frequency by a factor of e at that cost
    in score (Chizat et al. 2018). Otherwise a text with more "black" than the other has "noir"
    must translate the surplus by something else.
    """
    kernel = np.pad(np.exp(scores / temperature, dtype=np.float64), (0, 1), constant_values=1)
    kernel[-1, -1] = np.exp(-_CERTAIN / temperature)
    row_marginals = np.append(row_counts / row_counts.sum(), unmatched)
    column_marginals = np.append(column_counts / column_counts.sum(), unmatched)
    power = 1 / (1 + temperature / marginal_penalty)
    row_powers = np.append(np.full(len(row_counts), power), 1)
    column_powers = np.append(np.full(len(column_counts), power), 1)
    v = np.ones(len(column_marginals))
    for _ in range(_ITERATIONS):
        # The marginals are outside the power, since entropy is relative to their product.
        u = row_marginals / ((kernel @ v) ** row_powers)
        v = column_marginals / ((u @ kernel) ** column_powers)
    return u[:, None] * kernel * v
