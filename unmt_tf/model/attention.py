"""Multi-head attention whose keys and values can be computed once and cached."""

from collections.abc import Sequence
from typing import NamedTuple

import keras
import tensorflow as tf

from unmt_tf.config.schema import ModelConfig
from unmt_tf.model.basic import Linear, shape_of
from unmt_tf.model.language_specific import apply_by_language, shared_or_specific
from unmt_tf.model.randomness import Randomness, dropout


class KeysValues(NamedTuple):
    """The keys and values that attention reads, each [batch, heads, length, width / heads]."""

    keys: tf.Tensor
    values: tf.Tensor

    def write(self, position: tf.Tensor, new: "KeysValues") -> "KeysValues":
        """Returns a copy in which `position` holds `new`, whose length is 1."""
        here = (tf.range(shape_of(self.keys)[2]) == position)[:, None]
        return KeysValues(
            tf.where(here, new.keys, self.keys), tf.where(here, new.values, self.values)
        )


class GrowingKeysValues(KeysValues):
    """A cache that grows by one position at a time. It is faster, but XLA cannot compile it."""

    def write(self, position: tf.Tensor, new: KeysValues) -> KeysValues:
        return GrowingKeysValues(
            tf.concat([self.keys, new.keys], axis=2), tf.concat([self.values, new.values], axis=2)
        )


class Attention(keras.layers.Layer):
    """Multi-head scaled dot-product attention (Vaswani et al. 2017).

    With `language_specific_output`, each language has its own output matrix, as in MASS.
    """

    def __init__(self, config: ModelConfig, language_specific_output: bool = False) -> None:
        super().__init__()
        width = config.width
        self.dropout_rate = config.attention_dropout
        self.heads = config.heads
        self.head_width = width // config.heads
        self.query = Linear(width, width)
        self.key = Linear(width, width)
        self.value = Linear(width, width)
        # The output matrix, which merges the heads.
        self.merge = shared_or_specific(lambda: Linear(width, width), language_specific_output)
        self.built = True

    def keys_values(self, x: tf.Tensor) -> KeysValues:
        """Projects [batch, length, width] states to the keys and values that `call` attends to."""
        return KeysValues(self._split_heads(self.key(x)), self._split_heads(self.value(x)))

    def call(
        self,
        x: tf.Tensor,
        memory: KeysValues,
        attention_mask: tf.Tensor,
        random: Randomness | None,
        languages: Sequence[int] = (),
    ) -> tf.Tensor:
        """Returns the [batch, length, width] result of attending from `x` to `memory`.

        Args:
            x: [batch, length, width]. Adjacent rows may share one row of `memory`, as the
                hypotheses of one source do in beam search.
            memory: The result of `keys_values`.
            attention_mask: True where attention is allowed. It broadcasts to [batch, heads, length,
                keys].
            random: The source of dropout, or None for no dropout.
            languages: The language of each equal part of the batch, if the output matrix needs it.
        """
        by_memory_row = tf.reshape(x, [shape_of(memory.keys)[0], -1, x.shape[-1]])
        queries = self._split_heads(self.query(by_memory_row)) * self.head_width**-0.5
        logits = tf.matmul(queries, memory.keys, transpose_b=True)
        weights = tf.nn.softmax(tf.where(attention_mask, logits, -1e9))
        weights = dropout(weights, self.dropout_rate, random)
        context = tf.transpose(tf.matmul(weights, memory.values), [0, 2, 1, 3])
        context = tf.reshape(context, shape_of(x))
        return apply_by_language(self.merge, languages, Linear.__call__, context)

    def _split_heads(self, x: tf.Tensor) -> tf.Tensor:
        """Reshapes [batch, length, width] to [batch, heads, length, width / heads]."""
        heads = tf.reshape(x, [*shape_of(x)[:2], self.heads, self.head_width])
        return tf.transpose(heads, [0, 2, 1, 3])
