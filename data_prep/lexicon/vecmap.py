"""VecMap, which maps the word vectors of two languages into one space without supervision.

This is the recommended configuration of Artetxe, Labaka and Agirre, "A robust self-learning method
for fully unsupervised cross-lingual mappings of word embeddings" (ACL 2018), with its constants.
Each language's vectors are [words, width], with the commonest word first.
"""

from collections.abc import Sequence

import numpy as np
from scipy import sparse
from tqdm import tqdm

from data_prep.common.errors import UserError
from data_prep.common.id_arrays import Floats, Ints
from data_prep.lexicon.self_learning import Matching, self_learning
from data_prep.lexicon.similarity import (
    Dictionary,
    csls,
    csls_blocks,
    hubness,
    normalise,
    procrustes,
)

_SEED_WORDS = 4000  # The unsupervised seed takes memory that grows with the square of this.
# Each round keeps a random share of the scores, which helps it to escape poor local optima. The
# share doubles whenever `_PATIENCE` rounds in a row have brought no improvement.
_KEEP_PROBABILITIES = (0.1, 0.2, 0.4, 0.8, 1.0)
_PATIENCE = 51
_MIN_SINGULAR_VALUE = 1e-4  # Relative to the largest. Whitening would blow up weaker directions.


def vecmap(
    x: Floats,
    z: Floats,
    size: int,
    seed: Dictionary | None = None,
    bonus: sparse.csr_array | None = None,
) -> tuple[Floats, Floats]:
    """Returns the vectors `x` and `z` mapped into one space.

    The mapping is learned from the first `size` words of each language. Without a `seed`
    dictionary, one is guessed from the vectors alone. `bonus` is [x's words, z's words], and is
    added to their cosines in every round. Without it, self-learning may drift away from pairs that
    are known to be right.
    """
    x, z = normalise(x), normalise(z)
    if seed is None:
        seed = _unsupervised_seed(x, z, min(_SEED_WORDS, size, len(x), len(z)))
    if bonus is None:
        bonus = sparse.csr_array((len(x), len(z)))
    return _final_mapping(x, z, _learn_dictionary(x, z, size, seed, bonus[:size, :size]))


def identical_strings(first: Sequence[str], second: Sequence[str]) -> Dictionary:
    """Returns a seed dictionary that pairs the words that appear in both word lists."""
    column_of = {word: column for column, word in enumerate(second)}
    rows = [row for row, word in enumerate(first) if word in column_of]
    if not rows:
        raise UserError(
            "the two texts have no word in common, so identical words cannot seed the lexicon: "
            "use --set lexicon.method=vecmap"
        )
    return Dictionary(np.array(rows), np.array([column_of[first[row]] for row in rows]))


def _unsupervised_seed(x: Floats, z: Floats, size: int) -> Dictionary:
    """Pairs the first `size` words by how similar each is to the other words of its own language.

    Once those similarities are sorted, a word and its translation have about the same list.
    """

    def sorted_similarities(vectors: Floats) -> Floats:
        u, s, _ = np.linalg.svd(vectors[:size], full_matrices=False)
        return normalise(np.sort((u * s) @ u.T, axis=1))

    scores = csls(sorted_similarities(x) @ sorted_similarities(z).T)
    return _both_directions(scores.argmax(axis=1), scores.argmax(axis=0))


def _learn_dictionary(
    x: Floats, z: Floats, size: int, seed: Dictionary, bonus: sparse.csr_array
) -> Dictionary:
    """Runs self-learning, in which each round rotates `x` onto `z` and matches the words again."""
    rng, reverse_bonus = np.random.default_rng(0), bonus.T.tocsr()

    def run_round(pairs: Dictionary, keep: float) -> Matching:
        rotated = x[:size] @ procrustes(x[pairs.rows], z[pairs.columns])
        forward, forward_cosine = _stochastic_matches(rotated, z[:size], bonus, keep, rng)
        backward, backward_cosine = _stochastic_matches(z[:size], rotated, reverse_bonus, keep, rng)
        bar.update()
        return Matching(_both_directions(forward, backward), (forward_cosine + backward_cosine) / 2)

    with tqdm(desc="VecMap", unit=" rounds", disable=None, leave=False) as bar:
        return self_learning(seed, run_round, _KEEP_PROBABILITIES, _PATIENCE).pairs


def _stochastic_matches(
    x: Floats, z: Floats, bonus: sparse.csr_array, keep: float, rng: np.random.Generator
) -> tuple[Ints, float]:
    """Returns the best row of `z` for each row of `x`, and the mean of the rows' best cosines.

    Rows are matched by CSLS, after each score is set to zero with the probability 1 − `keep`.
    """
    matches, total_cosine = [], 0.0
    for cosines, scores in csls_blocks(x, z, hubness(z, x), bonus):
        total_cosine += float(cosines.max(axis=1).sum())
        if keep < 1:
            scores *= rng.random(scores.shape, np.float32) < keep
        matches.append(scores.argmax(axis=1))
    return np.concatenate(matches), total_cosine / len(x)


def _both_directions(forward: Ints, backward: Ints) -> Dictionary:
    """Joins each row's best column and each column's best row into one dictionary."""
    rows = np.concatenate([np.arange(len(forward)), backward])
    columns = np.concatenate([forward, np.arange(len(backward))])
    return Dictionary(rows, columns)


def _final_mapping(x: Floats, z: Floats, pairs: Dictionary) -> tuple[Floats, Floats]:
    """Maps both languages by the paper's symmetric re-weighting.

    It whitens the vectors, rotates them together, weights each direction by the square root of its
    cross-correlation, and undoes the whitening.
    """
    x_paired, z_paired = x[pairs.rows], z[pairs.columns]
    whiten_x, unwhiten_x = _whitening(x_paired)
    whiten_z, unwhiten_z = _whitening(z_paired)
    u, correlations, vt = np.linalg.svd((x_paired @ whiten_x).T @ (z_paired @ whiten_z))
    weights = correlations**0.5
    x_mapping = (whiten_x @ u * weights) @ u.T @ unwhiten_x @ u
    z_mapping = (whiten_z @ vt.T * weights) @ vt @ unwhiten_z @ vt.T
    return x @ x_mapping, z @ z_mapping


def _whitening(rows: Floats) -> tuple[Floats, Floats]:
    """Returns (RᵀR)^-½ and its inverse for the matrix R of `rows`, within the span of the rows."""
    _, s, vt = np.linalg.svd(rows, full_matrices=False)
    is_spanned = s > _MIN_SINGULAR_VALUE * s[0]
    vt, s = vt[is_spanned], s[is_spanned]
    return (vt.T / s) @ vt, (vt.T * s) @ vt
