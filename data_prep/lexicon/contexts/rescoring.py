"""Scores the candidate pairs again, in ways that word endings and word order do not disturb."""

from collections.abc import Sequence

import numpy as np
from anyascii import anyascii
from scipy import sparse

from data_prep.common.compiled import best_scores, pair_cosines
from data_prep.common.id_arrays import Floats, Ints
from data_prep.lexicon.contexts.context_vectors import on_shared_axes, reduce_counts
from data_prep.lexicon.contexts.counts import Contexts
from data_prep.lexicon.contexts.smoothing import TOPIC_PRIOR, smooth
from data_prep.lexicon.contexts.text import ClosedVocabularyText
from data_prep.lexicon.similarity import CSLS_NEIGHBOURS, csls_score, normalise, unit
from data_prep.lexicon.transport import sparse_transport_plan

_TOPIC_SHARE = 0.4  # The topic score's share of a pair's new score. The old score has the rest.
# A context word is used if its best translation has this probability. A higher limit leaves fewer
# but cleaner contexts.
_MIN_CERTAINTY = 0.2
# More dimensions keep more of the counts, including more of their noise.
_WINDOW_DIMENSIONS = 200
_TOPIC_DIMENSIONS = 250
# A stem is a word's first letters. No one length suits all words, so several are pooled. Higher
# weights help rare inflected forms, but confuse unrelated words that begin alike.
_POOLED_STEM_LENGTHS = (4, 5, 6)
_POOLED_WEIGHT = 0.2
_VOTING_STEM_LENGTH = 4
_VOTE_WEIGHT = 0.2
# Beyond these counts, a word is no more reliable, and would only drown out the other forms.
_MAX_POOLED_COUNT = 2000
_MAX_VOTING_COUNT = 500
_VOTE_SMOOTHING = 3  # It weakens the vote of a stem that has few other forms.


def rescore(
    scores: sparse.coo_array,
    languages: Sequence[ClosedVocabularyText],
    contexts: Sequence[Contexts],
) -> sparse.coo_array:
    """Returns new scores for the same candidate pairs, as a [first language, second] matrix.

    Each score is mixed with the similarity of the two words' topics. It is then raised if other
    forms of the two words also translate each other.
    """
    if scores.nnz == 0:
        return scores
    counts = languages[0].counts, languages[1].counts
    plan = sparse_transport_plan(scores, *counts)
    topic_scores = _csls_of_pairs(_topic_vectors(plan, languages, contexts), scores)
    mixed = (1 - _TOPIC_SHARE) * scores.data + _TOPIC_SHARE * topic_scores
    plan = sparse_transport_plan(sparse.coo_array((mixed, scores.coords), scores.shape), *counts)
    mixed += _VOTE_WEIGHT * _stem_votes(plan, languages)
    return sparse.coo_array((mixed, scores.coords), scores.shape)


def _stems(forms: Sequence[str], length: int) -> Ints:
    """Returns a stem number for each form. A stem is a form's first `length` letters."""
    return np.unique([anyascii(form)[:length] for form in forms], return_inverse=True)[1]


def _topic_vectors(
    plan: sparse.coo_array, languages: Sequence[ClosedVocabularyText], contexts: Sequence[Contexts]
) -> list[Floats]:
    """Returns each language's [words, dimensions] vectors from the sentence and passage windows.

    The first language's context words are translated by `plan`, so that both share one space.
    """
    first, second = contexts
    common = plan.tocsr()[: first.passage.shape[1], : second.passage.shape[1]]
    is_certain = common.max(axis=1).toarray() >= _MIN_CERTAINTY * common.sum(axis=1)
    certain = np.flatnonzero(is_certain)
    translations, columns = np.unique(common.argmax(axis=1)[certain], return_inverse=True)
    ones = np.ones(len(certain), np.float32)
    translate = sparse.csr_array((ones, (certain, columns)), (common.shape[0], len(translations)))

    windows = [
        reduce_counts([x @ translate, z[:, translations]], _WINDOW_DIMENSIONS)
        for x, z in ((first.sentence, second.sentence), (first.passage, second.passage))
    ]
    joined = [normalise(np.hstack(parts)) for parts in zip(*windows, strict=True)]
    vectors = on_shared_axes(joined, _TOPIC_DIMENSIONS)
    return [_pooled_by_stem(vectors[i], languages[i]) for i in (0, 1)]


def _pooled_by_stem(vectors: Floats, language: ClosedVocabularyText) -> Floats:
    """Adds to each word's vector the mean vector of its stem, since its forms share one topic."""
    vectors = smooth(vectors, language, TOPIC_PRIOR)
    weights = np.sqrt(np.minimum(language.counts, _MAX_POOLED_COUNT), dtype=np.float32)
    pooled = vectors.copy()
    for length in _POOLED_STEM_LENGTHS:
        stems = _stems(language.forms, length)
        words_by_stem = sparse.csr_array((weights, (stems, np.arange(language.size))))
        pooled += _POOLED_WEIGHT * unit(words_by_stem @ vectors)[stems]
    return normalise(pooled)


def _csls_of_pairs(vectors: Sequence[Floats], pairs: sparse.coo_array) -> Floats:
    """Returns the CSLS of each stored pair. A word's hubness is taken among its candidates only."""
    cosines = pair_cosines(vectors[0], vectors[1], pairs.row, pairs.col)
    row_hubness = best_scores(pairs.row, cosines, CSLS_NEIGHBOURS).mean(axis=1)
    column_hubness = best_scores(pairs.col, cosines, CSLS_NEIGHBOURS).mean(axis=1)
    return csls_score(cosines, row_hubness[pairs.row], column_hubness[pairs.col])


def _stem_votes(plan: sparse.coo_array, languages: Sequence[ClosedVocabularyText]) -> Floats:
    """Returns, for each pair in `plan`, how far other forms of its two words translate each other.

    For example, "Hauses" and "houses" gain from the pair "Haus" and "house".
    """
    first, second = languages
    rows, columns = plan.coords
    rarer_count = np.minimum(first.counts[rows], second.counts[columns])
    certainty = plan.data / np.sqrt(plan.sum(axis=1)[rows] * plan.sum(axis=0)[columns])
    votes = certainty * np.sqrt(np.minimum(rarer_count, _MAX_VOTING_COUNT))

    def total_by(labels: Ints) -> Floats:
        """Returns, for each pair, the summed votes of all pairs that have the same label."""
        _, groups = np.unique(labels, return_inverse=True)
        return np.bincount(groups, votes).astype(float)[groups]

    def share_of_other_forms(words: Ints, stems: Ints, partner_stems: Ints) -> Floats:
        """Returns the share of the votes of a word's other forms that go to its partner's stem."""
        partners = partner_stems.astype(np.int64) << 32  # `partners | x` labels the pair of both.
        for_partner = np.maximum(total_by(partners | stems) - total_by(partners | words), 0)
        return for_partner / (total_by(stems) - total_by(words) + _VOTE_SMOOTHING)

    row_stems = _stems(first.forms, _VOTING_STEM_LENGTH)[rows]
    column_stems = _stems(second.forms, _VOTING_STEM_LENGTH)[columns]
    forward = share_of_other_forms(rows, row_stems, column_stems)
    backward = share_of_other_forms(columns, column_stems, row_stems)
    return np.sqrt(forward) + np.sqrt(backward)
