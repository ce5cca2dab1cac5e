"""Chooses the sentences of a text whose translation would teach a model the most.

A word is worth teaching if the text uses it often and the model is likely to get it wrong. Each
sentence that has it lowers its worth, so the choice spreads over many words.
"""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from scipy import sparse

from data_prep.common.direction import Direction
from data_prep.vocabulary.pipeline import TextPipeline

_MIN_WORDS, _MAX_WORDS = 3, 30  # Longer sentences are aligned less surely, and tire a translator.
_DECAY = 0.4  # What is left of a word's worth after one more sentence has shown it.
_OVERHEAD = 2  # A sentence costs this many words beyond its own.
# Any word may be wrong. One is much likelier to be for each sign of doubt in the lexicons.
_BASE_DOUBT, _DOUBT_PER_SIGN = 0.05, 0.4
_LAST_RESORT = 1e-9  # a factor on the gain of a sentence that is too short or too long


def most_instructive(
    pipeline: TextPipeline, direction: Direction, sentences: Sequence[str], count: int
) -> list[int]:
    """Returns the indices of up to `count` of the distinct, normalised `sentences`, best first."""
    tokenize = pipeline.tokenizers[direction.source].tokenize
    number_of: dict[str, int] = defaultdict(lambda: len(number_of))
    words = [[number_of[t.lower()] for t in tokenize(line) if t.isalpha()] for line in sentences]
    lengths = np.array(list(map(len, words)), int)
    columns = np.array([word for sentence in words for word in sentence], int)
    cells = np.repeat(np.arange(len(words)), lengths), columns
    has_word = sparse.csr_array((np.ones(len(columns)), cells), (len(words), len(number_of))).sign()
    doubts = [_doubt(word, pipeline, direction) for word in number_of]
    worth = np.bincount(columns, minlength=len(doubts)) * np.array(doubts)
    has_good_length = (lengths >= _MIN_WORDS) & (lengths <= _MAX_WORDS)
    per_word = np.where(has_good_length, 1, _LAST_RESORT) / (lengths + _OVERHEAD)

    totals, by_word = has_word @ worth, has_word.T.tocsr()
    totals[lengths == 0] = -np.inf
    chosen = []
    for _ in range(min(count, int(np.count_nonzero(lengths)))):
        best = int(np.argmax(totals * per_word))
        chosen.append(best)
        totals[best] = -np.inf
        for word in set(words[best]):
            rows = by_word.indices[by_word.indptr[word] : by_word.indptr[word + 1]]
            totals[rows] -= (1 - _DECAY) * worth[word]
            worth[word] *= _DECAY
    return chosen


def _doubt(word: str, pipeline: TextPipeline, direction: Direction) -> float:
    """Returns roughly how likely the model is to translate a lower-case word wrongly."""
    forward, backward = (pipeline.lexicons[language] for language in direction)
    if forward.is_term(word):  # Corrections have settled it already.
        return 0.0
    translation = forward.translate(word)
    is_one_way = backward.translate(translation) != word
    is_unknown = not all(map(pipeline.orthographies[direction.target].knows, translation.split()))
    signs = is_one_way + is_unknown
    return _BASE_DOUBT + _DOUBT_PER_SIGN * signs + forward.doubt(word, translation)
