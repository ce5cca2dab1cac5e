"""Builds word vectors in one space for both languages, from context counts and a dictionary."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse

from data_prep.common.id_arrays import Floats
from data_prep.common.threads import side_by_side
from data_prep.lexicon.bilingual_data import BONUS
from data_prep.lexicon.contexts.counts import MAX_CONTEXT_WORDS, Contexts
from data_prep.lexicon.self_learning import Matching, match_mutually, self_learning
from data_prep.lexicon.similarity import Dictionary, normalise, unit


class _Reduction(NamedTuple):
    """Says how the counts of one context window become a part of a word's vector."""

    context_words: int
    dimensions: int
    weight: float


# One reduction for each field of `Contexts`: two adjacent, two near and two wide windows. More
# context words and dimensions keep more of the counts, but also more noise, and take longer.
_MONOLINGUAL_REDUCTIONS = (
    *[_Reduction(1500, 100, weight=0.6)] * 2,
    *[_Reduction(1500, 80, weight=0.5)] * 2,
    _Reduction(4000, 150, weight=1.0),
    _Reduction(4000, 200, weight=1.2),
)
_TRANSLATED_REDUCTIONS = (
    *[_Reduction(800, 150, weight=0.6)] * 2,
    *[_Reduction(800, 100, weight=0.5)] * 2,
    _Reduction(2000, 200, weight=1.0),
    _Reduction(2000, 200, weight=1.2),
)
_MONOLINGUAL_DIMENSIONS = 300
_JOINT_DIMENSIONS = 450
# The weights of the other views of a word, where its translated contexts have the weight 1.
_MAPPED_WEIGHT = 0.6
_ENCODER_WEIGHT = 0.7
_ENCODER_AXES = 300  # The encoder's vectors are cut to this width, so that CCA does not overfit.
_ENCODER_PAIRS = 8000  # The words that are matched to map them. Memory grows with the square.
_SELF_LEARNING_ROUNDS = (3000, 4000, 6000, 6000)  # How many words each round matches.
_FITTED_WORDS = 5000  # Means and axes are fitted to the commonest words, which are least noisy.
_BLOCK = 250  # Rows that are made dense at once. It bounds the memory.
# Counts become (count + 0.4) ** 0.375. Like Anscombe's transform, this evens out Poisson noise.
_PSEUDOCOUNT = 0.4
_POWER = 0.375
_LEVELS = 32  # Expected counts are rounded to this many steps for each factor of e.
_RIDGE = 0.1  # CCA's regularization, as a share of the mean variance. Less overfits the pairs.
_CORRELATION_POWER = 1.2  # A higher power favours the axes on which the languages agree best.
_OVERSAMPLING = 30  # Spare axes make the randomised SVD more accurate, and slower.


def monolingual_vectors(contexts: Contexts) -> Floats:
    """Returns [words, dimensions] unit vectors for one language, in a space of its own."""
    parts = []
    for counts, reduction in zip(contexts, _MONOLINGUAL_REDUCTIONS, strict=True):
        (reduced,) = _reduce_counts([counts[:, : reduction.context_words]], reduction.dimensions)
        parts.append(reduction.weight * reduced)
    return _on_shared_axes([np.hstack(parts)], _MONOLINGUAL_DIMENSIONS)[0]


def joint_vectors(
    contexts: Sequence[Contexts],
    monolingual: Sequence[Floats],
    seed: Dictionary,
    known_pairs: sparse.csr_array,
) -> list[Floats]:
    """Returns each language's [words, dimensions] unit vectors, in one space for both.

    Self-learning first grows the `seed` dictionary, favouring the `known_pairs` of
    `BilingualData.matrix`. A word's vector then joins two views of it: its `monolingual` vector
    mapped by the dictionary, and its `contexts` translated by the dictionary.
    """

    def run_round(pairs: Dictionary, size: int) -> Matching:
        x, z = _map_by_cca(monolingual[0][:size], monolingual[1][:size], pairs)
        similarity = x @ z.T
        known = known_pairs[:size, :size].tocoo()
        similarity[known.coords] += BONUS * known.data
        return match_mutually(similarity)

    pairs = self_learning(seed, run_round, _SELF_LEARNING_ROUNDS).pairs
    mapped = _map_by_cca(monolingual[0], monolingual[1], pairs)
    translated = _translated_contexts(contexts, pairs)
    joined = [np.hstack([translated[i], _MAPPED_WEIGHT * mapped[i]]) for i in (0, 1)]
    return _on_shared_axes(joined, _JOINT_DIMENSIONS)


def with_encoder(vectors: Sequence[Floats], encoded: Sequence[Floats]) -> list[Floats]:
    """Returns each language's `vectors` with a pretrained encoder's vectors appended.

    `encoded` holds each language's [words, encoder width] vectors. They are first mapped closer
    together, by the pairs that both kinds of vector find together. A word that the encoder has not
    seen has zeros there, and so is compared by `vectors` alone.
    """

    def joined(parts: Sequence[Floats], weight: float) -> list[Floats]:
        """Appends each language's weighted `parts` to its vectors, and rescales the result."""
        length = (1 + weight**2) ** 0.5
        return [np.hstack([vectors[i], weight * parts[i]]) / length for i in (0, 1)]

    x, z = (rows[:_ENCODER_PAIRS] for rows in joined(encoded, 1))
    pairs = match_mutually(x @ z.T).pairs
    axes = _principal_axes(np.vstack([rows[:_FITTED_WORDS] for rows in encoded]), _ENCODER_AXES)
    return joined(_map_by_cca(encoded[0] @ axes, encoded[1] @ axes, pairs), _ENCODER_WEIGHT)


def _on_shared_axes(vectors: Sequence[Floats], dimensions: int) -> list[Floats]:
    """Projects several matrices onto their common principal axes, and normalises their rows."""
    axes = _principal_axes(np.vstack([rows[:_FITTED_WORDS] for rows in vectors]), dimensions)
    return [normalise(rows @ axes) for rows in vectors]


def _translated_contexts(contexts: Sequence[Contexts], pairs: Dictionary) -> list[Floats]:
    """Returns each language's word vectors, made from only the context words in `pairs`.

    A column of counts then means the same in both languages, so the vectors share one space.
    """
    is_counted = np.maximum(pairs.rows, pairs.columns) < MAX_CONTEXT_WORDS
    rows, columns = pairs.rows[is_counted], pairs.columns[is_counted]

    def reduced(window: int) -> list[Floats]:
        size, dimensions, weight = _TRANSLATED_REDUCTIONS[window]
        counts = [contexts[0][window][:, rows[:size]], contexts[1][window][:, columns[:size]]]
        return [weight * vectors for vectors in _reduce_counts(counts, dimensions)]

    windows = side_by_side(reduced, len(_TRANSLATED_REDUCTIONS))
    return [normalise(np.hstack(parts)) for parts in zip(*windows, strict=True)]


def _compress(counts: Floats | float) -> Floats:
    return np.exp(_POWER * np.log(counts + _PSEUDOCOUNT), dtype=np.float32)  # `**` is slower.


def _association(counts: sparse.csr_array, context_shares: Floats) -> Floats:
    """Returns, as dense rows, how far each count exceeds what chance would give.

    This is like pointwise mutual information, log(observed) − log(expected), but with a power in
    place of the logarithm. The logarithm would give most weight to the rarest contexts, whose
    counts are mostly noise. `context_shares` is each column's share of all counts.
    """
    # Words of nearly equal frequency share their expected counts, which saves most of the time.
    levels = np.round(_LEVELS * np.log1p(counts.sum(axis=1)))
    levels, level_of = np.unique(levels, return_inverse=True)
    if_unseen = _compress(0) - _compress(np.expm1(levels / _LEVELS)[:, None] * context_shares)
    gains = _compress(counts.data) - _compress(0)
    return if_unseen[level_of] + sparse.csr_array(
        (gains, counts.indices, counts.indptr), counts.shape
    )


class _CentredAssociations:
    """The `_association` rows of a count matrix, as unit rows around the commonest words' mean.

    Only the commonest words' rows are kept in memory, because all rows would be too large.
    """

    def __init__(self, counts: sparse.csr_array) -> None:
        self._counts = counts
        totals = counts[:_FITTED_WORDS].sum(axis=0)
        self._shares = totals / max(totals.sum(), 1)
        common = unit(_association(counts[:_FITTED_WORDS], self._shares))
        self._mean = common.mean(axis=0)
        self.common_rows = unit(common - self._mean)

    def projected(self, axes: Floats) -> Floats:
        """Returns the rows of all words, projected onto [context words, dimensions] `axes`."""
        blocks, mean = [self.common_rows @ axes], self._mean
        for start in range(_FITTED_WORDS, self._counts.shape[0], _BLOCK):
            rows = _association(self._counts[start : start + _BLOCK], self._shares)
            # This is `unit(unit(rows) - mean) @ axes`, with fewer passes over the wide rows.
            lengths = np.maximum(np.sqrt(np.vecdot(rows, rows)), 1e-12)[:, None]
            centred_squares = 1 - 2 * (rows @ mean)[:, None] / lengths + mean @ mean
            centred = rows @ axes / lengths - mean @ axes
            blocks.append(centred / np.sqrt(np.maximum(centred_squares, 1e-12)))
        return np.vstack(blocks)


def _reduce_counts(counts: Sequence[sparse.csr_array], dimensions: int) -> list[Floats]:
    """Turns each [words, context words] count matrix into [words, dimensions] vectors.

    The matrices must have the same columns. They are projected onto the same principal axes.
    """
    associations = [_CentredAssociations(matrix) for matrix in counts]
    common = np.vstack([matrix.common_rows for matrix in associations])
    axes = _principal_axes(common, dimensions)
    return [matrix.projected(axes) for matrix in associations]


def _principal_axes(rows: Floats, dimensions: int) -> Floats:
    """Returns the [columns, at most `dimensions`] principal axes of `rows`.

    They come from a randomised truncated SVD (Halko et al. 2011) with a fixed seed.
    """
    width = min(dimensions + _OVERSAMPLING, *rows.shape)
    axes: Floats = np.random.default_rng(0).standard_normal((rows.shape[1], width), np.float32)
    for _ in range(2):
        axes = _orthonormal(rows.T @ (rows @ axes))
    projected = rows @ axes
    return axes @ np.linalg.eigh(projected.T @ projected).eigenvectors[:, -dimensions:]


def _orthonormal(columns: Floats) -> Floats:
    """Returns a nearly orthonormal basis of the columns' span, faster than QR would."""
    values, vectors = np.linalg.eigh((columns.T @ columns).astype(np.float64))
    floor = max(1e-7 * values[-1], 1e-12)
    return columns @ (vectors / np.sqrt(np.maximum(values, floor))).astype(np.float32)


def _map_by_cca(x: Floats, z: Floats, pairs: Dictionary) -> tuple[Floats, Floats]:
    """Maps `x` and `z` to unit rows in one space, by canonical correlation analysis of `pairs`."""

    def whitening(rows: Floats) -> Floats:
        """Returns a matrix that decorrelates the columns of `rows`, with ridge regularization."""
        variances, axes = np.linalg.eigh(rows.T @ rows)
        return axes / np.sqrt(variances + _RIDGE * variances.mean() + 1e-12)

    x_paired, z_paired = x[pairs.rows], z[pairs.columns]
    x_whitening, z_whitening = whitening(x_paired), whitening(z_paired)
    covariance = x_whitening.T @ (x_paired.T @ z_paired) @ z_whitening
    u, correlations, vt = np.linalg.svd(covariance, full_matrices=False)
    weights = correlations**_CORRELATION_POWER
    return unit(x @ (x_whitening @ u * weights)), unit(z @ (z_whitening @ vt.T * weights))
