"""Gives a contraction, such as "n't", the candidate translations of its full form, such as "not".

A contraction's own contexts are too peculiar to find its translations. It is recognised by its
apostrophe alone, with no list of words.
"""

from collections.abc import Sequence

import numpy as np
import regex
from scipy import sparse

from data_prep.common.id_arrays import Floats
from data_prep.lexicon.contexts.text import ClosedVocabularyText

# Both are sought among this many of the commonest words. Looking further finds chance matches.
_CONTRACTION_RANKS = 1000
_FULL_FORM_RANKS = 150
_ELIDED = r"\p{L}{1,4}"  # The letters that an apostrophe may stand for.
_LETTER_PENALTY = 0.1  # It prefers short full forms, so that "'s" is "is" rather than "has".
_INHERITED_PENALTY = 0.05  # It gives the full form the first claim to its translations.
_ORIGINAL_PENALTY = 0.15  # The candidates from a contraction's own contexts are mostly wrong.


def expand_contractions(
    scores: sparse.coo_array, languages: Sequence[ClosedVocabularyText], vectors: Sequence[Floats]
) -> sparse.coo_array:
    """Returns the scores of candidate pairs, after contractions inherit from their full forms.

    `scores` is [first language, second], and `vectors` holds each language's word vectors.
    """
    scores = _revise_rows(scores, full_forms(languages[0].forms, vectors[0]))
    return _revise_rows(scores.T, full_forms(languages[1].forms, vectors[1])).T


def full_forms(forms: Sequence[str], vectors: Floats) -> dict[int, int]:
    """Returns the id of each contraction's full form, by the id of the contraction.

    A full form is a commoner word that has letters in place of the apostrophe. If several words
    match, the one with the nearest vector wins.
    """
    found = {}
    for contraction, form in enumerate(forms[:_CONTRACTION_RANKS]):
        if form.count("'") != 1 or form == "'":
            continue
        pattern = regex.compile(regex.escape(form).replace("'", _ELIDED))
        commoner = range(min(contraction, _FULL_FORM_RANKS))
        matches = [word for word in commoner if pattern.fullmatch(forms[word])]
        if matches:
            letters = np.array([len(forms[word]) for word in matches])
            scores = vectors[matches] @ vectors[contraction] - _LETTER_PENALTY * letters
            found[contraction] = matches[scores.argmax()]
    return found


def _revise_rows(scores: sparse.coo_array, full_form_of: dict[int, int]) -> sparse.coo_array:
    """Adds the candidates of each full form to its contraction's row, with penalties."""

    def dense_row(word: int) -> Floats:
        """Returns a word's row of scores, with −inf where it has no candidate."""
        row, in_row = np.full(scores.shape[1], -np.inf), scores.row == word
        row[scores.col[in_row]] = scores.data[in_row]
        return row

    kept = ~np.isin(scores.row, list(full_form_of))
    parts = [(scores.row[kept], scores.col[kept], scores.data[kept])]
    for contraction, full_form in full_form_of.items():
        original = dense_row(contraction) - _ORIGINAL_PENALTY
        revised = np.maximum(original, dense_row(full_form) - _INHERITED_PENALTY)
        columns = np.flatnonzero(np.isfinite(revised))
        parts.append((np.full_like(columns, contraction), columns, revised[columns]))
    rows, columns, values = map(np.concatenate, zip(*parts, strict=True))
    return sparse.coo_array((values, (rows, columns)), scores.shape)
