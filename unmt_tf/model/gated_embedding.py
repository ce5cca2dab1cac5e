"""RWTH's ways to turn pre-trained embeddings into word vectors: the gate, and weight norm."""

import keras
import tensorflow as tf

from unmt_tf.config.schema import ModelConfig
from unmt_tf.model.basic import Linear, add_embedding_matrix


def look_up(matrix: keras.Variable, ids: tf.Tensor | None) -> tf.Tensor:
    """The rows of those ids, or all."""
    return tf.convert_to_tensor(matrix) if ids is None else tf.gather(matrix, ids)


class GatedEmbedding(keras.layers.Layer):
    def __init__(self, config: ModelConfig, vocabulary_size: int) -> None:
        super().__init__()
        self.learned = add_embedding_matrix(self, config, vocabulary_size) if config.gate else None
        self.gate = Linear(2 * config.width, config.width) if config.gate else None
        self.length = self.add_weight((), "ones") if config.weight_norm else None
        self.built = True

    def call(self, vectors: tf.Tensor, ids: tf.Tensor | None) -> tf.Tensor:
        """g ⊙ E_pre + (1 − g) ⊙ E_random with g = σ(b + W·[E_pre, E_random]); then s · v / ‖v‖."""
        if self.gate is not None:
            learned = look_up(self.learned, ids)
            g = tf.sigmoid(self.gate(tf.concat([vectors, learned], axis=-1)))
            vectors = g * vectors + (1 - g) * learned
        if self.length is not None:
            vectors = self.length * tf.math.l2_normalize(vectors, -1)
        return vectors
