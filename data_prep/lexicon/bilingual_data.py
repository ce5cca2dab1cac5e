"""Uses optional bilingual data (a dictionary, parallel sentences or an encoder) in induction."""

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

SEED_NAME = "the bilingual data"  # What messages call a seed dictionary from `seed_pairs`.

# The weights of known pairs, where a dictionary entry has the weight 1.
INFLECTED = 0.4  # For other forms of an entry's two words.
ENCODER_PAIR = 0.7  # For two words that are each other's nearest by the encoder.
# Higher values trust the known pairs more, and the texts less.
BONUS = 0.3  # Self-learning adds this, times the weight, to the cosine of a known pair.
_LEAD = 0.2  # In the final CSLS, an entry leads a word's other candidates by this much.

_MAX_ENCODED = 5000  # The encoder's pairs are sought among this many words. Rarer ones are noisy.
# Limits on the search for a word's other forms. Looser ones find more unrelated words.
_MIN_LETTERS = 4
_MAX_ENDING = 3
_MAX_FORMS = 12
# Languages count as swapped if at least this many tokens are on the wrong side, and this many
# times as many as on the right side. Lower limits would refuse good data of close languages.
_MIN_MISPLACED = 10
_MISPLACED_RATIO = 2


@dataclass(frozen=True)
class BilingualData:
    """The bilingual data of a run. Each pair is in the order of the run's languages."""

    words: list[tuple[str, str]] = field(default_factory=list)  # Word pairs, in lower case.
    sentences: list[TokenPair] = field(default_factory=list)  # Sentences, and dictionary phrases.
    vectors: Sequence[WordVectors] = ()  # The encoder's word vectors for each language, if any.

    def matrix(self, first: Sequence[str], second: Sequence[str]) -> sparse.csr_array:
        """Returns the weights of all known word pairs, as a sparse [first, second] matrix.

        `first` and `second` are each language's word forms, with the commonest first. The matrix
        holds the dictionary's `entries` and the pairs that the encoder finds.
        """
        return self.with_encoded(self.entries(first, second), first, second)

    def with_encoded(
        self, entries: sparse.csr_array, first: Sequence[str], second: Sequence[str]
    ) -> sparse.csr_array:
        """Returns the matrix `entries` plus the encoder's pairs, at the weight ENCODER_PAIR."""
        if not self.vectors:
            return entries
        x = self.vectors[0].lookup(first[:_MAX_ENCODED])
        z = self.vectors[1].lookup(second[:_MAX_ENCODED])
        rows, columns = mutual_pairs(csls(x @ z.T))
        weights = ENCODER_PAIR * (x[rows].any(axis=1) & z[columns].any(axis=1))
        return entries.maximum(sparse.csr_array((weights, (rows, columns)), entries.shape))

    def entries(self, first: Sequence[str], second: Sequence[str]) -> sparse.csr_array:
        """Returns the dictionary as a sparse matrix over the word forms `first` and `second`.

        An entry has the weight 1, and a pair of other forms of its words has the weight INFLECTED.
        """
        shape = len(first), len(second)
        if not self.words:
            return sparse.csr_array(shape)
        rows, columns = zip(*self.words, strict=True)
        exact_rows, related_rows = _forms_of(rows, first)
        exact_columns, related_columns = _forms_of(columns, second)
        exact = (exact_rows.T @ exact_columns).sign()
        related = (related_rows.T @ related_columns).tocoo()
        # If both forms have entries of their own, the dictionary is trusted to be complete.
        row_is_unlisted, column_is_unlisted = exact.sum(axis=1) == 0, exact.sum(axis=0) == 0
        kept = row_is_unlisted[related.row] | column_is_unlisted[related.col]
        positions = related.row[kept], related.col[kept]
        inflected = sparse.csr_array((np.full(kept.sum(), INFLECTED), positions), shape)
        return sparse.csr_array(exact + inflected)

    def translations(self, direction: Direction) -> dict[str, list[str]]:
        """Returns the dictionary's translations of each source word of `direction`."""
        found = defaultdict(list)
        for pair in self.words:
            found[pair[direction.source]].append(pair[direction.target])
        return found

    def corrected(self, lexicon: Lexicon, known: Container[str], direction: Direction) -> Lexicon:
        """Returns `lexicon` with the dictionary's translations for the words that are not `known`.

        The model never sees such a word, so only the lexicon can translate it. An induced
        translation stays if the dictionary lists it too.
        """
        corrections = {
            word: translations[0]
            for word, translations in self.translations(direction).items()
            if word not in known and lexicon.words.get(word) not in translations
        }
        return dataclasses.replace(lexicon, words=lexicon.words | corrections)


NO_BILINGUAL_DATA = BilingualData()


def seed_pairs(known_pairs: sparse.csr_array | Floats) -> Dictionary:
    """Returns a seed dictionary from the weights of `BilingualData.matrix`, which may be empty.

    It holds the dictionary's own entries or, if there are none, the encoder's pairs.
    """
    stored = sparse.coo_array(known_pairs)
    is_seed = stored.data >= 1
    if not is_seed.any():
        is_seed = np.isclose(stored.data, ENCODER_PAIR)
    return Dictionary(stored.row[is_seed], stored.col[is_seed])


def between_stems(known_pairs: sparse.csr_array, first: Stems, second: Stems) -> Floats:
    """Turns [words, words] weights into dense [stems, stems] weights, by taking the highest."""
    pairs = known_pairs.tocoo()
    weights = np.zeros((len(first.names) + 1, len(second.names) + 1), np.float32)
    np.maximum.at(weights, (first.of_word[pairs.row], second.of_word[pairs.col]), pairs.data)
    return weights[:-1, :-1]


def favour_entries(
    scores: sparse.coo_array, entries: sparse.csr_array, counts: Sequence[Ints]
) -> sparse.coo_array:
    """Returns the `scores` of candidate pairs, with the dictionary's entries raised.

    All entries of a word rise by the same amount, until the best of them leads the word's other
    candidates. This is done for the rarer word of each entry, because the commoner word may have
    further translations. `entries` holds weights as in `BilingualData.matrix`, and `counts` holds
    each language's word counts.
    """
    if entries.nnz == 0:
        return scores
    weights = entries[scores.coords]
    is_entry = weights > 0
    gaps, frequencies = [], []  # For each language, an array with an item for each pair.
    for words, size, word_counts in zip(scores.coords, scores.shape, counts, strict=True):
        best, best_entry = np.full((2, size), scores.data.min())
        np.maximum.at(best, words, scores.data)
        np.maximum.at(best_entry, words[is_entry], scores.data[is_entry])
        gaps.append((best - best_entry)[words])
        frequencies.append((word_counts / word_counts.sum())[words])
    gains = np.where(frequencies[0] < frequencies[1], gaps[0], gaps[1]) + _LEAD
    return sparse.coo_array((scores.data + weights * gains, scores.coords), scores.shape)


def favour_dense(scores: Floats, entries: sparse.csr_array, counts: Sequence[Ints]) -> Floats:
    """Applies `favour_entries` to a dense matrix of scores, and returns a dense matrix.

    Only the entries and each word's best candidate affect the result, so only those are passed on.
    """
    if entries.nnz == 0:
        return scores
    matters = entries.toarray() > 0
    matters[np.arange(len(scores)), scores.argmax(axis=1)] = True
    matters[scores.argmax(axis=0), np.arange(scores.shape[1])] = True
    stored = sparse.coo_array((scores[matters], np.nonzero(matters)), scores.shape)
    favoured = scores.copy()
    favoured[matters] = favour_entries(stored, entries, counts).data
    return favoured


def check_language_order(
    pairs: Iterable[Sequence[Sequence[str]]], words: Sequence[Container[str]], remedy: str
) -> None:
    """Raises a UserError if the two sides of `pairs` seem to be in each other's language.

    Each pair holds the tokens of its two sides, and `words` holds each language's common words.
    `remedy` ends the message: it names the input and says how to fix it.
    """
    right = wrong = 0
    for pair in pairs:
        for side, tokens in enumerate(pair):
            for token in tokens:
                is_own, is_other = token.lower() in words[side], token.lower() in words[1 - side]
                right += is_own and not is_other
                wrong += is_other and not is_own
    if wrong >= _MIN_MISPLACED and wrong > _MISPLACED_RATIO * right:
        raise UserError(f"the two languages seem to be swapped in {remedy}")


def _forms_of(
    words: Sequence[str], forms: Sequence[str]
) -> tuple[sparse.csr_array, sparse.csr_array]:
    """Finds dictionary `words` among a text's `forms`, and returns two [words, forms] matrices.

    The first marks each word itself. The second also marks its likely inflections: the commonest
    forms that begin with its stem and are not much longer.
    """
    ordered = sorted((form.lower(), number) for number, form in enumerate(forms))
    exact_pairs, related_pairs = [], []
    for row, word in enumerate(words):
        stem = word[:-1] if len(word) > _MIN_LETTERS else word
        # The first character sorts after every ending. The second admits no ending at all.
        limit = stem + ("\U0010ffff" if len(word) >= _MIN_LETTERS else " ")
        start, end = bisect.bisect_left(ordered, (stem,)), bisect.bisect_left(ordered, (limit,))
        alike = ordered[start:end]
        exact = [number for form, number in alike if form == word]
        related = sorted(number for form, number in alike if len(form) <= len(word) + _MAX_ENDING)
        exact_pairs += [(row, number) for number in exact]
        related_pairs += [(row, number) for number in {*exact, *related[:_MAX_FORMS]}]

    def as_matrix(pairs: list[tuple[int, int]]) -> sparse.csr_array:
        positions = np.array(pairs, int).reshape(-1, 2).T
        return sparse.csr_array((np.ones(len(pairs)), positions), (len(words), len(forms)))

    return as_matrix(exact_pairs), as_matrix(related_pairs)
