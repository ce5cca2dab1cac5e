"""Rows that hold several sentences, none of which may see another."""

from typing import NamedTuple

import tensorflow as tf


class Packed(NamedTuple):
    """Each is [rows, length]."""

    sentences: tf.Tensor  # the number of each token's sentence; 0 for padding
    positions: tf.Tensor  # within that sentence

    def attention_mask(self, keys: "Packed") -> tf.Tensor:
        """[rows, 1, length, length of `keys`]: true within a sentence, or a pair."""
        return self.sentences[:, None, :, None] == keys.sentences[:, None, None, :]
