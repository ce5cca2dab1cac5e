"""VecMap in its recommended configuration: Artetxe, Labaka and Agirre, "A robust self-learning
method for fully unsupervised cross-lingual mappings of word embeddings" (ACL 2018).

Each language's vectors hold a word a row, the commonest first.
"""

import itertools
from collections.abc import Sequence

import numpy as np
from scipy import sparse
from tqdm import tqdm

from data_prep.common.errors import UserError
from data_prep.common.id_arrays import Floats, Ints
from data_prep.lexicon.fasttext_vectors import procrustes
from data_prep.lexicon.similarity import Dictionary, cosine_blocks, csls, hubness, normalise

_SEED_WORDS = 4000
_KEPT = (0.1, 0.2, 0.4, 0.8, 1.0)  # share of the scores, in one series of rounds after another
_PATIENCE, _PROGRESS = 50, 1e-6


def vecmap(
    x: Floats,
    z: Floats,
    size: int,
    seed: Dictionary | None = None,
    bonus: sparse.csr_array | None = None,
) -> tuple[Floats, Floats]:
    """Both languages' vectors in one space. The dictionary grows over the first `size` words.

    `bonus` is [x's words, z's words], and is added to their cosines in every round. Without it,
    self-learning may drift away from pairs that are known to be right.
    """
    x, z = normalise(x), normalise(z)
    pairs = seed or _similar_profiles(x, z, min(_SEED_WORDS, size, len(x), len(z)))
    bonus = sparse.csr_array((len(x), len(z))) if bonus is None else bonus
    return _reweighted(x, z, _self_learning(x, z, size, pairs, bonus[:size, :size]))


def identical_strings(first: Sequence[str], second: Sequence[str]) -> Dictionary:
    column_of = {word: column for column, word in enumerate(second)}
    rows = [row for row, word in enumerate(first) if word in column_of]
    if not rows:
        raise UserError("the two texts have no word in common: use lexicon.method=vecmap")
    return Dictionary(np.array(rows), np.array([column_of[first[row]] for row in rows]))


def _both_ways(forward: Ints, backward: Ints) -> Dictionary:
    rows = np.concatenate([np.arange(len(forward)), backward])
    return Dictionary(rows, np.concatenate([forward, np.arange(len(backward))]))


def _similar_profiles(x: Floats, z: Floats, n: int) -> Dictionary:
    """Translations have alike similarities to all other words, once those are sorted."""

    def profiles(vectors: Floats) -> Floats:
        u, s, _ = np.linalg.svd(vectors[:n], full_matrices=False)
        return normalise(np.sort((u * s) @ u.T, axis=1))

    scores = csls(profiles(x) @ profiles(z).T)
    return _both_ways(scores.argmax(axis=1), scores.argmax(axis=0))


def _induce(
    x: Floats, z: Floats, bonus: sparse.csr_array, kept: float, rng: np.random.Generator
) -> tuple[Ints, float]:
    """Each x's best z by CSLS, among a random share of the scores; and the mean best cosine."""
    penalty, best, total, start = hubness(z, x) / 2, [], 0.0, 0
    for scores in cosine_blocks(x, z):
        favoured = bonus[start : start + len(scores)].tocoo()
        scores[favoured.coords] += favoured.data
        start += len(scores)
        total += float(scores.max(axis=1).sum())
        scores -= penalty
        if kept < 1:
            scores *= rng.random(scores.shape, np.float32) < kept
        best.append(scores.argmax(axis=1))
    return np.concatenate(best), total / len(x)


def _self_learning(
    x: Floats, z: Floats, size: int, pairs: Dictionary, bonus: sparse.csr_array
) -> Dictionary:
    """Rotates x onto the dictionary and induces the next one, keeping more scores as it stalls."""
    rng, best, bonus_back = np.random.default_rng(0), -np.inf, bonus.T.tocsr()
    with tqdm(desc="VecMap", unit=" rounds", disable=None, leave=False) as bar:
        for kept in _KEPT:
            stalled = itertools.count()
            while next(stalled) <= _PATIENCE:
                rotated = x[:size] @ procrustes(x[pairs.rows], z[pairs.columns])
                forward, there = _induce(rotated, z[:size], bonus, kept, rng)
                backward, back = _induce(z[:size], rotated, bonus_back, kept, rng)
                pairs, objective = _both_ways(forward, backward), (there + back) / 2
                if objective - best >= _PROGRESS:
                    best, stalled = objective, itertools.count()
                bar.update()
    return pairs


def _whitening(rows: Floats) -> tuple[Floats, Floats]:
    """(RᵀR)^-½ and its inverse, within the directions that the rows have."""
    _, s, vt = np.linalg.svd(rows, full_matrices=False)
    vt, s = vt[s > 1e-4 * s[0]], s[s > 1e-4 * s[0]]
    return (vt.T / s) @ vt, (vt.T * s) @ vt


def _reweighted(x: Floats, z: Floats, pairs: Dictionary) -> tuple[Floats, Floats]:
    """Whitens, rotates, weights each direction by its correlation's root, and de-whitens."""
    x_d, z_d = x[pairs.rows], z[pairs.columns]
    (a, undo_a), (b, undo_b) = _whitening(x_d), _whitening(z_d)
    u, s, vt = np.linalg.svd((x_d @ a).T @ (z_d @ b))
    into_x, into_z = (a @ u * s**0.5) @ u.T @ undo_a @ u, (b @ vt.T * s**0.5) @ vt @ undo_b @ vt.T
    return x @ into_x, z @ into_z
