"""Adds position and language information to token embeddings, before the first block."""

from collections.abc import Sequence

import keras
import tensorflow as tf

from unmt_tf.config.schema import ModelConfig
from unmt_tf.model.basic import add_embedding_matrix, layer_norm, shape_of, sinusoids
from unmt_tf.model.language_specific import repeat_for_batch
from unmt_tf.model.randomness import Randomness, dropout

LEARNED_POSITIONS = 512  # All later positions use the last vector.


class InputEmbedding(keras.layers.Layer):
    """Scales token embeddings, adds positions and any language embedding, and applies dropout."""

    def __init__(self, config: ModelConfig) -> None:
        super().__init__()
        self.width = config.width
        self.dropout_rate = config.dropout
        self.scale = config.width**0.5 if config.scale_embeddings else 1.0
        self.positions: keras.Variable | None = None
        if config.positions == "learned":
            self.positions = add_embedding_matrix(self, config, LEARNED_POSITIONS)
        self.languages: keras.Variable | None = None
        if config.language == "embedding":
            self.languages = add_embedding_matrix(self, config, 2)
        self.norm = layer_norm(config) if config.embedding_norm else None
        self.built = True

    def call(
        self,
        tokens: tf.Tensor,
        positions: tf.Tensor,
        languages: Sequence[int],
        random: Randomness | None,
    ) -> tf.Tensor:
        """Returns the first block's input, in the shape of the [batch, length, width] `tokens`.

        `positions` is [length] or [batch, length]. The batch has an equal part for each of
        `languages`.
        """
        x = tokens * self.scale
        if self.positions is None:
            x += sinusoids(positions, self.width)
        else:
            x += tf.gather(self.positions, tf.minimum(positions, LEARNED_POSITIONS - 1))
        if self.languages is not None:
            x += tf.gather(self.languages, repeat_for_batch(languages, shape_of(x)[0]))[:, None]
        if self.norm is not None:
            x = self.norm(x)
        return dropout(x, self.dropout_rate, random)
