"""Compares the entries of two languages by their contexts, and finds each one's nearest."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import sparse

from data_prep.common.id_arrays import Floats, Ints
from data_prep.common.threads import for_both_languages, side_by_side
from data_prep.lexicon.associations import pair_products, squared_lengths
from data_prep.lexicon.paradigms import EndingModel
from data_prep.lexicon.shortlists import nearest_both_ways
from data_prep.lexicon.similarity import csls_score, normalise
from data_prep.lexicon.spelling.context_features import ContextVectors
from data_prep.lexicon.spelling.language import Language

_MIN_COUNT = 3  # Rarer words have too few contexts to be anyone's neighbour.
_DIMENSIONS = 192  # Neighbours are shortlisted in this many, then compared exactly.
_BASIS_ROWS = 3000  # These commonest words of each language choose the dimensions.
_ENDING_WEIGHT = 0.005  # This much of the PMI of two words' endings adds to their similarity.
_SHORTLIST_WORDS, _SHORTLIST_PHRASES = 20, 6
_NEAREST_WORDS, _NEAREST_PHRASES = 6, 3
_HUB_NEIGHBOURS = 8
_BLOCK = 2000  # This many words are searched at a time, which bounds memory.


@dataclass(frozen=True)
class Similarity:
    """Compares entries of a source language with entries of a target language."""

    vectors: Sequence[ContextVectors]  # of the source and of the target
    endings: Sequence[Ints]  # each entry's row or column of `ending_information`
    ending_information: Floats

    def between(self, sources: Ints, targets: Ints) -> Floats:
        """Returns the similarity of each pair, or 0 if either has no contexts or a negative id.

        It is fastest if equal sources are adjacent.
        """
        form, topic = (
            pair_products(x, z, sources, targets) for x, z in zip(*self.vectors, strict=True)
        )
        endings = self.ending_information[self.endings[0][sources], self.endings[1][targets]]
        return form + topic + _ENDING_WEIGHT * endings * (topic > 0)

    def reversed(self) -> "Similarity":
        """Returns the same measure with the two languages swapped."""
        return Similarity(self.vectors[::-1], self.endings[::-1], self.ending_information.T)


@dataclass(frozen=True)
class EntryContexts:
    """How the entries of one language compare with those of the other."""

    similarity: Similarity
    hubness: Floats  # the mean similarity of each entry's nearest neighbours: the r of CSLS
    best: Floats  # each entry's highest CSLS with any word of the other language
    neighbours: Ints  # [entries, k]: the other language's nearest words and phrases, or -1
    precision: float  # the share of common known pairs in which a word is nearest to its partner


def compare_contexts(
    languages: Sequence[Language],
    vectors: Sequence[ContextVectors],
    endings: EndingModel,
    pairs: Ints,
    size: int,
) -> list[EntryContexts]:
    """Returns the `EntryContexts` of both languages, ranked by CSLS (Conneau et al. 2018).

    Neighbours are sought among the phrases and the `size` commonest words, at a square cost.
    `pairs` are the known translations, as [pairs, 2].
    """
    ids = endings.rows(languages[0].forms), endings.columns(languages[1].forms)
    forward = Similarity(vectors, ids, endings.information)
    measures = forward, forward.reversed()
    words = [_searched_words(language, size) for language in languages]
    searched = [np.append(words[side], languages[side].phrase_entries) for side in (0, 1)]
    nearest_rows = _shortlists(_reduced(vectors, searched), list(map(len, words)))

    def search(own: int) -> tuple[Ints, Floats, Floats]:
        """Returns the shortlists, their exact similarities, and every entry's hubness."""
        shortlist = np.append(searched[1 - own], -1)[nearest_rows[own]]
        cells = np.repeat(searched[own], shortlist.shape[1]), shortlist.ravel()
        exact = measures[own].between(*cells).reshape(shortlist.shape)
        nearest = np.sort(exact[:, :_SHORTLIST_WORDS])[:, -_HUB_NEIGHBOURS:].mean(axis=1)
        return shortlist, exact, _for_all_entries(nearest, searched[own], languages[own])

    shortlists, scores, hubness = zip(*for_both_languages(search), strict=True)
    result = []
    for own, other in (0, 1), (1, 0):
        entries, shortlist = searched[own], shortlists[own]
        csls = csls_score(scores[own], hubness[own][entries, None], hubness[other][shortlist])
        csls[shortlist < 0] = -1
        best_words = np.argsort(-csls[:, :_SHORTLIST_WORDS])[:, :_NEAREST_WORDS]
        best_phrases = np.argsort(-csls[:, _SHORTLIST_WORDS:])[:, :_NEAREST_PHRASES]
        places = np.hstack([best_words, _SHORTLIST_WORDS + best_phrases])
        neighbours = np.full((len(hubness[own]), places.shape[1]), -1)
        neighbours[entries] = np.take_along_axis(shortlist, places, axis=1)
        best = _for_all_entries(csls[:, :_SHORTLIST_WORDS].max(axis=1), entries, languages[own])
        is_common = np.isin(pairs[:, own], words[own][:_BASIS_ROWS])
        is_common &= np.isin(pairs[:, other], words[other])
        is_found = neighbours[pairs[is_common, own], 0] == pairs[is_common, other]
        precision = is_found.sum() / max(len(is_found), 1)
        result.append(EntryContexts(measures[own], hubness[own], best, neighbours, precision))
    return result


def _searched_words(language: Language, size: int) -> Ints:
    frequent = np.count_nonzero(language.counts[language.words] >= _MIN_COUNT)
    return language.words[: min(max(frequent, _SHORTLIST_WORDS), size)]


def _reduced(vectors: Sequence[ContextVectors], searched: Sequence[Ints]) -> list[Floats]:
    """Returns dense vectors of each language's `searched` entries, for an approximate search."""

    def reduce(part: int) -> list[Floats]:
        rows = [side[part][entries] for side, entries in zip(vectors, searched, strict=True)]
        basis = _principal_directions(sparse.vstack([side[:_BASIS_ROWS] for side in rows], "csr"))
        return [np.sqrt(squared_lengths(side))[:, None] * normalise(side @ basis) for side in rows]

    parts = side_by_side(reduce, len(ContextVectors._fields))
    return [np.hstack(side) for side in zip(*parts, strict=True)]


class _Kind(NamedTuple):
    """The rows that hold one language's words, or its phrases."""

    start: int
    stop: int
    listed: int  # how many of them a shortlist holds
    place: int  # and where in it they begin


def _shortlists(vectors: Sequence[Floats], word_counts: Sequence[int]) -> list[Ints]:
    """Returns, for each language's rows, the other's nearest words and then phrases, or -1.

    Both languages have their words first. One product of their vectors serves both directions.
    """
    lists = [np.full((len(side), _SHORTLIST_WORDS + _SHORTLIST_PHRASES), -1) for side in vectors]
    kinds = [
        [
            _Kind(0, words, _SHORTLIST_WORDS, place=0),
            _Kind(words, len(side), _SHORTLIST_PHRASES, place=_SHORTLIST_WORDS),
        ]
        for side, words in zip(vectors, word_counts, strict=True)
    ]
    for pair in itertools.product(*kinds):
        x, z = (side[kind.start : kind.stop] for side, kind in zip(vectors, pair, strict=True))
        if not (len(x) and len(z)):
            continue
        blocks = (x[start : start + _BLOCK] @ z.T for start in range(0, len(x), _BLOCK))
        found = nearest_both_ways(blocks, (len(x), len(z)), pair[1].listed, pair[0].listed)
        for side, (own, other) in enumerate([pair, pair[::-1]]):
            rows = other.start + found[side].candidates
            lists[side][own.start : own.stop, other.place : other.place + rows.shape[1]] = rows
    return lists


def _for_all_entries(values: Floats, searched: Ints, language: Language) -> Floats:
    """Extends the values of the searched entries. The others get those of the rarest words."""
    words = len(searched) - len(language.phrases)
    rarest = values[words * 9 // 10 : words]
    result = np.full(len(language.forms), rarest.mean() if len(rarest) else 0, np.float32)
    result[searched] = values
    return result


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
