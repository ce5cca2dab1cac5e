"""Sentences of ids as one padded array."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import tensorflow as tf

from data_prep.common.id_arrays import Ints
from data_prep.vocabulary.symbols import EOS, PAD

Sentence = Ints | Sequence[int]


def pad(sentences: Sequence[Sentence], length: int | None = None) -> Ints:
    """[sentences, length] ids, each closed by EOS even if that cuts it. By default none is cut."""
    if length is None:
        length = max(map(len, sentences)) + 1
    ids = np.full((len(sentences), length), PAD, np.int32)
    for row, sentence in zip(ids, sentences, strict=True):
        used = min(len(sentence), length - 1)
        row[:used] = sentence[:used]
        row[used] = EOS
    return ids


class PackedLayout(NamedTuple):
    """Each is [rows, length]."""

    sentences: tf.Tensor  # the number of each token's sentence; 0 for padding
    positions: tf.Tensor  # within that sentence

    def attention_mask(self, keys: "PackedLayout") -> tf.Tensor:
        """[rows, 1, length, length of `keys`]: true within a sentence, or a pair."""
        return self.sentences[:, None, :, None] == keys.sentences[:, None, None, :]
