"""Compares spelling, even across scripts. Names, loan words and punctuation tend to look alike."""

from collections.abc import Sequence

import numpy as np
from anyascii import anyascii
from rapidfuzz.distance import Levenshtein
from rapidfuzz.process import cdist

from data_prep.common.cores import usable_cores
from data_prep.common.id_arrays import Floats
from data_prep.tokenization.tokens import GLUE

_MIN_LETTERS = 4  # Shorter words too often look alike by chance.


def _transliterated(word: str) -> str:
    """Returns a token in lower-case ASCII, or an empty string for a word too short to compare."""
    if len(word) < _MIN_LETTERS and any(letter.isalpha() for letter in word):
        return ""
    return anyascii(word.replace(GLUE, "+")).lower()


def spelling_similarity(first: Sequence[str], second: Sequence[str]) -> Floats:
    """Returns a [first, second] matrix that says how alike each two words are spelled, from 0 to 1.

    It is the Levenshtein similarity after transliteration, rescaled so that words which share half
    of their letters or less get 0.
    """
    rows, columns = ([_transliterated(word) for word in words] for words in (first, second))
    scorer = Levenshtein.normalized_similarity
    similarity = cdist(rows, columns, scorer=scorer, dtype=np.float32, workers=usable_cores())
    similarity[[not word for word in rows]] = 0
    return np.maximum(2 * similarity - 1, 0)
