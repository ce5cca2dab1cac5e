"""Turns similarity scores into translation frequencies, by optimal transport.

Taking each word's best match would translate every English "the" as the same German article.
A transport plan instead divides each word's frequency among its well-scoring partners, so that
"the" becomes "der", "die" and "das" in the proportions that German text has. Its cell [i, j] is
the share of the text in which words i and j translate each other.

A plan may be *unbalanced* (Chizat et al. 2018): a word may miss its frequency by a factor of e at
the cost of `marginal_penalty` in score. Otherwise a text with more "black" than the other has
"noir" would have to translate the surplus by some other word.
"""

import math

import numpy as np
from scipy import sparse

from data_prep.common.id_arrays import Floats, Ints

# Two stems that score above this stay matched, even if few others are then left unmatched.
_CERTAIN_SCORE = 0.5
# More iterations meet the words' frequencies more exactly, and take proportionally longer.
_DENSE_ITERATIONS = 100
_SPARSE_ITERATIONS = 40

_SPARSE_TEMPERATURE = 0.045  # A lower temperature gives each word fewer translations.
_SPARSE_MARGINAL_PENALTY = 0.15  # It is low because unrelated texts differ in word frequencies.
_SPARSE_EPSILON = 1e-9  # It prevents a division by zero for a word that has no candidate.


def sinkhorn(
    kernel: Floats | sparse.csr_array,
    marginals: tuple[Floats, Floats],
    powers: tuple[Floats | float, Floats | float],
    iterations: int,
    epsilon: float = 0.0,
) -> tuple[Floats, Floats]:
    """Returns the scales u and v of Sinkhorn's algorithm. The plan is `u[:, None] * kernel * v`.

    `kernel` is exp(scores / temperature), as a dense or sparse [rows, columns] matrix. `marginals`
    holds the sums that the plan's rows and its columns should have. `powers` says how strictly
    each sum is enforced: exactly for a power of 1, and loosely for less. `epsilon` is added to
    every divisor.
    """
    row_marginals, column_marginals = marginals
    row_powers, column_powers = powers
    v = np.ones(len(column_marginals))
    for _ in range(iterations):
        # The marginals are outside the power, because entropy is taken relative to their product.
        u = row_marginals / (kernel @ v + epsilon) ** row_powers
        v = column_marginals / (u @ kernel + epsilon) ** column_powers
    return u, v


def transport_plan(
    scores: Floats,
    row_counts: Ints,
    column_counts: Ints,
    temperature: float,
    unmatched: float,
    marginal_penalty: float = math.inf,
) -> Floats:
    """Returns the [rows + 1, columns + 1] plan for a dense [rows, columns] matrix of scores.

    The counts say how often each stem occurs in its text. A lower `temperature` gives each stem
    fewer translations. The extra row and column stand for "no counterpart", and take at most the
    share `unmatched` of each language's text.
    """
    kernel = np.pad(np.exp(scores / temperature, dtype=np.float64), (0, 1), constant_values=1)
    kernel[-1, -1] = np.exp(-_CERTAIN_SCORE / temperature)
    row_marginals = np.append(row_counts / row_counts.sum(), unmatched)
    column_marginals = np.append(column_counts / column_counts.sum(), unmatched)
    power = _power(temperature, marginal_penalty)
    row_powers = np.append(np.full(len(row_counts), power), 1)
    column_powers = np.append(np.full(len(column_counts), power), 1)
    u, v = sinkhorn(
        kernel, (row_marginals, column_marginals), (row_powers, column_powers), _DENSE_ITERATIONS
    )
    return u[:, None] * kernel * v


def sparse_transport_plan(
    scores: sparse.coo_array,
    row_counts: Ints,
    column_counts: Ints,
    marginal_penalty: float = _SPARSE_MARGINAL_PENALTY,
) -> sparse.coo_array:
    """Returns a plan over only the candidate pairs that `scores` stores, in the same order.

    The counts say how often each word occurs in its text. The plan sums to 1, and has no row or
    column for "no counterpart".
    """
    weights = np.exp(scores.data.astype(np.float64) / _SPARSE_TEMPERATURE)
    kernel = sparse.csr_array((weights, scores.coords), scores.shape)
    marginals = (row_counts + 1) / row_counts.sum(), (column_counts + 1) / column_counts.sum()
    power = _power(_SPARSE_TEMPERATURE, marginal_penalty)
    u, v = sinkhorn(kernel, marginals, (power, power), _SPARSE_ITERATIONS, _SPARSE_EPSILON)
    plan = u[scores.row] * weights * v[scores.col]
    return sparse.coo_array((plan / plan.sum(), scores.coords), scores.shape)


def _power(temperature: float, marginal_penalty: float) -> float:
    """Returns the power in unbalanced Sinkhorn, which is 1 for an infinite penalty."""
    return 1 / (1 + temperature / marginal_penalty)
