"""From similarity scores to a transport plan: how often each two words translate each other."""

import math

import numpy as np

from data_prep.store import Floats, Ints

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
