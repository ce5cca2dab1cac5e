"""The one table that the encoder, the decoder and the output layer share."""

from collections.abc import Sequence
from typing import NamedTuple

import keras
import numpy as np
import tensorflow as tf

from data_prep.text.symbols import END, FIRST_PIECE, FIRST_SLOT
from unmt_tf.layers.basic import sinusoids
from unmt_tf.layers.precision import product


class OutputLayer(NamedTuple):
    """The paper's `Voc`, cut down to one language's tokens.

    Its columns are the shared symbols, each at its own id, and then that language's pieces.
    """

    kernel: tf.Tensor  # [columns, width]
    bias: tf.Tensor  # [columns]
    allowed: tf.Tensor  # [columns]: 1 for what a decoder may write, else 0

    def logits(self, states: tf.Tensor) -> tf.Tensor:
        """[rows, width] to [rows, columns]."""
        bias = self.bias - 1e9 * (1 - self.allowed)
        return product(states, tf.transpose(self.kernel)) + bias


class Embeddings(keras.layers.Layer):
    def __init__(self, pieces: Sequence[range], width: int) -> None:
        """`pieces` holds the ids of each language."""
        super().__init__()
        self._pieces = pieces
        self.width, size = width, max(each.stop for each in pieces)
        start = keras.initializers.RandomNormal(stddev=width**-0.5)
        self.table = self.add_weight((size, width), start, name="table")
        self.bias = self.add_weight((size,), "zeros", name="bias")
        # Both languages get as many columns, so that they can share a batch in search.
        self._ids = np.zeros((len(pieces), FIRST_PIECE + max(map(len, pieces))), np.int32)
        self._columns = np.zeros(size, np.int32)
        for ids, own in zip(self._ids, pieces, strict=True):
            used = np.r_[:FIRST_PIECE, own]
            ids[: len(used)], self._columns[used] = used, np.arange(len(used))
        self.built = True

    def call(self, ids: tf.Tensor, positions: tf.Tensor) -> tf.Tensor:
        return tf.gather(self.table, ids) * self.width**0.5 + sinusoids(positions, self.width)

    def output_layer(self, language: int) -> OutputLayer:
        ids = self._ids[language]
        allowed = tf.constant((ids == END) | (ids >= FIRST_SLOT), tf.float32)
        own = self._pieces[language]

        def columns(rows: tf.Tensor) -> tf.Tensor:
            """Slices, since the gradient of a gather is a slow scatter."""
            spare = tf.zeros([len(ids) - FIRST_PIECE - len(own), *rows.shape[1:]])
            return tf.concat([rows[:FIRST_PIECE], rows[own.start : own.stop], spare], axis=0)

        return OutputLayer(columns(self.table.value), columns(self.bias.value), allowed)

    def to_columns(self, ids: tf.Tensor) -> tf.Tensor:
        return tf.gather(self._columns, ids)

    def to_ids(self, columns: tf.Tensor, languages: Sequence[int]) -> tf.Tensor:
        """The rows of `columns` form equal groups, one for each of `languages`."""
        grouped = tf.reshape(columns, [len(languages), -1])
        ids = tf.gather(self._ids[list(languages)], grouped, batch_dims=1)
        return tf.reshape(ids, tf.shape(columns))
