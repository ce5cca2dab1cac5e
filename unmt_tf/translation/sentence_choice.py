"""Chooses the sentences of a text whose translation would teach a model the most.

A word is worth teaching if the text uses it often and the model is likely to get it wrong. Each
sentence that has it lowers its worth, so the choice spreads over many words.
"""

import heapq
from collections import Counter
from collections.abc import Sequence

from data_prep.common.direction import Direction
from data_prep.vocabulary.pipeline import TextPipeline

_MIN_WORDS, _MAX_WORDS = 3, 30  # Longer sentences are aligned less surely, and tire a translator.
_DECAY = 0.4  # What is left of a word's worth after one more sentence has shown it.
_RARE_RANK = 20_000  # A word of this rank or more is as likely to be wrong as an unknown one.
_OVERHEAD = 2  # A sentence costs this many words beyond its own.


def most_instructive(
    pipeline: TextPipeline, direction: Direction, sentences: Sequence[str], count: int
) -> list[int]:
    """Returns the indices of up to `count` of the distinct, normalised `sentences`, best first."""
    tokenize = pipeline.tokenizers[direction.source].tokenize
    words = [[token.lower() for token in tokenize(line) if token.isalpha()] for line in sentences]
    worth: dict[str, float] = Counter()
    for word, uses in Counter(word for sentence in words for word in sentence).items():
        worth[_family(word)] += uses * _doubt(word, pipeline, direction)

    def gain(index: int) -> float:
        families = dict.fromkeys(map(_family, words[index]))
        return sum(worth[family] for family in families) / (len(words[index]) + _OVERHEAD)

    def priority(index: int) -> tuple[bool, float, int]:
        return not _MIN_WORDS <= len(words[index]) <= _MAX_WORDS, -gain(index), index

    # A gain can only fall, so a sentence whose updated gain still leads is the best.
    queue, chosen = [priority(index) for index in range(len(words)) if words[index]], []
    heapq.heapify(queue)
    while queue and len(chosen) < count:
        index = heapq.heappop(queue)[2]
        if queue and (updated := priority(index)) > queue[0]:
            heapq.heappush(queue, updated)
            continue
        chosen.append(index)
        for family in set(map(_family, words[index])):
            worth[family] *= _DECAY
    return chosen


def _family(word: str) -> str:
    return word


def _doubt(word: str, pipeline: TextPipeline, direction: Direction) -> float:
    """Returns roughly how likely the model is to translate a lower-case word wrongly."""
    lexicon = pipeline.lexicons[direction.source]
    if lexicon.is_term(word):  # Corrections have settled it already.
        return 0.0
    rank = min(pipeline.orthographies[direction.source].rank(word, _RARE_RANK), _RARE_RANK)
    return (rank / _RARE_RANK) ** 0.5
