"""Pulls the vectors of rare words towards those of words that share their character n-grams."""

from collections.abc import Callable, Sequence

import numpy as np
from scipy import sparse

from data_prep.common.id_arrays import Floats
from data_prep.lexicon.contexts.text import ClosedVocabularyText
from data_prep.lexicon.similarity import normalise

# The lengths of n-grams, counting the < and > that mark a word's ends. Shorter ones link more
# words, including unrelated ones.
_MIN_PREFIX = 4
_MIN_SUFFIX = 2
_MAX_AFFIX = 9
_INFIX = 5
_ITERATIONS = 10  # More steps of conjugate gradients are more exact, and slower.
# The assumptions of `smooth`. Variances are relative to that of one n-gram's contribution.
_WORD_VARIANCE = 3  # That of the part of a word's meaning that n-grams do not give.
_NOISE_VARIANCE = 1500  # That of a vector made from one occurrence. It falls with the count.


def smooth(vectors: Floats, language: ClosedVocabularyText) -> Floats:
    """Returns [words, dimensions] vectors with the noise of rare words reduced.

    Each observed vector is modelled as the sum of its word's n-gram vectors, a part of its own, and
    noise that falls with the word's count. The result is the posterior mean without the noise, so a
    common word hardly moves, and a rare one moves towards its relatives.
    """
    ngrams = _ngram_matrix(language.plain_forms)
    words_by_ngram = ngrams.T.tocsr()
    noise = (_NOISE_VARIANCE / np.maximum(language.counts, 1)).astype(np.float32)[:, None]
    unshared = noise + _WORD_VARIANCE

    def times_covariance(matrix: Floats) -> Floats:
        return ngrams @ (words_by_ngram @ matrix) + unshared * matrix

    diagonal = ngrams.sum(axis=1)[:, None] + unshared
    return normalise(vectors - noise * _conjugate_gradients(times_covariance, diagonal, vectors))


def _character_ngrams(form: str) -> list[str]:
    """Returns a word's prefixes, its inner n-grams and its suffixes."""
    word = f"<{form}>"
    longest = min(len(word) - 1, _MAX_AFFIX)
    ngrams = {word[:n] for n in range(_MIN_PREFIX, longest + 1)}
    ngrams |= {word[start : start + _INFIX] for start in range(1, len(word) - _INFIX)}
    ngrams |= {word[-n:] for n in range(_MIN_SUFFIX, longest + 1)}
    return sorted(ngrams)


def _ngram_matrix(forms: Sequence[str]) -> sparse.csr_array:
    """Returns a [words, n-grams] matrix of ones, for the n-grams that several words share."""
    numbers: dict[str, int] = {}
    words, ngrams = [], []
    for word, form in enumerate(forms):
        for ngram in _character_ngrams(form):
            words.append(word)
            ngrams.append(numbers.setdefault(ngram, len(numbers)))
    ones = np.ones(len(words), np.float32)
    matrix = sparse.csr_array((ones, (words, ngrams)), (len(forms), len(numbers)))
    return matrix[:, np.flatnonzero(matrix.sum(axis=0) > 1)]


def _conjugate_gradients(
    times_a: Callable[[Floats], Floats], diagonal: Floats, b: Floats
) -> Floats:
    """Solves A·x = b for each column of `b`, where `times_a` multiplies a matrix by A.

    The `diagonal` of A serves as the preconditioner.
    """

    def dot(first: Floats, second: Floats) -> Floats:
        """Returns each column's dot product, kept above zero so that it can be divided by."""
        return np.einsum("ij,ij->j", first, second) + 1e-20

    x, residual = np.zeros_like(b), b.copy()
    direction = residual / diagonal
    error = dot(residual, direction)
    for _ in range(_ITERATIONS):
        image = times_a(direction)
        step = error / dot(direction, image)
        x += step * direction
        residual -= step * image
        preconditioned = residual / diagonal
        previous_error, error = error, dot(residual, preconditioned)
        direction = preconditioned + error / previous_error * direction
    return x
