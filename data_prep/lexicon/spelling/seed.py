"""Finds the first word pairs by plain edit distance, and measures how close two languages are."""

from collections.abc import Sequence
from itertools import islice

import numpy as np
from anyascii import anyascii
from rapidfuzz.distance import Levenshtein
from rapidfuzz.process import cdist

from data_prep.common.id_arrays import Floats, Ints
from data_prep.lexicon.similarity import mutual_pairs
from data_prep.lexicon.spelling.text import Text, is_word

CLOSE = 0.25  # Languages whose `closeness` is at least this are close.
_SEED_WORDS = 5000  # More words give more pairs, at a square cost.
_FREQUENCY_PENALTY = 0.05  # It is taken from the similarity for each unit of log frequency ratio.
_MIN_SEED_SCORE = 0.55  # A lower score admits more distant cognates, and more chance matches.
_CLOSENESS_WORDS = 200  # Rarer words are often loans, which distant languages share too.
_MIN_CLOSENESS_SCORE = 0.65
_MIN_CLOSENESS_LETTERS = 4  # Shorter words match by chance in any two languages.


def seed_pairs(first: Text, second: Text) -> Ints:
    """Returns the ids of common words that are each other's nearest spelling, as [pairs, 2]."""
    words = [_commonest_words(text, _SEED_WORDS, 1) for text in (first, second)]
    return _mutual_matches((first, second), words)[0]


def closeness(first: Text, second: Text) -> float:
    """Returns the share of common words that have a near spelling in the other text, from 0 to 1.

    A match must be mutual and of similar frequency. Scripts and diacritics are ignored. A text of
    very few words gets a low value, since no spelling changes could be learned from it.
    """
    texts = first, second
    words = [_commonest_words(text, _CLOSENESS_WORDS, _MIN_CLOSENESS_LETTERS) for text in texts]
    _, scores = _mutual_matches(texts, words)
    return int((scores >= _MIN_CLOSENESS_SCORE).sum()) / _CLOSENESS_WORDS


def _commonest_words(text: Text, count: int, min_letters: int) -> Ints:
    numbered = enumerate(text.forms)
    words = (word for word, form in numbered if len(form) >= min_letters and is_word(form))
    return np.fromiter(islice(words, count), np.int64)


def _mutual_matches(texts: Sequence[Text], words: Sequence[Ints]) -> tuple[Ints, Floats]:
    """Returns the [pairs, 2] ids among `words` that match each other best, and their scores."""
    if not (len(words[0]) and len(words[1])):
        return np.zeros((0, 2), np.int64), np.zeros(0)
    plain, logs = [], []
    for text, ids in zip(texts, words, strict=True):
        plain.append([anyascii(text.forms[word]).lower() for word in ids])
        logs.append(np.log(text.counts[ids] / text.counts.sum()).astype(np.float32))
    scores = cdist(*plain, scorer=Levenshtein.normalized_similarity, dtype=np.float32)
    scores -= _FREQUENCY_PENALTY * np.abs(logs[0][:, None] - logs[1])
    rows, columns = mutual_pairs(scores)
    best = scores[rows, columns]
    is_kept = best >= _MIN_SEED_SCORE
    return np.stack([words[0][rows], words[1][columns]], axis=1)[is_kept], best[is_kept]
