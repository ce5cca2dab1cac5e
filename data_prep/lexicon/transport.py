"""From scores to how often each two words translate each other."""

import math

import numpy as np

from data_prep.store import Floats, Ints

_CERTAIN = 0.5  # a score above which two stems stay matched, however few are then left out


def transport_plan(
    scores: Floats,
    first: Ints,
    second: Ints,
    temperature: float,
    unmatched: float,
    firmness: float = math.inf,
) -> Floats:
    """How often each two stems translate each other, given their scores and their counts.

    Sinkhorn's algorithm shares each stem's frequency out among well-scoring partners, so that
    "the" becomes der, die and das in their real proportions. One more row and column take up to
    the share `unmatched` of each language's text.

    With a finite `firmness`, a stem may miss its frequency by a factor of e at that cost in score
    (Chizat et al. 2018). Otherwise a text with more "black" than the other has "noir" must
    translate the surplus by something else.
    """
    kernel = np.pad(np.exp(scores / temperature, dtype=np.float64), (0, 1), constant_values=1)
    kernel[-1, -1] = np.exp(-_CERTAIN / temperature)
    rows, columns = (np.r_[c / c.sum(), unmatched] for c in (first, second))
    power = 1 / (1 + temperature / firmness)
    of_rows, of_columns = (np.r_[np.full(len(c), power), 1] for c in (first, second))
    v = np.ones(len(columns))
    for _ in range(100):
        u = rows / (kernel @ v) ** of_rows
        v = columns / (u @ kernel) ** of_columns
    return u[:, None] * kernel * v
