"""The masking of the three pre-training objectives, and the rows of running text that they read."""

import math
from typing import NamedTuple

import numpy as np

from data_prep.common.id_arrays import Ints, Sentences
from data_prep.vocabulary.symbols import BLANK, EOS, FIRST_SUBWORD
from unmt_tf.config.schema import PretrainingConfig

Generator = np.random.Generator
_SHORTEST_FOR_MASS = 4  # MASS masks rows of at least 5 tokens, but counts a BOS among them.


class MaskedRow(NamedTuple):
    """One row after masking."""

    source: Ints  # the encoder's input
    positions: Ints  # the positions in the unmasked row that the model must predict


class Masking:
    """Masks rows of ids as XLM, MASS or mBART do."""

    def __init__(self, config: PretrainingConfig, word_boundaries: np.ndarray) -> None:
        """Takes [ids, 2] `word_boundaries`: whether each id begins a word, and ends one."""
        self._objective, self._rate, self._span = config.objective, config.rate, config.span
        self._word_boundaries = word_boundaries

    def mask(self, ids: Ints, rng: Generator) -> MaskedRow:
        """Masks one unpadded row, in the way that `pretraining.objective` names."""
        return {"mlm": self.mlm, "mass": self.mass, "mbart": self.mbart}[self._objective](ids, rng)

    def max_predicted(self, length: int) -> int:
        """Returns the most positions that the model must predict in a row of that length."""
        return length if self._objective == "mbart" else math.ceil(self._rate * length)

    def mlm(self, ids: Ints, rng: Generator) -> MaskedRow:
        """Masks a random share of the positions, as XLM does."""
        positions = np.sort(rng.choice(len(ids), self.max_predicted(len(ids)), replace=False))
        return self._masked_at(ids, positions, rng)

    def mass(self, ids: Ints, rng: Generator) -> MaskedRow:
        """Masks one span, as MASS does: 20% at the start, 20% at the end, and 60% anywhere."""
        size = round(self._rate * len(ids)) if len(ids) >= _SHORTEST_FOR_MASS else 0
        last = len(ids) - size
        start = rng.choice([0, last, int(rng.integers(last + 1))], p=[0.2, 0.2, 0.6])
        return self._masked_at(ids, np.arange(start, start + size), rng)

    def mbart(self, ids: Ints, rng: Generator) -> MaskedRow:
        """Shuffles the sentences and replaces spans of words by one mask each, as mBART does."""
        sentences = np.split(ids, np.flatnonzero(ids[:-1] == EOS) + 1)
        shuffled = np.concatenate([sentences[i] for i in rng.permutation(len(sentences))])
        begins_word, ends_word = self._word_boundaries[shuffled].T
        word_starts = np.flatnonzero(begins_word[1:] | ends_word[:-1]) + 1
        words = np.split(shuffled, word_starts)  # The last is the closing EOS.
        is_hidden, has_mask_before = self.spans(len(words) - 1, rng)
        masks = np.where(rng.random(len(words)) < 0.1, self._random_ids(len(words), rng), BLANK)
        source: list[int] = []
        for position, word in enumerate(words):
            if has_mask_before[position]:
                source.append(masks[position])
            if not is_hidden[position]:
                source.extend(word)
        without_eos = source[:-1][: len(ids) - 1]  # Inserted masks could make it too long.
        return MaskedRow(np.array([*without_eos, EOS]), np.arange(len(ids)))

    def spans(self, words: int, rng: Generator) -> tuple[list[bool], list[bool]]:
        """Draws mBART's spans, whose lengths follow a Poisson distribution, over that many words.

        Returns two lists with an entry for each word and for the final EOS: whether it is hidden,
        and whether a mask goes before it. Spans may overlap, and one of length 0 only inserts a
        mask.
        """
        is_hidden, has_mask_before = np.zeros((2, words + 1), bool)
        budget = math.ceil(self._rate * words)
        for start in rng.permutation(words):
            if budget == 0:
                break
            length = min(rng.poisson(self._span), budget)
            is_hidden[start : min(start + length, words)] = True
            has_mask_before[start] = True
            budget -= length
        return is_hidden.tolist(), has_mask_before.tolist()

    def _masked_at(self, ids: Ints, positions: Ints, rng: Generator) -> MaskedRow:
        """Replaces 80% of those positions by the mask and 10% by a random subword, as BERT does."""
        count = len(positions)
        options = [np.full(count, BLANK), ids[positions], self._random_ids(count, rng)]
        source = ids.copy()
        source[positions] = np.choose(rng.choice(3, count, p=[0.8, 0.1, 0.1]), options)
        return MaskedRow(source, positions)

    def _random_ids(self, count: int, rng: Generator) -> Ints:
        return rng.integers(FIRST_SUBWORD, len(self._word_boundaries), count)


class PackedText:
    """A text as one long sequence with an EOS after each sentence, cut into rows.

    A row has up to `window` ids. With `whole_sentences`, rows are cut only between sentences, and a
    longer sentence gets a row of its own. The class implements `IdSentences`.
    """

    def __init__(self, sentences: Sentences, window: int, whole_sentences: bool) -> None:
        self._sentences = sentences
        self._closing_ids = 1 if whole_sentences else 0  # Batches add a row's last EOS themselves.
        # Where each sentence starts in the running text, in which an EOS follows each.
        self._starts = sentences.offsets + np.arange(len(sentences) + 1)
        total = int(self._starts[-1])
        if not whole_sentences:
            self._cuts = np.arange(0, total + 1, min(window, total))
            return
        cuts = [0]
        while cuts[-1] < total:
            following, beyond = np.searchsorted(
                self._starts, [cuts[-1], cuts[-1] + window], "right"
            )
            cuts.append(self._starts[max(beyond - 1, following)])  # at least one sentence
        self._cuts = np.array(cuts)

    def lengths(self) -> Ints:
        return np.diff(self._cuts) - self._closing_ids

    def __getitem__(self, index: int) -> Ints:
        start, stop = self._cuts[index], self._cuts[index + 1]
        first = int(np.searchsorted(self._starts, start, "right")) - 1
        offsets = self._sentences.offsets[first : np.searchsorted(self._starts, stop) + 1]
        ids = self._sentences.ids[offsets[0] : offsets[-1]]
        text = np.insert(ids, offsets[1:] - offsets[0], EOS)
        return text[start - self._starts[first] :][: stop - start - self._closing_ids]
