"""Normalisation, CSLS and matching: what every way of finding a lexicon shares."""

import numpy as np

from data_prep.store import Floats, Ints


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


def mutual_pairs(scores: Floats) -> tuple[Ints, Ints]:
    """The rows and columns that are each other's best."""
    best = scores.argmax(axis=1)
    rows = np.flatnonzero(scores.argmax(axis=0)[best] == np.arange(len(best)))
    return rows, best[rows]
