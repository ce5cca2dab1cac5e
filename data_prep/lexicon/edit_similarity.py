"""Spelling similarity across scripts: names, loan words and punctuation look alike."""

from collections.abc import Sequence

import numpy as np
from anyascii import anyascii
from rapidfuzz.distance import Levenshtein
from rapidfuzz.process import cdist

from data_prep.common.id_arrays import Floats
from data_prep.tokenization.tokens import GLUE


def _transliterated(word: str) -> str:
    """Empty for short words, which look alike by chance."""
    if len(word) < 4 and any(letter.isalpha() for letter in word):
        return ""
    return anyascii(word.replace(GLUE, "+")).lower()


def spelling_similarity(first: Sequence[str], second: Sequence[str]) -> Floats:
    """Levenshtein similarity after transliteration, rescaled so that 0.5 gives 0 and 1 gives 1."""
    rows, columns = ([_transliterated(word) for word in words] for words in (first, second))
    scorer = Levenshtein.normalized_similarity
    similarity = cdist(rows, columns, scorer=scorer, dtype=np.float32, workers=-1)
    similarity[[not word for word in rows]] = 0
    return np.maximum(2 * similarity - 1, 0)
