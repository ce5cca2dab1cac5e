"""The embeddings of the encoder, the decoder and the output layer, which may share one matrix."""

from collections.abc import Sequence
from typing import NamedTuple

import keras
import numpy as np
import tensorflow as tf

from data_prep.vocabulary.symbols import EOS, FIRST_PLACEHOLDER, FIRST_SUBWORD
from unmt_tf.config.schema import ModelConfig
from unmt_tf.model.basic import Linear, add_embedding_matrix
from unmt_tf.model.precision import product


def look_up(matrix: keras.Variable, ids: tf.Tensor | None) -> tf.Tensor:
    """Returns the rows of `matrix` for `ids`, or the whole matrix if `ids` is None."""
    return tf.convert_to_tensor(matrix) if ids is None else tf.gather(matrix, ids)


class GatedEmbedding(keras.layers.Layer):
    """Mixes pretrained embeddings with learned ones, and normalises their length, as RWTH does.

    `model.gate` and `model.weight_norm` turn on each of the two.
    """

    def __init__(self, config: ModelConfig, vocabulary_size: int) -> None:
        super().__init__()
        self.learned = add_embedding_matrix(self, config, vocabulary_size) if config.gate else None
        self.gate = Linear(2 * config.width, config.width) if config.gate else None
        self.length = self.add_weight((), "ones") if config.weight_norm else None
        self.built = True

    def call(self, vectors: tf.Tensor, ids: tf.Tensor | None) -> tf.Tensor:
        """Transforms the [..., width] pretrained `vectors` E_pre of `ids`, or of all ids if None.

        The gate gives v = g ⊙ E_pre + (1 − g) ⊙ E_random, where g = σ(b + W·[E_pre, E_random]).
        Weight normalisation then gives s · v / ‖v‖.
        """
        if self.gate is not None:
            learned = look_up(self.learned, ids)
            g = tf.sigmoid(self.gate(tf.concat([vectors, learned], axis=-1)))
            vectors = g * vectors + (1 - g) * learned
        if self.length is not None:
            vectors = self.length * tf.math.l2_normalize(vectors, -1)
        return vectors


class OutputLayer(NamedTuple):
    """The paper's `Voc`, the decoder's output layer, restricted to the tokens of one language.

    Its columns are the shared symbols, each at its own id, and then that language's subwords.
    """

    kernel: tf.Tensor  # [columns, width]
    bias: tf.Tensor  # [columns]
    allowed: tf.Tensor  # [columns]: 1 for what a decoder may write, else 0

    def logits(self, states: tf.Tensor) -> tf.Tensor:
        """Returns [n, columns] logits for [n, width] states. Forbidden columns get about −1e9."""
        bias = self.bias - 1e9 * (1 - self.allowed)
        return product(states, tf.transpose(self.kernel)) + bias


class Embeddings(keras.layers.Layer):
    """Maps ids to vectors, and provides each language's output layer.

    An id is an index into the vocabulary of both languages. A column is an index into one
    language's `OutputLayer`.
    """

    def __init__(self, config: ModelConfig, subword_ids: Sequence[range]) -> None:
        """Takes the range of each language's subword ids. They overlap in a joint vocabulary."""
        super().__init__()
        self.subword_ids = subword_ids
        size = max(ids.stop for ids in subword_ids)
        is_untied = config.embeddings == "untied"

        self.encoder_matrix = add_embedding_matrix(self, config, size)
        self.bias = self.add_weight((size,), "zeros", name="bias")
        if is_untied:
            self.decoder_matrix = add_embedding_matrix(self, config, size)
            self.output_matrix = add_embedding_matrix(self, config, size)
        else:
            self.decoder_matrix = self.output_matrix = self.encoder_matrix
        self.encoder_matrix.trainable = self.decoder_matrix.trainable = not config.frozen

        self.gates: list[GatedEmbedding] = []  # the encoder's first, the decoder's last
        if config.gate or config.weight_norm:
            self.gates = [GatedEmbedding(config, size) for _ in range(2 if is_untied else 1)]

        # Both languages get the same number of columns, so that they can share a batch in search.
        self.output_columns = FIRST_SUBWORD + max(map(len, subword_ids))
        self._id_of_column = np.zeros((len(subword_ids), self.output_columns), np.int32)
        self._column_of_id = np.zeros((len(subword_ids), size), np.int32)
        for language in range(len(subword_ids)):
            ids = self.ids_of(language)
            self._id_of_column[language, : len(ids)] = ids
            self._column_of_id[language, ids] = np.arange(len(ids))
        self.built = True

    def ids_of(self, language: int) -> np.ndarray:
        """Returns the ids of the shared symbols, followed by those of that language's subwords."""
        return np.concatenate([np.arange(FIRST_SUBWORD), self.subword_ids[language]])

    def initialize(self, vectors: np.ndarray) -> None:
        """Copies [ids, width] `vectors` into all three matrices, except for rows of zeros."""
        has_vector = vectors.any(axis=1, keepdims=True)
        for matrix in (self.encoder_matrix, self.decoder_matrix, self.output_matrix):
            matrix.assign(np.where(has_vector, vectors, matrix.numpy()))

    def encoder_vectors(self, ids: tf.Tensor | None = None) -> tf.Tensor:
        """Returns the encoder's [..., width] embeddings of `ids`, or of the whole vocabulary."""
        vectors = look_up(self.encoder_matrix, ids)
        return self.gates[0](vectors, ids=ids) if self.gates else vectors

    def decoder_vectors(self, ids: tf.Tensor | None = None) -> tf.Tensor:
        """Returns the decoder's [..., width] embeddings of `ids`, or of the whole vocabulary."""
        vectors = look_up(self.decoder_matrix, ids)
        return self.gates[-1](vectors, ids=ids) if self.gates else vectors

    def output_layer(self, language: int) -> OutputLayer:
        """Returns the output layer for the language 0 or 1."""
        ids = self._id_of_column[language]
        subwords = self.subword_ids[language]

        def as_columns(by_id: tf.Tensor) -> tf.Tensor:
            """Selects the columns by slicing, since the gradient of a gather is a slow scatter."""
            spare = tf.zeros([len(ids) - FIRST_SUBWORD - len(subwords), *by_id.shape[1:]])
            parts = [by_id[:FIRST_SUBWORD], by_id[subwords.start : subwords.stop], spare]
            return tf.concat(parts, axis=0)

        allowed = tf.constant((ids == EOS) | (ids >= FIRST_PLACEHOLDER), tf.float32)
        is_tied = self.output_matrix is self.encoder_matrix
        kernel = self.encoder_vectors() if is_tied else self.output_matrix.value
        return OutputLayer(as_columns(kernel), as_columns(self.bias.value), allowed)

    def to_columns(self, ids: tf.Tensor, languages: Sequence[int]) -> tf.Tensor:
        """Maps ids to output columns. The batch has an equal part for each of `languages`."""
        return _map_by_language(self._column_of_id, ids, languages)

    def to_ids(self, columns: tf.Tensor, languages: Sequence[int]) -> tf.Tensor:
        """Maps output columns to ids. The batch has an equal part for each of `languages`."""
        return _map_by_language(self._id_of_column, columns, languages)


def _map_by_language(maps: np.ndarray, indices: tf.Tensor, languages: Sequence[int]) -> tf.Tensor:
    """Looks up each equal part of `indices` in the row of `maps` for its language."""
    by_language = tf.reshape(indices, [len(languages), -1])
    mapped = tf.gather(maps[list(languages)], by_language, batch_dims=1)
    return tf.reshape(mapped, tf.shape(indices))
