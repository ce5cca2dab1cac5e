"""Each word's likely translations, by its vector and its spelling."""

from collections.abc import Sequence

import numpy as np
import regex
from scipy import sparse

from data_prep.common.compiled import compiled, cosines
from data_prep.common.id_arrays import Floats, Ints
from data_prep.common.messages import progress
from data_prep.lexicon.contexts.text import SPECIAL_FORMS, ClosedVocabularyText
from data_prep.lexicon.edit_similarity import spelling_similarity
from data_prep.lexicon.similarity import Shortlists

_CANDIDATES = 30  # of each word
_CSLS_NEIGHBOURS = 10
_BLOCK = 1000  # words that are compared with the other language at a time
# Common words have evidence enough, and spelling would only pair "blanc" with "black".
_SPELLING_WEIGHT, _RARE_COUNT, _SPELLING_DECAY = 0.3, 100, 0.3


def candidate_pairs(
    languages: Sequence[ClosedVocabularyText], vectors: Sequence[Floats], entries: sparse.csr_array
) -> sparse.coo_array:
    """[first language, second]: the CSLS of near words, and of the `entries` of `Given.matrix`."""
    of_rows, of_columns = _nearest_words(languages, vectors)
    given_rows, given_columns = entries.nonzero()
    of_given = cosines(vectors[0], vectors[1], given_rows, given_columns)
    rows = np.concatenate([_owners(of_rows), of_columns.candidates.ravel(), given_rows])
    columns = np.concatenate([of_rows.candidates.ravel(), _owners(of_columns), given_columns])
    similarities = np.concatenate([of_rows.scores.ravel(), of_columns.scores.ravel(), of_given])
    scores = 2 * similarities - _hubness(of_rows)[rows] - _hubness(of_columns)[columns]

    shape = languages[0].size, languages[1].size
    _, kept = np.unique(np.ravel_multi_index((rows, columns), shape), return_index=True)
    kept = kept[np.minimum(rows[kept], columns[kept]) >= len(SPECIAL_FORMS)]
    return sparse.coo_array((scores[kept], (rows[kept], columns[kept])), shape)


def _owners(lists: Shortlists) -> Ints:
    """The word that each of the flattened candidates is for."""
    words, size = lists.candidates.shape
    return np.repeat(np.arange(words), size)


def _hubness(lists: Shortlists) -> Floats:
    return np.sort(lists.scores)[:, -_CSLS_NEIGHBOURS:].mean(axis=1)


def _spelling_weights(counts: Ints) -> Floats:
    rarity = _RARE_COUNT / np.maximum(counts, _RARE_COUNT)
    return (_SPELLING_WEIGHT * rarity**_SPELLING_DECAY).astype(np.float32)


def _nearest_words(
    languages: Sequence[ClosedVocabularyText], vectors: Sequence[Floats]
) -> list[Shortlists]:
    """By language, in no order. Several times faster than `similarity.shortlists`."""
    first, second = languages
    size = min(_CANDIDATES, first.size, second.size)
    lists = [
        Shortlists(np.zeros((words, size), np.int64), np.full((words, size), -np.inf, np.float32))
        for words in (first.size, second.size)
    ]
    row_weights, column_weights = _spelling_weights(first.counts), _spelling_weights(second.counts)
    for start in progress(range(0, first.size, _BLOCK), "Comparing words", "blocks"):
        block = slice(start, start + _BLOCK)
        similarities = spelling_similarity(first.forms[block], second.forms)
        similarities *= np.minimum.outer(row_weights[block], column_weights)
        similarities += vectors[0][block] @ vectors[1].T
        _keep_best(similarities, start, *lists)
    return lists


@compiled
def _keep_best(block: Floats, first_row: int, of_rows: Shortlists, of_columns: Shortlists) -> None:
    column_floors = np.array([scores.min() for scores in of_columns.scores])
    for row, scores in enumerate(block, first_row):
        row_floor = -np.inf
        for column, score in enumerate(scores):
            if score > row_floor:
                row_floor = _replace_worst(of_rows, row, column, score)
            if score > column_floors[column]:
                column_floors[column] = _replace_worst(of_columns, column, row, score)


@compiled
def _replace_worst(lists: Shortlists, word: int, candidate: int, score: float) -> float:
    """Returns the score to beat from now on."""
    worst = lists.scores[word].argmin()
    lists.candidates[word, worst], lists.scores[word, worst] = candidate, score
    return lists.scores[word].min()


_CONTRACTION_RANKS, _FULL_FORM_RANKS = 1000, 150  # Both are among the commonest words.
_ELIDED = r"\p{L}{1,4}"  # what an apostrophe stands for
_LETTER_PENALTY = 0.1  # against the cosine, so that "'s" is "is" rather than "has"
_INHERITED_PENALTY = 0.05  # The full form has the first claim to its translations.
_ORIGINAL_PENALTY = 0.15  # What a contraction's own contexts suggest is mostly wrong.


def share_candidates(
    scores: sparse.coo_array, languages: Sequence[ClosedVocabularyText], vectors: Sequence[Floats]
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
