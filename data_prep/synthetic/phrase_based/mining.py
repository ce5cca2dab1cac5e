"""Mines pairs of clauses that say nearly the same. Even unrelated books share many short ones."""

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
from data_prep.common.threads import for_both_languages
from data_prep.lexicon.contexts.text import (
    BOUNDARY,
    UNKNOWN,
    ClosedVocabularyText,
    gather_spans,
    select_sentences,
)
from data_prep.synthetic.phrase_based.decoder import DecoderSettings, System, decode
from data_prep.synthetic.phrase_based.retrieval import nearest_clauses

# A clause's length without its closing punctuation. Longer ones seldom recur in the other text.
_MIN_WORDS, _MAX_WORDS = 2, 12
_MINED_SHARE = 0.15  # The share of clauses that are paired. More gives more pairs, but worse ones.
_QUERY_SETTINGS = DecoderSettings(beam=2)  # A quick, rough translation finds the same clauses.
_UNEXPLAINED = 20.0  # Nats added to each clause's information, so that long matches beat short.
# A pair's score is lowered by those of its clauses' best candidates, which marks down clauses that
# match everything.
_MARGIN_NEIGHBOURS = 4
_MARGIN_WEIGHT = 0.25
_PARTNERS = 2  # A pair must be among this many best pairs of both its clauses.
# Two words explain each other if they make up these shares of each other's translations. Lower
# limits find more pairs of clauses, and more wrong ones.
_MIN_SHARE_OF_RARER = 0.003
_MIN_SHARE_OF_COMMONER = 0.001
_STRONG_PMI = 3  # Above this, the share of the commoner word does not matter.


class Clauses(NamedTuple):
    """The clauses of one language that mining searches."""

    ids: Ids  # The clauses, as a flat array of sentences.
    boundaries: Ints  # The positions of BOUNDARY in `ids`.
    information: Floats  # For each word of the language, −log of its frequency.
    is_punctuation: NDArray[np.bool_]  # For each word of the language.

    def first(self, count: int) -> "Clauses":
        """Returns only the first `count` clauses."""
        boundaries = self.boundaries[: count + 1]
        return self._replace(ids=self.ids[: boundaries[-1] + 1], boundaries=boundaries)


def simplest_clauses(language: ClosedVocabularyText, count: int) -> Clauses:
    """Returns up to `count` distinct clauses, in order of rising information.

    Short clauses of common words come first, because the other text most likely has them too.
    """
    information = -np.log((language.counts + 1) / language.counts.sum()).astype(np.float32)
    starts, ends, keys = _find_clauses(language.ids, language.is_punctuation)
    _, distinct = np.unique(keys, return_index=True)
    starts, ends = starts[distinct], ends[distinct]
    running_total = np.cumsum(information[language.ids], dtype=float)
    clause_information = running_total[ends - 1] - running_total[starts - 1]
    simplest = np.argsort(clause_information, kind="stable")[:count]
    ids = gather_spans(language.ids, starts[simplest], ends[simplest])
    return Clauses(ids, np.flatnonzero(ids == BOUNDARY), information, language.is_punctuation)


def mine(
    clauses: Sequence[Clauses], systems: Sequence[System], lexicon: sparse.csr_array
) -> tuple[Ids, Ids]:
    """Returns the best pairs of clauses, as a flat array of sentences for each language.

    Each clause is translated by its language's item of `systems`, and clauses that resemble the
    translation become its candidates. These are scored with `lexicon`, which is [first language,
    second].
    """
    first, second = clauses
    forward, backward = for_both_languages(
        lambda i: _candidates(clauses[i], clauses[1 - i], systems[i])
    )
    candidates = forward + backward.T
    scores = _score_candidates(
        first, second, Csr.from_scipy(candidates), Csr.from_scipy(_pmi(lexicon))
    )
    rows, columns = candidates.tocoo().coords
    best = _by_margin(rows, columns, scores)[: int(_MINED_SHARE * candidates.shape[0])]
    return select_sentences(first.ids, rows[best]), select_sentences(second.ids, columns[best])


def _candidates(source: Clauses, target: Clauses, system: System) -> sparse.csr_array:
    """Returns a [source clauses, target clauses] matrix that marks the candidate pairs.

    A source clause's candidates are the target clauses that resemble its translation by `system`.
    """
    translations = decode(source.ids, system, _QUERY_SETTINGS).target
    rows, columns = nearest_clauses(translations, target.ids, target.is_punctuation)
    shape = len(source.boundaries) - 1, len(target.boundaries) - 1
    return sparse.csr_array((np.ones(len(rows), np.float32), (rows, columns)), shape)


@compiled
def _find_clauses(ids: Ids, is_punctuation: NDArray[np.bool_]) -> tuple[Ints, Ints, Keys]:
    """Returns the start, the end and the hash key of every clause that has no unknown word.

    A clause is a run of words together with the punctuation mark that ends it.
    """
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
    """Returns the pointwise mutual information of the word pairs that are likely translations."""
    pairs = lexicon.tocoo()
    totals = lexicon.sum(axis=1)[pairs.row], lexicon.sum(axis=0)[pairs.col]
    pmi = np.log(pairs.data * pairs.data.sum() / (totals[0] * totals[1])).astype(np.float32)
    kept = (pmi > 0) & (pairs.data > _MIN_SHARE_OF_RARER * np.minimum(*totals))
    kept &= (pmi > _STRONG_PMI) | (pairs.data > _MIN_SHARE_OF_COMMONER * np.maximum(*totals))
    return sparse.csr_array((pmi[kept], (pairs.row[kept], pairs.col[kept])), lexicon.shape)


@compiled
def _score_candidates(first: Clauses, second: Clauses, candidates: Csr, pmi: Csr) -> Floats:
    """Returns a score for each pair in `candidates`, which is [first's clauses, second's clauses].

    Each clause has a share of its information explained by the other. The score is the lower share.
    """
    scores = np.zeros(len(candidates.columns), np.float32)
    # The PMI of every word of the second language with each word of the current clause.
    table = np.zeros((len(second.information), _MAX_WORDS + 1), np.float32)
    explained = np.zeros(_MAX_WORDS + 1, np.float32)
    for row in range(len(first.boundaries) - 1):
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
    """Returns the word ids of one clause."""
    return clauses.ids[clauses.boundaries[number] + 1 : clauses.boundaries[number + 1]]


@compiled_inner
def _write_pmi(table: Floats, clause: Ids, pmi: Csr, erase: bool) -> None:
    """Fills `table[word, position]` with each foreign word's PMI with `clause[position]`.

    With `erase`, it sets the same items back to zero, which is faster than clearing the table.
    """
    for position, word in enumerate(clause):
        for entry in range(pmi.pointers[word], pmi.pointers[word + 1]):
            table[pmi.columns[entry], position] = 0 if erase else pmi.values[entry]


@compiled_inner
def _explained(table: Floats, partner: Ids, by_position: Floats) -> tuple[np.floating, np.floating]:
    """Returns how much information is explained in the current clause, and how much in `partner`.

    Each is the sum, over its words, of the best PMI with a word of the other side. `table` comes
    from `_write_pmi`, and `by_position` is scratch space as long as the current clause.
    """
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
    """Returns the information of a clause's words, plus the constant `_UNEXPLAINED`."""
    total = _UNEXPLAINED
    for word in clause:
        total += clauses.information[word]
    return total


def _by_margin(rows: Ints, columns: Ints, scores: Floats) -> Ints:
    """Returns the indices of the eligible pairs, sorted by how far they beat their rivals.

    This is the margin criterion of Artetxe and Schwenk (2019).
    """
    margins, is_eligible = scores.copy(), np.ones(len(scores), bool)
    for clauses in (rows, columns):
        best = best_scores(clauses, scores, _MARGIN_NEIGHBOURS)
        margins -= _MARGIN_WEIGHT * best.mean(axis=1)[clauses]
        is_eligible &= scores >= best[clauses, _PARTNERS - 1]
    eligible = np.flatnonzero(is_eligible)
    return eligible[np.argsort(-margins[eligible], kind="stable")]
