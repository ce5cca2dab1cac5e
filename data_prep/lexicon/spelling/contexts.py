"""Compares entries of two languages by the words around them, given pairs of anchor words."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from data_prep.common.compiled import (
    Csr,
    compiled,
)
from data_prep.common.id_arrays import Floats, Ints
from data_prep.lexicon.similarity import csls_score, normalise
from data_prep.lexicon.spelling.language import Language

_COMMON_WORDS = 6000  # Only these and the phrases are searched for neighbours, at a square cost.
_MIN_COUNT = 5  # Rarer words have too few contexts to be anyone's neighbour.
_DIMENSIONS = 200  # Neighbours are shortlisted in this many, then compared exactly.
_WINDOW = 4
_WINDOW_WEIGHT = 1.3  # The window tells the topic, and the adjacent words tell the grammar.
_SHORTLIST_WORDS, _SHORTLIST_PHRASES = 16, 6
_NEAREST_WORDS, _NEAREST_PHRASES = 5, 3
_HUB_NEIGHBOURS = 8


class EntryContexts(NamedTuple):
    """The contexts of one language's entries, in columns shared with the other language."""

    features: sparse.csr_array  # [entries, contexts], in rows of unit length or zero
    hubness: Floats  # the mean similarity of each entry's nearest neighbours: the r of CSLS
    best: Floats  # each entry's highest CSLS with any word of the other language
    neighbours: Ints  # [entries, k]: the other language's nearest words and phrases, or -1
    precision: float  # the share of common anchors whose nearest neighbour is their partner


class ContextCounts:
    """How often each entry of a language has each token to its left, to its right, and near."""

    def __init__(self, language: Language) -> None:
        stream = language.stream
        shape = len(language.forms), language.boundary + 1
        words = np.flatnonzero(stream < language.word_count)
        phrases = np.flatnonzero(language.phrase_starts >= 0)
        entries = np.concatenate([stream[words], language.phrase_starts[phrases]])
        firsts, lasts = np.concatenate([words, phrases]), np.concatenate([words, phrases + 1])
        sentences = np.cumsum(stream == language.boundary, dtype=np.int32)

        def count(positions: Ints, is_adjacent: bool = False) -> sparse.csr_array:
            positions = np.clip(positions, 0, len(stream) - 1)
            is_kept = is_adjacent | (sentences[positions] == sentences[firsts])
            cells = entries[is_kept], stream[positions[is_kept]]
            return sparse.csr_array((np.ones(len(cells[0]), np.float32), cells), shape)

        self.left, self.right = count(firsts - 1, True), count(lasts + 1, True)
        self.near = self.left + self.right
        for distance in range(2, _WINDOW + 1):
            self.near += count(firsts - distance) + count(lasts + distance)
        frequent = np.count_nonzero(language.counts[language.words] >= _MIN_COUNT)
        self.common_words = language.words[: np.clip(frequent, _SHORTLIST_WORDS, _COMMON_WORDS)]
        self.common = np.concatenate([self.common_words, language.phrase_entries])

    def features(self, anchors: Ints) -> sparse.csr_array:
        """Returns the positive PMI of each entry with each anchor in each place, as unit rows."""
        blocks = [_positive_pmi(counts[:, anchors]) for counts in (self.left, self.right)]
        blocks.append(_WINDOW_WEIGHT * _positive_pmi(self.near[:, anchors]))
        features = sparse.hstack(blocks, format="csr", dtype=np.float32)
        norms = np.sqrt((features * features).sum(axis=1))
        features.data /= np.repeat(norms, np.diff(features.indptr))
        return features


def compare_contexts(counts: list[ContextCounts], anchors: Ints) -> list[EntryContexts]:
    """Returns the `EntryContexts` of both languages, ranked by CSLS (Conneau et al. 2018).

    `anchors` are the pairs of tokens that count as the same context, as [anchors, 2].
    """
    features = [side.features(anchors[:, index]) for index, side in enumerate(counts)]
    common = [rows[side.common] for rows, side in zip(features, counts, strict=True)]
    basis = _principal_directions(sparse.vstack(common, format="csr"))
    vectors = [normalise(rows @ basis) for rows in common]

    shortlists, scores, hubness = [], [], []
    for own, other in (0, 1), (1, 0):
        cosines, split = vectors[own] @ vectors[other].T, len(counts[other].common_words)
        words = _top(cosines[:, :split], _SHORTLIST_WORDS)
        phrases = _top(cosines[:, split:], _SHORTLIST_PHRASES)
        columns = np.hstack([words, np.where(phrases < 0, -1, split + phrases)])
        shortlist = np.append(counts[other].common, -1)[columns]
        rows = np.repeat(counts[own].common, shortlist.shape[1])
        exact = similarities(features[own], features[other], rows, shortlist.ravel())
        shortlists.append(shortlist)
        scores.append(exact.reshape(shortlist.shape))
        nearest = np.sort(scores[own][:, :_SHORTLIST_WORDS])[:, -_HUB_NEIGHBOURS:]
        hubness.append(_for_all_entries(nearest.mean(axis=1), counts[own]))

    result = []
    for own, other in (0, 1), (1, 0):
        entries, shortlist = counts[own].common, shortlists[own]
        csls = csls_score(scores[own], hubness[own][entries, None], hubness[other][shortlist])
        csls[shortlist < 0] = -1
        words = np.argsort(-csls[:, :_SHORTLIST_WORDS])[:, :_NEAREST_WORDS]
        phrases = _SHORTLIST_WORDS + np.argsort(-csls[:, _SHORTLIST_WORDS:])[:, :_NEAREST_PHRASES]
        neighbours = np.full((len(hubness[own]), _NEAREST_WORDS + _NEAREST_PHRASES), -1)
        neighbours[entries] = np.take_along_axis(shortlist, np.hstack([words, phrases]), axis=1)
        best = _for_all_entries(csls[:, :_SHORTLIST_WORDS].max(axis=1), counts[own])
        is_common = np.isin(anchors[:, own], entries) & np.isin(
            anchors[:, other], counts[other].common
        )
        is_found = neighbours[anchors[is_common, own], 0] == anchors[is_common, other]
        precision = is_found.sum() / max(len(is_found), 1)
        result.append(EntryContexts(features[own], hubness[own], best, neighbours, precision))
    return result


def similarities(x: sparse.csr_array, z: sparse.csr_array, rows: Ints, columns: Ints) -> Floats:
    """Returns the cosine of `x[rows[i]]` and `z[columns[i]]`, or 0 if either id is negative.

    It is fastest if equal rows are adjacent.
    """
    return _dot_products(_as_csr(x), _as_csr(z), rows, columns, x.shape[1])


def _as_csr(matrix: sparse.csr_array) -> Csr:
    """Returns the matrix with one type of pointers, so that Numba compiles only once."""
    return Csr(matrix.indptr.astype(np.int64), matrix.indices, matrix.data)


def _for_all_entries(values: Floats, counts: ContextCounts) -> Floats:
    """Extends the values of the common entries. The others get those of the rarest words."""
    rarest = values[len(counts.common_words) * 9 // 10 : len(counts.common_words)]
    result = np.full(counts.left.shape[0], rarest.mean() if len(rarest) else 0, np.float32)
    result[counts.common] = values
    return result


def _positive_pmi(counts: sparse.csr_array) -> sparse.csr_array:
    """Replaces counts by their positive PMI, which is lowered where a count is small."""
    row_totals, smoothed = counts.sum(axis=1), counts.sum(axis=0) ** 0.75
    shares = smoothed / max(smoothed.sum(), 1)
    expected = np.repeat(row_totals, np.diff(counts.indptr)) * shares[counts.indices]
    reliability = counts.data / (counts.data + 1)
    counts.data = np.maximum(np.log(counts.data / expected), 0) * reliability
    counts.eliminate_zeros()
    return counts


def _principal_directions(rows: sparse.csr_array) -> Floats:
    """Returns nearly the span of the first right singular vectors, by subspace iteration."""
    size = rows.shape[1], min(_DIMENSIONS, rows.shape[1])
    basis = np.random.default_rng(0).standard_normal(size, np.float32)
    for _ in range(2):
        product = (rows.T @ (rows @ basis)).astype(np.float64)
        values, directions = np.linalg.eigh(product.T @ product)
        lengths = np.sqrt(np.maximum(values, 1e-9 * values.max() + 1e-12))
        basis = (product @ (directions / lengths)).astype(np.float32)
    return basis


@compiled
def _top(scores: Floats, k: int) -> Ints:
    """Returns the columns of each row's k highest scores, padded with -1."""
    columns, highest = np.full((len(scores), k), -1), np.zeros(k, np.float32)
    for row in range(len(scores)):
        highest[:] = -np.inf
        for column in range(scores.shape[1]):
            score, place = scores[row, column], k - 1
            if score > highest[place]:
                while place > 0 and score > highest[place - 1]:
                    highest[place] = highest[place - 1]
                    columns[row, place] = columns[row, place - 1]
                    place -= 1
                highest[place], columns[row, place] = score, column
    return columns


@compiled
def _dot_products(x: Csr, z: Csr, rows: Ints, columns: Ints, width: int) -> Floats:
    """Does the work of `similarities`, with one row of `x` at a time as a dense vector."""
    (x_starts, x_indices, x_values), (z_starts, z_indices, z_values) = x, z
    products, dense, current = np.zeros(len(rows), np.float32), np.zeros(width, np.float32), 0
    is_filled = False
    for pair, row in enumerate(rows):
        if row < 0 or columns[pair] < 0:
            continue
        if row != current or not is_filled:
            for cell in range(x_starts[current], x_starts[current + 1]):
                dense[x_indices[cell]] = 0
            for cell in range(x_starts[row], x_starts[row + 1]):
                dense[x_indices[cell]] = x_values[cell]
            current, is_filled = row, True
        total = np.float32(0)
        for cell in range(z_starts[columns[pair]], z_starts[columns[pair] + 1]):
            total += dense[z_indices[cell]] * z_values[cell]
        products[pair] = total
    return products
