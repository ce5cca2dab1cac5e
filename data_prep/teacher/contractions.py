"""A contraction such as "n't" takes its full form's translations, which its contexts would hide."""

from collections.abc import Sequence

import numpy as np
import regex
from scipy import sparse

from data_prep.store import Floats
from data_prep.teacher.language import Language

_CONTRACTION_RANKS, _FULL_FORM_RANKS = 1000, 150  # Both are among the commonest words.
_ELIDED = r"\p{L}{1,4}"  # what an apostrophe stands for
_LETTER_PENALTY = 0.1  # against the cosine, so that "'s" is "is" rather than "has"
_INHERITED_PENALTY = 0.05  # The full form has the first claim to its translations.
_ORIGINAL_PENALTY = 0.15  # What a contraction's own contexts suggest is mostly wrong.


def share_candidates(
    scores: sparse.coo_array, languages: Sequence[Language], vectors: Sequence[Floats]
) -> sparse.coo_array:
    """The scores of candidate pairs, [first language, second], with contractions' revised."""
    scores = _revise_rows(scores, full_forms(languages[0].forms, vectors[0]))
    return _revise_rows(scores.T, full_forms(languages[1].forms, vectors[1])).T


def full_forms(forms: Sequence[str], vectors: Floats) -> dict[int, int]:
    """For each contraction, the nearest commoner word with letters in place of its apostrophe."""
    found = {}
    for contraction, form in enumerate(forms[:_CONTRACTION_RANKS]):
        if form.count("'") != 1 or form == "'":
            continue
        pattern = regex.compile(regex.escape(form).replace("'", _ELIDED))
        commoner = range(min(contraction, _FULL_FORM_RANKS))
        fits = [word for word in commoner if pattern.fullmatch(forms[word])]
        if fits:
            letters = np.array([len(forms[word]) for word in fits])
            scores = vectors[fits] @ vectors[contraction] - _LETTER_PENALTY * letters
            found[contraction] = fits[scores.argmax()]
    return found


def _revise_rows(scores: sparse.coo_array, full_form_of: dict[int, int]) -> sparse.coo_array:
    def dense_row(word: int) -> Floats:
        row, entries = np.full(scores.shape[1], -np.inf), scores.row == word
        row[scores.col[entries]] = scores.data[entries]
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
