"""Mines clauses that say nearly the same in both texts. Even unrelated books share short ones."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from data_prep.common.compiled import (
    NO_KEY,
    Csr,
    Ids,
    Keys,
    best_scores,
    compiled,
    compiled_inner,
    extend_key,
)
from data_prep.common.id_arrays import Floats, Ints
from data_prep.lexicon.contexts.text import (
    BOUNDARY,
    UNKNOWN,
    ClosedVocabularyText,
    gather_spans,
    select_sentences,
)
from data_prep.synthetic.phrase_based.decoder import DecoderSettings, System, decode
from data_prep.synthetic.phrase_based.retrieval import nearest_clauses

_MIN_WORDS, _MAX_WORDS = 2, 12  # without the closing punctuation
_MINED_SHARE = 0.15  # of the clauses
_QUERY_SEARCH = DecoderSettings(beam=2)  # A rough translation finds the same clauses.
_UNEXPLAINED = 20.0  # nats added to each clause's information, so that long matches beat short
_MARGIN_NEIGHBOURS, _MARGIN_WEIGHT = 4, 0.25
_PARTNERS = 2  # A pair must be among the best few of both its clauses.
# Shares of a word's frequency, for two words to explain each other.
_MIN_SHARE_OF_RARER, _MIN_SHARE_OF_COMMONER = 0.003, 0.001
_STRONG_PMI = 3  # From here on, the share of the commoner word does not matter.


class Clauses(NamedTuple):
    ids: Ids  # with EDGE around each clause
    edges: Ints
    information: Floats  # of each word of the language: −log of its frequency
    is_punctuation: NDArray[np.bool_]

    def first(self, count: int) -> "Clauses":
        edges = self.edges[: count + 1]
        return self._replace(ids=self.ids[: edges[-1] + 1], edges=edges)


def plainest_clauses(language: ClosedVocabularyText, count: int) -> Clauses:
    """Different clauses, those of least information first: the other text may have them too."""
    information = -np.log((language.counts + 1) / language.counts.sum()).astype(np.float32)
    starts, ends, keys = _find_clauses(language.ids, language.is_punctuation)
    _, different = np.unique(keys, return_index=True)
    starts, ends = starts[different], ends[different]
    running = np.cumsum(information[language.ids], dtype=float)
    plainest = np.argsort(running[ends - 1] - running[starts - 1], kind="stable")[:count]
    ids = gather_spans(language.ids, starts[plainest], ends[plainest])
    return Clauses(ids, np.flatnonzero(ids == BOUNDARY), information, language.is_punctuation)


def mine(
    clauses: Sequence[Clauses], systems: Sequence[System], lexicon: sparse.csr_array
) -> tuple[Ids, Ids]:
    """The clauses of the best pairs, in each language. `lexicon` is [first language, second]."""
    first, second = clauses
    candidates = _candidates(first, second, systems[0]) + _candidates(second, first, systems[1]).T
    scores = _score_candidates(first, second, Csr.of(candidates), Csr.of(_pmi(lexicon)))
    rows, columns = candidates.tocoo().coords
    best = _by_margin(rows, columns, scores)[: int(_MINED_SHARE * candidates.shape[0])]
    return select_sentences(first.ids, rows[best]), select_sentences(second.ids, columns[best])


def _candidates(source: Clauses, target: Clauses, system: System) -> sparse.csr_array:
    """[source clauses, target clauses], with ones for those that are near a translation."""
    translations = decode(source.ids, system, _QUERY_SEARCH).target
    rows, columns = nearest_clauses(translations, target.ids, target.is_punctuation)
    shape = len(source.edges) - 1, len(target.edges) - 1
    return sparse.csr_array((np.ones(len(rows), np.float32), (rows, columns)), shape)


@compiled
def _find_clauses(ids: Ids, is_punctuation: NDArray[np.bool_]) -> tuple[Ints, Ints, Keys]:
    """The starts, ends and keys of the runs of known words, each with its closing punctuation."""
    starts, ends, keys = [], [], []
    start, key, is_known = 0, NO_KEY, True
    for position, word in enumerate(ids):
        key = extend_key(key, word)
        is_known = is_known and word != UNKNOWN
        if is_punctuation[word] and is_known and _MIN_WORDS <= position - start <= _MAX_WORDS:
            starts.append(start)
            ends.append(position + 1)
            keys.append(key)
        if is_punctuation[word] or word == BOUNDARY:
            start, key, is_known = position + 1, NO_KEY, True
    return np.array(starts), np.array(ends), np.array(keys)


def _pmi(lexicon: sparse.csr_array) -> sparse.csr_array:
    """The pointwise mutual information of the word pairs that are likely translations."""
    pairs = lexicon.tocoo()
    totals = lexicon.sum(axis=1)[pairs.row], lexicon.sum(axis=0)[pairs.col]
    pmi = np.log(pairs.data * pairs.data.sum() / (totals[0] * totals[1])).astype(np.float32)
    kept = (pmi > 0) & (pairs.data > _MIN_SHARE_OF_RARER * np.minimum(*totals))
    kept &= (pmi > _STRONG_PMI) | (pairs.data > _MIN_SHARE_OF_COMMONER * np.maximum(*totals))
    return sparse.csr_array((pmi[kept], (pairs.row[kept], pairs.col[kept])), lexicon.shape)


@compiled
def _score_candidates(first: Clauses, second: Clauses, candidates: Csr, pmi: Csr) -> Floats:
    """The share of a clause's information that its partner explains, for the worse of the two."""
    scores = np.zeros(len(candidates.columns), np.float32)
    # The PMI of every word of the second language with each word of the present clause.
    table = np.zeros((len(second.information), _MAX_WORDS + 1), np.float32)
    explained = np.zeros(_MAX_WORDS + 1, np.float32)
    for row in range(len(first.edges) - 1):
        clause = _clause(first, row)
        _write_pmi(table, clause, pmi, erase=False)
        for pair in range(candidates.pointers[row], candidates.pointers[row + 1]):
            partner = _clause(second, candidates.columns[pair])
            gain, partner_gain = _explained(table, partner, explained[: len(clause)])
            share = gain / _to_explain(clause, first)
            scores[pair] = min(share, partner_gain / _to_explain(partner, second))
        _write_pmi(table, clause, pmi, erase=True)
    return scores


@compiled
def _clause(clauses: Clauses, number: int) -> Ids:
    return clauses.ids[clauses.edges[number] + 1 : clauses.edges[number + 1]]


@compiled_inner
def _write_pmi(table: Floats, clause: Ids, pmi: Csr, erase: bool) -> None:
    for position, word in enumerate(clause):
        for entry in range(pmi.pointers[word], pmi.pointers[word + 1]):
            table[pmi.columns[entry], position] = 0 if erase else pmi.values[entry]


@compiled_inner
def _explained(table: Floats, partner: Ids, by_position: Floats) -> tuple[np.floating, np.floating]:
    """The sum of each word's best PMI with the other side: in the clause, and in its partner."""
    by_position[:] = 0
    partner_gain = np.float32(0)
    for word in partner:
        best = np.float32(0)
        for position in range(len(by_position)):
            best = max(best, table[word, position])
            by_position[position] = max(by_position[position], table[word, position])
        partner_gain += best
    return by_position.sum(), partner_gain


@compiled_inner
def _to_explain(clause: Ids, clauses: Clauses) -> float:
    total = _UNEXPLAINED
    for word in clause:
        total += clauses.information[word]
    return total


def _by_margin(rows: Ints, columns: Ints, scores: Floats) -> Ints:
    """The eligible pairs, by how far they beat their neighbours (Artetxe and Schwenk 2019)."""
    margins, is_eligible = scores.copy(), np.ones(len(scores), bool)
    for clauses in (rows, columns):
        best = best_scores(clauses, scores, _MARGIN_NEIGHBOURS)
        margins -= _MARGIN_WEIGHT * best.mean(axis=1)[clauses]
        is_eligible &= scores >= best[clauses, _PARTNERS - 1]
    eligible = np.flatnonzero(is_eligible)
    return eligible[np.argsort(-margins[eligible], kind="stable")]
