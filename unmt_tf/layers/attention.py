"""Multi-head attention whose keys and values can be computed once and kept."""

from collections.abc import Sequence
from typing import NamedTuple

import keras
import tensorflow as tf

from unmt_tf.config.schema import ModelConfig
from unmt_tf.data.randomness import Randomness, dropout
from unmt_tf.layers.basic import Linear, shape_of
from unmt_tf.layers.private import by_language, shared_or_private


class KeysValues(NamedTuple):
    """Each is [rows, heads, length, width / heads]."""

    keys: tf.Tensor
    values: tf.Tensor

    def write(self, position: tf.Tensor, new: "KeysValues") -> "KeysValues":
        """A copy with the single position of `new` at `position`."""
        here = (tf.range(shape_of(self.keys)[2]) == position)[:, None]
        return KeysValues(
            tf.where(here, new.keys, self.keys), tf.where(here, new.values, self.values)
        )


class GrowingKeysValues(KeysValues):
    """Holds only the positions so far, which is faster wherever shapes may change."""

    def write(self, position: tf.Tensor, new: KeysValues) -> KeysValues:
        return GrowingKeysValues(*(tf.concat(each, 2) for each in zip(self, new, strict=True)))


class Attention(keras.layers.Layer):
    def __init__(self, config: ModelConfig, private_output: bool = False) -> None:
        super().__init__()
        width, self.rate = config.width, config.attention_dropout
        self.heads, self.depth = config.heads, width // config.heads
        self.query, self.key, self.value = (Linear(width, width) for _ in range(3))
        self.merge = shared_or_private(lambda: Linear(width, width), private_output)
        self.built = True

    def keys_values(self, x: tf.Tensor) -> KeysValues:
        return KeysValues(self._split(self.key(x)), self._split(self.value(x)))

    def call(
        self,
        x: tf.Tensor,
        memory: KeysValues,
        visible: tf.Tensor,
        random: Randomness | None,
        languages: Sequence[int] = (),
    ) -> tf.Tensor:
        """x: [rows, length, width]. `visible` broadcasts to [rows, heads, length, keys].

        Neighbouring rows of `x` may share a row of `memory`, as the beams of one source do.
        """
        grouped = tf.reshape(x, [shape_of(memory.keys)[0], -1, x.shape[-1]])
        query = self._split(self.query(grouped)) * self.depth**-0.5
        logits = tf.matmul(query, memory.keys, transpose_b=True)
        weights = dropout(tf.nn.softmax(tf.where(visible, logits, -1e9)), self.rate, random)
        mixed = tf.transpose(tf.matmul(weights, memory.values), [0, 2, 1, 3])
        mixed = tf.reshape(mixed, shape_of(x))
        return by_language(self.merge, languages, Linear.__call__, mixed)

    def _split(self, x: tf.Tensor) -> tf.Tensor:
        heads = tf.reshape(x, [*shape_of(x)[:2], self.heads, self.depth])
        return tf.transpose(heads, [0, 2, 1, 3])
