"""Multi-head attention whose keys and values can be computed once and kept."""

from typing import NamedTuple

import keras
import tensorflow as tf

from unmt_tf.layers.basic import dense


class KeysValues(NamedTuple):
    """Each is [rows, heads, length, width / heads]."""

    keys: tf.Tensor
    values: tf.Tensor

    def write(self, position: tf.Tensor, new: "KeysValues") -> "KeysValues":
        """A copy with the single position of `new` at `position`."""
        here = (tf.range(tf.shape(self.keys)[2]) == position)[:, None]
        return KeysValues(
            tf.where(here, new.keys, self.keys), tf.where(here, new.values, self.values)
        )


class Attention(keras.layers.Layer):
    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.heads, self.depth = heads, width // heads
        self.query, self.key, self.value, self.merge = (dense(width, width) for _ in range(4))
        self.built = True

    def keys_values(self, x: tf.Tensor) -> KeysValues:
        return KeysValues(self._split(self.key(x)), self._split(self.value(x)))

    def call(self, x: tf.Tensor, memory: KeysValues, visible: tf.Tensor) -> tf.Tensor:
        """x: [rows, length, width]. `visible` broadcasts to [rows, heads, length, keys]."""
        query = self._split(self.query(x)) * self.depth**-0.5
        logits = tf.matmul(query, memory.keys, transpose_b=True)
        weights = tf.nn.softmax(tf.where(visible, logits, -1e9))
        mixed = tf.transpose(tf.matmul(weights, memory.values), [0, 2, 1, 3])
        return self.merge(tf.reshape(mixed, tf.shape(x)))

    def _split(self, x: tf.Tensor) -> tf.Tensor:
        shape = [tf.shape(x)[0], tf.shape(x)[1], self.heads, self.depth]
        return tf.transpose(tf.reshape(x, shape), [0, 2, 1, 3])
