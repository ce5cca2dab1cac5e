"""Finds the clauses that share most words and word pairs with a query, by an inverted index."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from data_prep.common.compiled import NO_KEY, Csr, Ids, compiled, compiled_inner, extend_key
from data_prep.common.id_arrays import Floats, Ints
from data_prep.lexicon.contexts.text import BOUNDARY

_RESULTS = 12  # for each query
_MAX_POSTINGS = 1500  # that a query reads, its rarest terms' first
_BIGRAM_BITS = 22  # Bigrams are hashed to this many.
_BIGRAM_WEIGHT = 0.3  # Their words count already.


class _Index(NamedTuple):
    """A term is a word, or two neighbouring words in either order."""

    postings: Csr  # [terms, clauses]
    term_weights: Floats  # inverse document frequencies
    clause_weights: Floats  # the sum over each clause's terms


def nearest_clauses(
    queries: Ids, clauses: Ids, is_punctuation: NDArray[np.bool_]
) -> tuple[Ints, Ints]:
    """Pairs of a query's number and a clause's. Both come with EDGE around them.

    A posting list may be cut short, so put the most useful clauses first.
    """
    results = _search(_terms(queries, is_punctuation), _index(clauses, is_punctuation))
    numbers, ranks = np.nonzero(results >= 0)
    return numbers, results[numbers, ranks]


def _index(clauses: Ids, is_punctuation: NDArray[np.bool_]) -> _Index:
    terms, words = _terms(clauses, is_punctuation), len(is_punctuation)
    shape = len(terms.pointers) - 1, words + (1 << _BIGRAM_BITS)
    matrix = sparse.csr_array((terms.values, terms.columns, terms.pointers), shape)
    postings = matrix.T.tocsr()
    weights = np.log((shape[0] + 2) / (np.diff(postings.indptr) + 1)).astype(np.float32)
    weights[words:] *= _BIGRAM_WEIGHT
    return _Index(Csr.of(postings), weights, matrix @ weights)


@compiled
def _terms(clauses: Ids, is_punctuation: NDArray[np.bool_]) -> Csr:
    """[clauses, terms]. A clause's first word forms a bigram with EDGE."""
    terms, pointers = np.empty(2 * len(clauses), np.int32), [0]
    filled, previous = 0, BOUNDARY
    for word in clauses[1:]:
        if word == BOUNDARY:
            pointers.append(filled)
            previous = BOUNDARY
        elif not is_punctuation[word]:
            key = extend_key(extend_key(NO_KEY, min(previous, word)), max(previous, word))
            terms[filled] = word
            terms[filled + 1] = len(is_punctuation) + (key >> np.uint64(64 - _BIGRAM_BITS))
            filled, previous = filled + 2, word
    return Csr(np.array(pointers), terms[:filled], np.ones(filled, np.float32))


@compiled
def _search(queries: Csr, index: _Index) -> Ints:
    """[queries, _RESULTS] by the Dice coefficient, in no order, and with -1 for none."""
    results = np.full((len(queries.pointers) - 1, _RESULTS), -1, np.int32)
    overlaps = np.zeros(len(index.clause_weights), np.float32)
    matches = np.empty(_MAX_POSTINGS, np.int32)
    for query in range(len(results)):
        terms = queries.columns[queries.pointers[query] : queries.pointers[query + 1]]
        weights = index.term_weights[terms]
        frequencies = index.postings.pointers[terms + 1] - index.postings.pointers[terms]
        matched = _add_overlaps(terms[np.argsort(frequencies)], index, overlaps, matches)
        best, floor, query_weight = np.zeros(_RESULTS, np.float32), 0.0, weights.sum()
        for clause in matches[:matched]:
            dice = 2 * overlaps[clause] / (index.clause_weights[clause] + query_weight)
            overlaps[clause] = 0
            if dice > floor:
                worst = best.argmin()
                best[worst], results[query, worst] = dice, clause
                floor = best.min()
    return results


@compiled_inner
def _add_overlaps(terms: Ints, index: _Index, overlaps: Floats, matches: Ints) -> int:
    """Sums the weights that clauses share with `terms`. Lists and counts those that share any."""
    matched, budget = 0, _MAX_POSTINGS
    for term in terms:
        start, end = index.postings.pointers[term], index.postings.pointers[term + 1]
        for clause in index.postings.columns[start : min(end, start + budget)]:
            if overlaps[clause] == 0:
                matches[matched] = clause
                matched += 1
            overlaps[clause] += index.term_weights[term]
            budget -= 1
    return matched
