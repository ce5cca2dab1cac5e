"""What a stack makes of its token vectors before the first block."""

from collections.abc import Sequence

import keras
import tensorflow as tf

from unmt_tf.config.schema import ModelConfig
from unmt_tf.data.randomness import Randomness, dropout
from unmt_tf.layers.basic import add_table, layer_norm, shape_of, sinusoids
from unmt_tf.layers.private import for_each_row

POSITIONS = 512  # learned ones; any later position shares the last


class Entry(keras.layers.Layer):
    def __init__(self, config: ModelConfig) -> None:
        super().__init__()
        self.width, self.rate = config.width, config.dropout
        self.scale = config.width**0.5 if config.scale_embeddings else 1.0
        self.positions = (
            add_table(self, config, POSITIONS) if config.positions == "learned" else None
        )
        self.languages = add_table(self, config, 2) if config.language == "embedding" else None
        self.norm = layer_norm(config) if config.embedding_norm else None
        self.built = True

    def call(
        self,
        tokens: tf.Tensor,
        positions: tf.Tensor,
        languages: Sequence[int],
        random: Randomness | None,
    ) -> tf.Tensor:
        """`tokens` is [rows, length, width], and `positions` [length] or [rows, length]."""
        x = tokens * self.scale
        if self.positions is None:
            x += sinusoids(positions, self.width)
        else:
            x += tf.gather(self.positions, tf.minimum(positions, POSITIONS - 1))
        if self.languages is not None:
            x += tf.gather(self.languages, for_each_row(languages, shape_of(x)[0]))[:, None]
        return dropout(x if self.norm is None else self.norm(x), self.rate, random)
