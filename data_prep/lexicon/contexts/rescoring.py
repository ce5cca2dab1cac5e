"""Scores the candidate pairs again, by a weighted sum of all the evidence about them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse

from data_prep.common.compiled import best_scores, pair_cosines
from data_prep.common.id_arrays import Floats
from data_prep.common.threads import for_both_languages
from data_prep.lexicon.contexts import word_forms
from data_prep.lexicon.contexts.candidates import spelling_weights
from data_prep.lexicon.contexts.collocations import collocation_cosines, find_lemmas
from data_prep.lexicon.contexts.text import ClosedVocabularyText
from data_prep.lexicon.similarity import CSLS_NEIGHBOURS, csls_score
from data_prep.lexicon.transport import sparse_transport_plan

_ROUNDS = 2  # Each translates the contexts by the scores of the one before. A third gains nothing.


class PairEvidence(NamedTuple):
    """What speaks for each candidate pair, or else how much each kind of evidence counts."""

    vectors: Floats | float  # The CSLS of the word vectors.
    spelling: Floats | float
    rare_cognate: Floats | float  # The spelling beyond half of the letters, for rare words.
    length_difference: Floats | float
    sentences: Floats | float  # This and the next two are the CSLS of `collocation_cosines`.
    neighbours: Floats | float
    lemma_neighbours: Floats | float
    stem_votes: Floats | float
    endings: Floats | float


# One set of weights serves all languages. Their ratios were fitted by maximum likelihood to the dev
# sets of German and Hungarian with English, and of German with Upper Sorbian. Larger weights give
# each word fewer translations.
_WEIGHTS = PairEvidence(0.25, 0.05, 0.23, -0.04, 0.15, 0.16, 0.27, 0.125, 0.0065)


def rescore(
    scores: sparse.coo_array, languages: Sequence[ClosedVocabularyText], vectors: Sequence[Floats]
) -> sparse.coo_array:
    """Returns new scores for the same candidate pairs, as a [first language, second] matrix."""
    if scores.nnz == 0:
        return scores
    rows, columns = scores.coords
    counts = languages[0].counts, languages[1].counts

    def csls(cosines: Floats) -> Floats:
        """Returns the CSLS of the pairs. A word's hubness is taken among its candidates only."""
        row_hubness = best_scores(rows, cosines, CSLS_NEIGHBOURS).mean(axis=1)
        column_hubness = best_scores(columns, cosines, CSLS_NEIGHBOURS).mean(axis=1)
        return csls_score(cosines, row_hubness[rows], column_hubness[columns])

    lemmas = for_both_languages(lambda side: find_lemmas(languages[side]))
    spelling = word_forms.shared_spelling(scores, languages)
    rarity = np.minimum(spelling_weights(counts[0])[rows], spelling_weights(counts[1])[columns])
    fixed = (
        csls(pair_cosines(vectors[0], vectors[1], rows, columns)),
        spelling,
        rarity * np.maximum(2 * spelling - 1, 0),
        word_forms.length_difference(scores, languages),
    )
    for _ in range(_ROUNDS):
        plan = sparse_transport_plan(scores, *counts)
        sentences, neighbours, of_lemmas = map(csls, collocation_cosines(plan, languages, lemmas))
        votes = word_forms.stem_votes(plan, languages)
        endings = word_forms.ending_information(plan, languages)
        evidence = PairEvidence(*fixed, sentences, neighbours, of_lemmas, votes, endings)
        scores = sparse.coo_array((_weighted_sum(evidence), scores.coords), scores.shape)
    return scores


def _weighted_sum(evidence: PairEvidence) -> Floats:
    return np.array(_WEIGHTS) @ np.array(evidence)
