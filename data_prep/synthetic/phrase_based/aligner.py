"""Word alignment of mined pairs: IBM Model 2 both ways, by agreement (Liang et al. 2006)."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from data_prep.common.compiled import Ids, compiled
from data_prep.common.id_arrays import Floats, Ints
from data_prep.lexicon.contexts.text import BOUNDARY
from data_prep.synthetic.phrase_based.aligned_pairs import Aligned

_ITERATIONS = 4
_PRIOR_USES = 3.0  # The lexicon counts as this many uses of each word.
_TENSION = 2.0  # how far links prefer the diagonal, as in fast_align
_NULL_WEIGHT, _MIN_NULL = 0.5, 1e-3  # No word generates each word by its frequency.
_INITIAL_FLOOR, _FLOOR = 1e-4, 1e-5  # Pairs that the lexicon lacks can still be learned.
# A link needs both directions' agreement, or less of it and one confident direction.
_AGREED, _HALF_AGREED, _CONFIDENT = 0.35, 0.15, 0.6


class _Links(NamedTuple):
    """Every possible link of every sentence pair."""

    source_positions: Ints  # in the whole array of ids
    target_positions: Ints
    source_offsets: Ints  # in the sentence
    diagonality: Floats


class _Model:
    """One direction's probabilities of a word given another, for each possible link."""

    def __init__(
        self, given: Ids, generated: Ids, positions: tuple[Ints, Ints], prior: Floats
    ) -> None:
        given_positions, self._positions = positions
        self._uses = np.bincount(given)[given[given_positions]]
        self._null = _NULL_WEIGHT * np.bincount(generated)[generated] / len(generated) + _MIN_NULL
        self._prior = prior
        self._probabilities = prior + _INITIAL_FLOOR

    def posteriors(self, diagonality: Floats) -> Floats:
        weights = self._probabilities * diagonality
        totals = np.bincount(self._positions, weights, minlength=len(self._null)) + self._null
        return weights / totals[self._positions]

    def update(self, counts: Floats) -> None:
        smoothed = (counts + _PRIOR_USES * self._prior) / (self._uses + _PRIOR_USES)
        self._probabilities = smoothed + _FLOOR


def align(source: Ids, target: Ids, lexicon: sparse.csr_array) -> Aligned:
    """Both sides have EDGE around their sentences. `lexicon`, [source, target], is the prior."""
    links = _possible_links(source, target)
    masks = np.zeros(len(target), np.int64)
    if len(links.diagonality) == 0:
        return Aligned(source, target, masks)
    positions = links.source_positions, links.target_positions
    rows, columns = source[links.source_positions], target[links.target_positions]
    joint = lexicon[rows, columns]
    models = [
        _Model(source, target, positions, joint / (lexicon.sum(axis=1)[rows] + 1e-12)),
        _Model(target, source, positions[::-1], joint / (lexicon.sum(axis=0)[columns] + 1e-12)),
    ]
    _, word_pairs = np.unique(rows.astype(np.int64) << 32 | columns, return_inverse=True)
    for _ in range(_ITERATIONS):
        forward, backward = (model.posteriors(links.diagonality) for model in models)
        agreement = np.sqrt(forward * backward)
        # Leave one out: a link is no evidence for itself, or rare words would collect garbage.
        counts = np.maximum(np.bincount(word_pairs, agreement)[word_pairs] - agreement, 0)
        for model in models:
            model.update(counts)

    is_confident = np.maximum(forward, backward) > _CONFIDENT
    chosen = agreement > np.where(is_confident, _HALF_AGREED, _AGREED)
    np.bitwise_or.at(masks, links.target_positions[chosen], 1 << links.source_offsets[chosen])
    return Aligned(source, target, masks)


@compiled
def _possible_links(source: Ids, target: Ids) -> _Links:
    source_edges, target_edges = (
        np.flatnonzero(source == BOUNDARY),
        np.flatnonzero(target == BOUNDARY),
    )
    source_lengths, target_lengths = np.diff(source_edges) - 1, np.diff(target_edges) - 1
    size = (source_lengths * target_lengths).sum()
    links = _Links(
        np.empty(size, np.int32), np.empty(size, np.int32), np.empty(size, np.int64), np.empty(size)
    )
    filled = 0
    for pair in range(len(source_lengths)):
        for i in range(source_lengths[pair]):
            for j in range(target_lengths[pair]):
                distance = abs((i + 0.5) / source_lengths[pair] - (j + 0.5) / target_lengths[pair])
                links.source_positions[filled] = source_edges[pair] + 1 + i
                links.target_positions[filled] = target_edges[pair] + 1 + j
                links.source_offsets[filled] = i
                links.diagonality[filled] = np.exp(-_TENSION * distance)
                filled += 1
    return links
