"""Finds the clauses that share the most words and bigrams with a query, by an inverted index."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from data_prep.common.compiled import NO_KEY, Csr, Ids, compiled, compiled_inner, extend_key
from data_prep.common.id_arrays import Floats, Ints
from data_prep.lexicon.contexts.text import BOUNDARY

_RESULTS = 12  # Clauses found for each query. More give mining more to score.
_MAX_POSTINGS = 1500  # Index entries that a query reads, rarest terms first. More are slower.
_BIGRAM_BITS = 22  # Bigrams are hashed to this many bits. Fewer save memory, but collide more.
_BIGRAM_WEIGHT = 0.3  # A bigram counts less, because its two words are counted already.


class _Index(NamedTuple):
    """An inverted index of clauses. A term is a word, or two neighbouring words in either order."""

    postings: Csr  # [terms, clauses]
    term_weights: Floats  # Each term's inverse document frequency.
    clause_weights: Floats  # The sum of the weights of each clause's terms.


def nearest_clauses(
    queries: Ids, clauses: Ids, is_punctuation: NDArray[np.bool_]
) -> tuple[Ints, Ints]:
    """Returns the nearest clauses of each query, as arrays of query numbers and clause numbers.

    `queries` and `clauses` are flat arrays of sentences in one language. Only the start of a common
    term's list of clauses is read, so put the most useful clauses first.
    """
    results = _search(_terms(queries, is_punctuation), _index(clauses, is_punctuation))
    numbers, ranks = np.nonzero(results >= 0)
    return numbers, results[numbers, ranks]


def _index(clauses: Ids, is_punctuation: NDArray[np.bool_]) -> _Index:
    """Builds the inverted index of a flat array of clauses."""
    terms, words = _terms(clauses, is_punctuation), len(is_punctuation)
    shape = len(terms.pointers) - 1, words + (1 << _BIGRAM_BITS)
    matrix = sparse.csr_array((terms.values, terms.columns, terms.pointers), shape)
    postings = matrix.T.tocsr()
    weights = np.log((shape[0] + 2) / (np.diff(postings.indptr) + 1)).astype(np.float32)
    weights[words:] *= _BIGRAM_WEIGHT
    return _Index(Csr.from_scipy(postings), weights, matrix @ weights)


@compiled
def _terms(clauses: Ids, is_punctuation: NDArray[np.bool_]) -> Csr:
    """Returns a [clauses, terms] matrix of ones. The first word forms a bigram with BOUNDARY."""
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
    """Returns the [queries, _RESULTS] nearest clauses by the Dice coefficient, in no order.

    A query that has fewer results is padded with -1.
    """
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
    """Adds to `overlaps` the weights of the `terms` that each clause contains.

    It lists the clauses that contain any in `matches`, and returns their number.
    """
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
