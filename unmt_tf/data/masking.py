"""What each kind of pre-training hides of a row of ids. A row closes with END.

Each gives the encoder's input, and the positions of the row that the model must predict.
"""

import math
from collections.abc import Callable

import numpy as np

from data_prep.store import Ints
from data_prep.text.symbols import BLANK, END, FIRST_PIECE
from unmt_tf.config.schema import PretrainingConfig

Generator = np.random.Generator
_SHORTEST_FOR_MASS = 4  # MASS's 5 counts the start token too


class Masking:
    def __init__(self, config: PretrainingConfig, word_edges: np.ndarray) -> None:
        self._rate, self._span, self._edges = config.rate, config.span, word_edges
        self._objective = config.objective
        self.hide: Callable[[Ints, Generator], tuple[Ints, Ints]] = getattr(self, config.objective)

    def most_predicted(self, length: int) -> int:
        return length if self._objective == "mbart" else math.ceil(self._rate * length)

    def mlm(self, ids: Ints, rng: Generator) -> tuple[Ints, Ints]:
        """XLM: a share of the positions, anywhere in a window of the running text."""
        chosen = np.sort(rng.choice(len(ids), self.most_predicted(len(ids)), replace=False))
        return self._disguised(ids, chosen, rng), chosen

    def mass(self, ids: Ints, rng: Generator) -> tuple[Ints, Ints]:
        """MASS: one span, at the start 20% of the time, at the end 20%, and else anywhere."""
        size = round(self._rate * len(ids)) if len(ids) >= _SHORTEST_FOR_MASS else 0
        last = len(ids) - size
        start = rng.choice([0, last, int(rng.integers(last + 1))], p=[0.2, 0.2, 0.6])
        chosen = np.arange(start, start + size)
        return self._disguised(ids, chosen, rng), chosen

    def mbart(self, ids: Ints, rng: Generator) -> tuple[Ints, Ints]:
        """mBART: sentences change places, and spans of words shrink to one mask each."""
        sentences = np.split(ids, np.flatnonzero(ids[:-1] == END) + 1)
        mixed = np.concatenate([sentences[i] for i in rng.permutation(len(sentences))])
        opens = self._edges[mixed, 0] | np.r_[True, self._edges[mixed[:-1], 1]]
        words = np.split(mixed, np.flatnonzero(opens)[1:])  # The last is the closing END.
        hidden, is_masked = self.spans(len(words) - 1, rng)
        masks = np.where(rng.random(len(words)) < 0.1, self._random_ids(len(words), rng), BLANK)
        parts: list[Ints] = []
        for place, word in enumerate(words):
            parts += [masks[place : place + 1]] * is_masked[place] + [word] * (not hidden[place])
        source = np.concatenate(parts)
        return np.r_[source[:-1][: len(ids) - 1], END], np.arange(len(ids))

    def spans(self, words: int, rng: Generator) -> tuple[list[bool], list[bool]]:
        """For each word and the END after them: whether it is hidden, and a mask comes first.

        Spans may overlap, and one of length 0 inserts a mask.
        """
        hidden, is_masked = np.zeros((2, words + 1), bool)
        budget = math.ceil(self._rate * words)
        for start in rng.permutation(words):
            if budget == 0:
                break
            length = min(rng.poisson(self._span), budget)
            hidden[start : min(start + length, words)], is_masked[start] = True, True
            budget -= length
        return hidden.tolist(), is_masked.tolist()

    def _disguised(self, ids: Ints, chosen: Ints, rng: Generator) -> Ints:
        """80% become the mask, 10% stay, and 10% become any piece."""
        options = [np.full(len(chosen), BLANK), ids[chosen], self._random_ids(len(chosen), rng)]
        source = ids.copy()
        source[chosen] = np.choose(rng.choice(3, len(chosen), p=[0.8, 0.1, 0.1]), options)
        return source

    def _random_ids(self, count: int, rng: Generator) -> Ints:
        return rng.integers(FIRST_PIECE, len(self._edges), count)
