"""Word vectors in one space for both languages, from context counts and a seed dictionary."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse

from data_prep.common.id_arrays import Floats
from data_prep.lexicon.bilingual_data import BONUS
from data_prep.lexicon.contexts.counts import MAX_CONTEXT_WORDS, Contexts
from data_prep.lexicon.similarity import Dictionary, csls, mutual_pairs, normalise, unit


class _Reduction(NamedTuple):
    """How the counts of one window become part of a vector."""

    context_words: int
    dimensions: int
    weight: float


# In the order of the fields of `Contexts`: two adjacent, two near and two wide windows.
_MONOLINGUAL = (
    *[_Reduction(1500, 100, weight=0.6)] * 2,
    *[_Reduction(1500, 80, weight=0.5)] * 2,
    _Reduction(4000, 150, weight=1.0),
    _Reduction(4000, 200, weight=1.2),
)
_TRANSLATED = (
    *[_Reduction(800, 150, weight=0.6)] * 2,
    *[_Reduction(800, 100, weight=0.5)] * 2,
    _Reduction(2000, 200, weight=1.0),
    _Reduction(2000, 200, weight=1.2),
)
_MONOLINGUAL_DIMENSIONS = 300
_JOINT_DIMENSIONS = 450
_MAPPED_WEIGHT = 0.6  # of the mapped monolingual vectors, against the translated contexts
_ENCODER_WEIGHT, _ENCODER_AXES, _ENCODER_PAIRS = 0.7, 300, 8000
_SELF_LEARNING_ROUNDS = (3000, 4000, 6000, 6000)  # the words that each round matches
_FITTED_WORDS = 5000  # Means and principal axes are those of the commonest, least noisy words.
_BLOCK = 500  # dense rows at a time
_PSEUDOCOUNT, _POWER = 0.4, 0.375  # near Anscombe's transform, which evens out Poisson noise
_RIDGE = 0.1  # of CCA, as a share of the mean variance
_CORRELATION_POWER = 1.2  # An axis counts by how well the languages agree on it.
_OVERSAMPLING = 30  # spare axes, which make a randomised SVD accurate


def monolingual_vectors(contexts: Contexts) -> Floats:
    """[words, dimensions], in a space of the language's own."""
    parts = [
        reduction.weight
        * reduce_counts([counts[:, : reduction.context_words]], reduction.dimensions)[0]
        for counts, reduction in zip(contexts, _MONOLINGUAL, strict=True)
    ]
    return on_shared_axes([np.hstack(parts)], _MONOLINGUAL_DIMENSIONS)[0]


def joint_vectors(
    contexts: Sequence[Contexts],
    monolingual: Sequence[Floats],
    pairs: Dictionary,
    entries: sparse.csr_array,
) -> list[Floats]:
    """Joins two views of a word: its monolingual vector mapped, and its contexts translated."""
    for n in _SELF_LEARNING_ROUNDS:
        x, z = _map_by_cca(monolingual[0][:n], monolingual[1][:n], pairs)
        similarity = x @ z.T
        given = entries[:n, :n].tocoo()
        similarity[given.coords] += BONUS * given.data
        pairs = mutual_pairs(csls(similarity))
    mapped = _map_by_cca(monolingual[0], monolingual[1], pairs)
    translated = _translated_contexts(contexts, pairs)
    joined = [np.hstack([translated[i], _MAPPED_WEIGHT * mapped[i]]) for i in (0, 1)]
    return on_shared_axes(joined, _JOINT_DIMENSIONS)


def with_encoder(vectors: Sequence[Floats], encoded: Sequence[Floats]) -> list[Floats]:
    """Adds a third view: the encoder's vectors, mapped closer by the pairs that all views find.

    A word that the encoder has not seen has zeros there, and so is compared by the others alone.
    """

    def joined(parts: Sequence[Floats], weight: float) -> list[Floats]:
        length = (1 + weight**2) ** 0.5
        return [np.hstack([vectors[i], weight * parts[i]]) / length for i in (0, 1)]

    x, z = (rows[:_ENCODER_PAIRS] for rows in joined(encoded, 1))
    pairs = mutual_pairs(csls(x @ z.T))
    axes = _principal_axes(np.vstack([rows[:_FITTED_WORDS] for rows in encoded]), _ENCODER_AXES)
    return joined(_map_by_cca(encoded[0] @ axes, encoded[1] @ axes, pairs), _ENCODER_WEIGHT)


def on_shared_axes(vectors: Sequence[Floats], dimensions: int) -> list[Floats]:
    """Each matrix as unit rows, on the principal axes of all of them."""
    axes = _principal_axes(np.vstack([rows[:_FITTED_WORDS] for rows in vectors]), dimensions)
    return [normalise(rows @ axes) for rows in vectors]


def _translated_contexts(contexts: Sequence[Contexts], pairs: Dictionary) -> list[Floats]:
    """Vectors over the context words that `pairs` has, so that columns mean the same in both."""
    is_counted = np.maximum(pairs.rows, pairs.columns) < MAX_CONTEXT_WORDS
    rows, columns = pairs.rows[is_counted], pairs.columns[is_counted]
    parts: list[list[Floats]] = [[], []]
    for first, second, reduction in zip(contexts[0], contexts[1], _TRANSLATED, strict=True):
        n = reduction.context_words
        reduced = reduce_counts([first[:, rows[:n]], second[:, columns[:n]]], reduction.dimensions)
        for language in (0, 1):
            parts[language].append(reduction.weight * reduced[language])
    return [normalise(np.hstack(windows)) for windows in parts]


def _association(counts: sparse.csr_array, context_shares: Floats) -> Floats:
    """Unit rows like PMI, log(observed) − log(expected), but with a power in place of the log.

    The log would make most of the rarest contexts, whose counts are mostly noise.
    """

    def compress(values: Floats) -> Floats:
        return np.exp(_POWER * np.log(values + _PSEUDOCOUNT))  # faster than `**`

    observed = counts.toarray()
    expected = observed.sum(axis=1, keepdims=True) * context_shares
    return unit(compress(observed) - compress(expected))


class _CentredAssociations:
    def __init__(self, counts: sparse.csr_array) -> None:
        self._counts = counts
        totals = counts[:_FITTED_WORDS].sum(axis=0)
        self._shares = totals / max(totals.sum(), 1)
        common = _association(counts[:_FITTED_WORDS], self._shares)
        self._mean = common.mean(axis=0)
        self.of_common_words = unit(common - self._mean)

    def projected(self, axes: Floats) -> Floats:
        """Of all words."""
        blocks = [self.of_common_words @ axes]
        for start in range(_FITTED_WORDS, self._counts.shape[0], _BLOCK):
            rows = _association(self._counts[start : start + _BLOCK], self._shares)
            blocks.append(unit(rows - self._mean) @ axes)
        return np.vstack(blocks)


def reduce_counts(counts: Sequence[sparse.csr_array], dimensions: int) -> list[Floats]:
    """Each matrix's associations, on principal axes that they all share."""
    associations = [_CentredAssociations(matrix) for matrix in counts]
    common = np.vstack([matrix.of_common_words for matrix in associations])
    axes = _principal_axes(common, dimensions)
    return [matrix.projected(axes) for matrix in associations]


def _principal_axes(rows: Floats, dimensions: int) -> Floats:
    """[columns, at most `dimensions`], by a randomised truncated SVD (Halko et al. 2011)."""
    width = min(dimensions + _OVERSAMPLING, *rows.shape)
    axes: Floats = np.random.default_rng(0).standard_normal((rows.shape[1], width), np.float32)
    for _ in range(2):
        axes = _orthonormal(rows.T @ (rows @ axes))
    projected = rows @ axes
    return axes @ np.linalg.eigh(projected.T @ projected).eigenvectors[:, -dimensions:]


def _orthonormal(columns: Floats) -> Floats:
    """A basis of their span. Faster than a QR decomposition, and exact enough."""
    values, vectors = np.linalg.eigh((columns.T @ columns).astype(np.float64))
    floor = max(1e-7 * values[-1], 1e-12)
    return columns @ (vectors / np.sqrt(np.maximum(values, floor))).astype(np.float32)


def _map_by_cca(x: Floats, z: Floats, pairs: Dictionary) -> tuple[Floats, Floats]:
    """Both as unit rows in one space, by canonical correlation analysis over the pairs."""

    def whitening(rows: Floats) -> Floats:
        variances, axes = np.linalg.eigh(rows.T @ rows)
        return axes / np.sqrt(variances + _RIDGE * variances.mean() + 1e-12)

    x_paired, z_paired = x[pairs.rows], z[pairs.columns]
    x_whitening, z_whitening = whitening(x_paired), whitening(z_paired)
    covariance = x_whitening.T @ (x_paired.T @ z_paired) @ z_whitening
    u, correlations, vt = np.linalg.svd(covariance, full_matrices=False)
    weights = correlations**_CORRELATION_POWER
    return unit(x @ (x_whitening @ u * weights)), unit(z @ (z_whitening @ vt.T * weights))
