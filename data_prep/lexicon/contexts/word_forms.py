"""Compares the two words of each candidate pair by their spelling, stems and endings."""

from collections.abc import Sequence

import numpy as np
from rapidfuzz.distance import Levenshtein
from rapidfuzz.process import cpdist
from scipy import sparse

from data_prep.common.id_arrays import Floats, Ints
from data_prep.lexicon.contexts.text import ClosedVocabularyText
from data_prep.lexicon.paradigms import EndingModel

_VOTING_STEM_LENGTH = 4
_MAX_VOTING_COUNT = 500  # Beyond it, a word is no more reliable, and drowns out the other forms.
_VOTE_SMOOTHING = 3  # It weakens the vote of a stem that has few other forms.
_MIN_LETTERS = 3  # Shorter words too often look alike by chance.
# Endings are learned from the pairs that are this certain, without the commonest words, which are
# seldom inflected regularly.
_MIN_ENDING_CERTAINTY, _FUNCTION_WORDS = 0.3, 100


def shared_spelling(pairs: sparse.coo_array, languages: Sequence[ClosedVocabularyText]) -> Floats:
    """Returns the Levenshtein similarity of each pair's two words in ASCII, from 0 to 1."""
    first, second = (
        np.array(language.plain_forms, object)[words]
        for language, words in zip(languages, pairs.coords, strict=True)
    )
    similarity = cpdist(first, second, scorer=Levenshtein.normalized_similarity)
    shorter = np.minimum(languages[0].lengths[pairs.row], languages[1].lengths[pairs.col])
    return similarity * (shorter >= _MIN_LETTERS)


def length_difference(pairs: sparse.coo_array, languages: Sequence[ClosedVocabularyText]) -> Floats:
    """Returns how far the log lengths of each pair's words differ, relative to their languages."""
    first, second = (np.log((x.lengths + 2) / (x.lengths.mean() + 2)) for x in languages)
    return np.abs(first[pairs.row] - second[pairs.col])


def ending_information(plan: sparse.coo_array, languages: Sequence[ClosedVocabularyText]) -> Floats:
    """Returns, for each pair in `plan`, how often its two endings go together in the sure pairs."""
    first, second = (language.forms for language in languages)
    is_sure = _certainty(plan) > _MIN_ENDING_CERTAINTY
    is_sure &= np.minimum(plan.row, plan.col) > _FUNCTION_WORDS
    model = EndingModel(
        [first[word] for word in plan.row[is_sure]], [second[word] for word in plan.col[is_sure]]
    )
    return model.information[model.rows(first)[plan.row], model.columns(second)[plan.col]]


def stem_votes(plan: sparse.coo_array, languages: Sequence[ClosedVocabularyText]) -> Floats:
    """Returns, for each pair in `plan`, how far other forms of its two words translate each other.

    For example, "Hauses" and "houses" gain from the pair "Haus" and "house".
    """
    first, second = languages
    rows, columns = plan.coords
    rarer_count = np.minimum(first.counts[rows], second.counts[columns])
    votes = _certainty(plan) * np.sqrt(np.minimum(rarer_count, _MAX_VOTING_COUNT))

    def total_by(labels: Ints) -> Floats:
        """Returns, for each pair, the summed votes of all pairs that have the same label."""
        _, groups = np.unique(labels, return_inverse=True)
        return np.bincount(groups, votes).astype(float)[groups]

    def share_of_other_forms(words: Ints, stems: Ints, partner_stems: Ints) -> Floats:
        """Returns the share of the votes of a word's other forms that go to its partner's stem."""
        partners = partner_stems.astype(np.int64) << 32  # `partners | x` labels the pair of both.
        for_partner = np.maximum(total_by(partners | stems) - total_by(partners | words), 0)
        others = np.bincount(stems, votes)[stems] - np.bincount(words, votes)[words]
        return for_partner / (others + _VOTE_SMOOTHING)

    row_stems = first.stems(_VOTING_STEM_LENGTH)[rows]
    column_stems = second.stems(_VOTING_STEM_LENGTH)[columns]
    forward = share_of_other_forms(rows, row_stems, column_stems)
    backward = share_of_other_forms(columns, column_stems, row_stems)
    return np.sqrt(forward) + np.sqrt(backward)


def _certainty(plan: sparse.coo_array) -> Floats:
    """Returns, for each pair, the geometric mean of its share of either word's translations."""
    return plan.data / np.sqrt(plan.sum(axis=1)[plan.row] * plan.sum(axis=0)[plan.col])
