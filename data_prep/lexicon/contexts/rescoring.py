"""A second look at the candidate pairs, in ways that endings and word order do not disturb."""

from collections.abc import Sequence

import numpy as np
from anyascii import anyascii
from scipy import sparse

from data_prep.common.compiled import best_scores, cosines
from data_prep.common.id_arrays import Floats, Ints
from data_prep.lexicon.contexts.context_vectors import on_shared_axes, reduce_counts
from data_prep.lexicon.contexts.counts import Contexts
from data_prep.lexicon.contexts.smoothing import STEMS, smooth
from data_prep.lexicon.contexts.text import ClosedVocabularyText
from data_prep.lexicon.contexts.translation_shares import transport_plan
from data_prep.lexicon.similarity import normalise, unit

_TOPIC_SHARE = 0.4  # of a pair's score
_MIN_CERTAINTY = 0.2  # the probability of a context word's best translation, for it to count
_WINDOW_DIMENSIONS, _TOPIC_DIMENSIONS = 200, 250
_CSLS_NEIGHBOURS = 10
# A stem is a word's first letters. No one length suits all words.
_POOLED_STEM_LENGTHS, _POOLED_WEIGHT = (4, 5, 6), 0.2
_VOTING_STEM_LENGTH, _VOTE_WEIGHT = 4, 0.2
_MAX_POOLED_COUNT, _MAX_VOTING_COUNT = 2000, 500  # More uses make a word no more reliable.
_VOTE_SMOOTHING = 3  # A stem with few other forms has little to say.


def rescore(
    scores: sparse.coo_array,
    languages: Sequence[ClosedVocabularyText],
    contexts: Sequence[Contexts],
) -> sparse.coo_array:
    """New scores for the same pairs, [first language, second]."""
    if scores.nnz == 0:
        return scores
    counts = languages[0].counts, languages[1].counts
    plan = transport_plan(scores, *counts)
    topic_scores = _csls_of_pairs(_topic_vectors(plan, languages, contexts), scores)
    mixed = (1 - _TOPIC_SHARE) * scores.data + _TOPIC_SHARE * topic_scores
    plan = transport_plan(sparse.coo_array((mixed, scores.coords), scores.shape), *counts)
    mixed += _VOTE_WEIGHT * _stem_votes(plan, languages)
    return sparse.coo_array((mixed, scores.coords), scores.shape)


def _stems(forms: Sequence[str], length: int) -> Ints:
    return np.unique([anyascii(form)[:length] for form in forms], return_inverse=True)[1]


def _topic_vectors(
    plan: sparse.coo_array, languages: Sequence[ClosedVocabularyText], contexts: Sequence[Contexts]
) -> list[Floats]:
    """From the wide windows alone, with the first language's context words translated."""
    first, second = contexts
    common = plan.tocsr()[: first.passage.shape[1], : second.passage.shape[1]]
    certain = np.flatnonzero(common.max(axis=1).toarray() >= _MIN_CERTAINTY * common.sum(axis=1))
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
    """The forms of a stem have one topic, so each borrows from the others."""
    vectors = smooth(vectors, language, STEMS)
    weights = np.sqrt(np.minimum(language.counts, _MAX_POOLED_COUNT), dtype=np.float32)
    pooled = vectors.copy()
    for length in _POOLED_STEM_LENGTHS:
        stems = _stems(language.forms, length)
        words_by_stem = sparse.csr_array((weights, (stems, np.arange(language.size))))
        pooled += _POOLED_WEIGHT * unit(words_by_stem @ vectors)[stems]
    return normalise(pooled)


def _csls_of_pairs(vectors: Sequence[Floats], pairs: sparse.coo_array) -> Floats:
    """A word's neighbours are sought among its candidates only."""
    of_pairs = cosines(vectors[0], vectors[1], pairs.row, pairs.col)
    r_x = best_scores(pairs.row, of_pairs, _CSLS_NEIGHBOURS).mean(axis=1)
    r_z = best_scores(pairs.col, of_pairs, _CSLS_NEIGHBOURS).mean(axis=1)
    return 2 * of_pairs - r_x[pairs.row] - r_z[pairs.col]


def _stem_votes(plan: sparse.coo_array, languages: Sequence[ClosedVocabularyText]) -> Floats:
    """For each pair, how far the other forms of its words' stems translate each other."""
    first, second = languages
    rows, columns = plan.coords
    rarer_count = np.minimum(first.counts[rows], second.counts[columns])
    certainty = plan.data / np.sqrt(plan.sum(axis=1)[rows] * plan.sum(axis=0)[columns])
    votes = certainty * np.sqrt(np.minimum(rarer_count, _MAX_VOTING_COUNT))

    def total_by(labels: Ints) -> Floats:
        """For each pair, the votes of all pairs with its label."""
        _, groups = np.unique(labels, return_inverse=True)
        return np.bincount(groups, votes).astype(float)[groups]

    def share_of_other_forms(words: Ints, stems: Ints, partner_stems: Ints) -> Floats:
        partners = partner_stems.astype(np.int64) << 32
        for_partner = np.maximum(total_by(partners | stems) - total_by(partners | words), 0)
        return for_partner / (total_by(stems) - total_by(words) + _VOTE_SMOOTHING)

    row_stems = _stems(first.forms, _VOTING_STEM_LENGTH)[rows]
    column_stems = _stems(second.forms, _VOTING_STEM_LENGTH)[columns]
    forward = share_of_other_forms(rows, row_stems, column_stems)
    backward = share_of_other_forms(columns, column_stems, row_stems)
    return np.sqrt(forward) + np.sqrt(backward)
