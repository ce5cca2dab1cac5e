"""The token tables of the encoder, the decoder and the output layer: one, or three."""

from collections.abc import Sequence
from typing import NamedTuple

import keras
import numpy as np
import tensorflow as tf

from data_prep.text.symbols import END, FIRST_PIECE, FIRST_SLOT
from unmt_tf.config.schema import ModelConfig
from unmt_tf.layers.basic import add_table
from unmt_tf.layers.precision import product
from unmt_tf.layers.reader import Reader, rows_of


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
    def __init__(self, config: ModelConfig, pieces: Sequence[range]) -> None:
        """`pieces` holds the ids of each language. They overlap in a joint vocabulary."""
        super().__init__()
        self.pieces = pieces
        size = max(each.stop for each in pieces)
        self.table = add_table(self, config, size)  # the encoder's
        self.bias = self.add_weight((size,), "zeros", name="bias")
        is_untied = config.tables == "untied"
        self.decoder_table = add_table(self, config, size) if is_untied else self.table
        self.output_table = add_table(self, config, size) if is_untied else self.table
        self.table.trainable = self.decoder_table.trainable = not config.frozen
        count = (1 + is_untied) * (config.gate or config.weight_norm)
        self.readers = [Reader(config, size) for _ in range(count)]  # the encoder's, the decoder's
        # Both languages get as many columns, so that they can share a batch in search.
        self._ids = np.zeros((len(pieces), FIRST_PIECE + max(map(len, pieces))), np.int32)
        self._columns = np.zeros((len(pieces), size), np.int32)
        for ids, columns, own in zip(self._ids, self._columns, pieces, strict=True):
            used = np.r_[:FIRST_PIECE, own]
            ids[: len(used)], columns[used] = used, np.arange(len(used))
        self.built = True

    def start_from(self, vectors: np.ndarray) -> None:
        """A row of zeros leaves that id as it is."""
        for table in (self.table, self.decoder_table, self.output_table):
            table.assign(np.where(vectors.any(axis=1, keepdims=True), vectors, table.numpy()))

    def encoder_vectors(self, ids: tf.Tensor | None = None) -> tf.Tensor:
        """Of those ids, or of all."""
        return self._read(self.table, 0, ids)

    def decoder_vectors(self, ids: tf.Tensor | None = None) -> tf.Tensor:
        return self._read(self.decoder_table, -1, ids)

    def _read(self, table: keras.Variable, reader: int, ids: tf.Tensor | None) -> tf.Tensor:
        rows = rows_of(table, ids)
        return self.readers[reader](rows, ids=ids) if self.readers else rows

    def output_layer(self, language: int) -> OutputLayer:
        ids = self._ids[language]
        allowed = tf.constant((ids == END) | (ids >= FIRST_SLOT), tf.float32)
        own = self.pieces[language]

        def columns(rows: tf.Tensor) -> tf.Tensor:
            """Slices, since the gradient of a gather is a slow scatter."""
            spare = tf.zeros([len(ids) - FIRST_PIECE - len(own), *rows.shape[1:]])
            return tf.concat([rows[:FIRST_PIECE], rows[own.start : own.stop], spare], axis=0)

        is_tied = self.output_table is self.table
        kernel = self.encoder_vectors() if is_tied else self.output_table.value
        return OutputLayer(columns(kernel), columns(self.bias.value), allowed)

    def to_columns(self, ids: tf.Tensor, languages: Sequence[int]) -> tf.Tensor:
        return _look_up(self._columns, ids, languages)

    def to_ids(self, columns: tf.Tensor, languages: Sequence[int]) -> tf.Tensor:
        return _look_up(self._ids, columns, languages)


def _look_up(tables: np.ndarray, indices: tf.Tensor, languages: Sequence[int]) -> tf.Tensor:
    """The rows of `indices` form equal groups, one for each of `languages`."""
    grouped = tf.reshape(indices, [len(languages), -1])
    found = tf.gather(tables[list(languages)], grouped, batch_dims=1)
    return tf.reshape(found, tf.shape(indices))
