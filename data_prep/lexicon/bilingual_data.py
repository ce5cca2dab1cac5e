"""What a user's dictionary, parallel sentences and encoder say about pairs of words."""

import bisect
import dataclasses
from collections import defaultdict
from collections.abc import Container, Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np
from scipy import sparse

from data_prep.common.direction import Direction
from data_prep.common.errors import UserError
from data_prep.common.id_arrays import Floats, Ints
from data_prep.lexicon.encoder_vectors import WordVectors
from data_prep.lexicon.similarity import Dictionary, csls, mutual_pairs
from data_prep.lexicon.words import Stems
from data_prep.vocabulary.lexicon import Lexicon

TokenPair = tuple[list[str], list[str]]

BONUS = 0.3  # to the cosine of an entry's two words, in self-learning
_LEAD = 0.2  # in CSLS, of an entry over a word's other candidates in the end
INFLECTED = 0.4  # the weight of a pair of other forms of an entry's words, against the entry's 1
ENCODED = 0.7  # the same for two words that are each other's nearest by the encoder
_MAX_ENCODED = 5000  # of each language's commonest words, among which those are sought
_MIN_LETTERS, _MAX_ENDING, _MAX_FORMS = 4, 3, 12  # of a word whose other forms are sought
_MIN_TO_JUDGE, _MAX_REVERSED = 10, 2  # entries, and their ratio, to tell swapped columns


@dataclass(frozen=True)
class BilingualData:
    """Each pair is in the order of the run's languages."""

    words: list[tuple[str, str]] = field(default_factory=list)  # in lower case
    sentences: list[TokenPair] = field(default_factory=list)  # and the dictionary's phrases
    vectors: Sequence[WordVectors] = ()  # the encoder's, of each language

    def matrix(self, first: Sequence[str], second: Sequence[str]) -> sparse.csr_array:
        """As `entries`, and ENCODED for the encoder's pairs."""
        return self.with_encoded(self.entries(first, second), first, second)

    def with_encoded(
        self, entries: sparse.csr_array, first: Sequence[str], second: Sequence[str]
    ) -> sparse.csr_array:
        """`matrix`, for a caller that has the `entries` already."""
        if not self.vectors:
            return entries
        x, z = self.vectors[0].of(first[:_MAX_ENCODED]), self.vectors[1].of(second[:_MAX_ENCODED])
        rows, columns = mutual_pairs(csls(x @ z.T))
        weights = ENCODED * (x[rows].any(axis=1) & z[columns].any(axis=1))
        return entries.maximum(sparse.csr_array((weights, (rows, columns)), entries.shape))

    def entries(self, first: Sequence[str], second: Sequence[str]) -> sparse.csr_array:
        """[first, second], of forms with the commonest first: 1 for an entry, or INFLECTED."""
        shape = len(first), len(second)
        if not self.words:
            return sparse.csr_array(shape)
        rows, columns = zip(*self.words, strict=True)
        exact_rows, related_rows = _forms_of(rows, first)
        exact_columns, related_columns = _forms_of(columns, second)
        exact = (exact_rows.T @ exact_columns).sign()
        related = (related_rows.T @ related_columns).tocoo()
        # Between two forms that both have entries of their own, the dictionary is believed.
        is_open = (exact.sum(axis=1) == 0)[related.row] | (exact.sum(axis=0) == 0)[related.col]
        cells = related.row[is_open], related.col[is_open]
        return sparse.csr_array(
            exact + sparse.csr_array((is_open[is_open] * INFLECTED, cells), shape)
        )

    def translations(self, direction: Direction) -> dict[str, list[str]]:
        found = defaultdict(list)
        for pair in self.words:
            found[pair[direction.source]].append(pair[direction.target])
        return found

    def corrected(self, lexicon: Lexicon, known: Container[str], direction: Direction) -> Lexicon:
        """With a given translation for each word that is not `known` to the model."""
        corrections = {
            word: translations[0]
            for word, translations in self.translations(direction).items()
            if word not in known and lexicon.words.get(word) not in translations
        }
        return dataclasses.replace(lexicon, words=lexicon.words | corrections)


NO_BILINGUAL_DATA = BilingualData()


def seed_pairs(given: sparse.csr_array | Floats) -> Dictionary:
    """Of `BilingualData.matrix`: the entries themselves, or failing those the encoder's pairs."""
    cells = sparse.coo_array(given)
    is_seed = cells.data >= 1
    if not is_seed.any():
        is_seed = np.isclose(cells.data, ENCODED)
    return Dictionary(cells.row[is_seed], cells.col[is_seed])


def between_stems(given: sparse.csr_array, first: Stems, second: Stems) -> Floats:
    """[stems, stems]: the highest weight in `BilingualData.matrix` of any of their words."""
    pairs = given.tocoo()
    weights = np.zeros((len(first.names) + 1, len(second.names) + 1), np.float32)
    np.maximum.at(weights, (first.of_word[pairs.row], second.of_word[pairs.col]), pairs.data)
    return weights[:-1, :-1]


def favour_entries(
    scores: sparse.coo_array, entries: sparse.csr_array, counts: Sequence[Ints]
) -> sparse.coo_array:
    """The entries of a word move up together, until the best of them leads its candidates.

    That holds for the rarer word of each entry, since the commoner may have further translations.
    `entries` are weights as in `BilingualData.matrix`, and `counts` those of each language's words.
    """
    if entries.nnz == 0:
        return scores
    weights, gaps = entries[scores.coords], []
    for words, size in zip(scores.coords, scores.shape, strict=True):
        best, best_entry = np.full((2, size), scores.data.min())
        np.maximum.at(best, words, scores.data)
        np.maximum.at(best_entry, words[weights > 0], scores.data[weights > 0])
        gaps.append((best - best_entry)[words])
    first, second = ((n / n.sum())[words] for n, words in zip(counts, scores.coords, strict=True))
    gains = np.where(first < second, *gaps) + _LEAD
    return sparse.coo_array((scores.data + weights * gains, scores.coords), scores.shape)


def favour_dense(scores: Floats, entries: sparse.csr_array, counts: Sequence[Ints]) -> Floats:
    """As `favour_entries`. Only the entries and each word's best candidate matter to it."""
    if entries.nnz == 0:
        return scores
    matters = entries.toarray() > 0
    matters[np.arange(len(scores)), scores.argmax(axis=1)] = True
    matters[scores.argmax(axis=0), np.arange(scores.shape[1])] = True
    cells = sparse.coo_array((scores[matters], np.nonzero(matters)), scores.shape)
    favoured = scores.copy()
    favoured[matters] = favour_entries(cells, entries, counts).data
    return favoured


def require_right_way_round(
    pairs: Iterable[Sequence[Sequence[str]]], words: Sequence[Container[str]], remedy: str
) -> None:
    """`pairs` have the tokens of each side, and `words` each language's common ones."""
    right = wrong = 0
    for pair in pairs:
        for side, tokens in enumerate(pair):
            for token in tokens:
                is_own, is_other = token.lower() in words[side], token.lower() in words[1 - side]
                right, wrong = right + (is_own > is_other), wrong + (is_other > is_own)
    if wrong >= _MIN_TO_JUDGE and wrong > _MAX_REVERSED * right:
        raise UserError(f"the two languages seem swapped in {remedy}")


def _forms_of(words: Sequence[str], forms: Sequence[str]) -> list[sparse.csr_array]:
    """[words, forms], twice: each word itself, and with it the forms that may share its stem."""
    ordered = sorted((form.lower(), number) for number, form in enumerate(forms))
    cells: list[list[tuple[int, int]]] = [[], []]
    for row, word in enumerate(words):
        stem = word[:-1] if len(word) > _MIN_LETTERS else word
        start = bisect.bisect_left(ordered, (stem,))
        end = bisect.bisect_left(
            ordered, (stem + ("\U0010ffff" if len(word) >= _MIN_LETTERS else " "),)
        )
        alike = ordered[start:end]
        exact = [number for form, number in alike if form == word]
        related = sorted(number for form, number in alike if len(form) <= len(word) + _MAX_ENDING)
        cells[0] += [(row, number) for number in exact]
        cells[1] += [(row, number) for number in {*exact, *related[:_MAX_FORMS]}]
    shape = len(words), len(forms)
    return [
        sparse.csr_array((np.ones(len(found)), np.array(found, int).reshape(-1, 2).T), shape)
        for found in cells
    ]
