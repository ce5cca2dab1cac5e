"""Transformer blocks, with a norm before each part (pre-norm) or after its sum (post-norm)."""

from collections.abc import Sequence

import keras
import tensorflow as tf

from unmt_tf.config.schema import ModelConfig
from unmt_tf.data.randomness import Randomness, dropout
from unmt_tf.layers.attention import Attention, KeysValues
from unmt_tf.layers.basic import FeedForward, layer_norm


class _Block(keras.layers.Layer):
    def __init__(self, config: ModelConfig, cross_attention: Attention | None) -> None:
        super().__init__()
        self.rate, self.is_pre_norm = config.dropout, config.norm == "pre"
        self.attention = Attention(config)
        self.cross_attention = cross_attention
        sizes = config.width, config.feed_forward, config.width
        self.feed_forward = FeedForward(*sizes, config.activation)
        self.norms = [layer_norm(config) for _ in range(2 if cross_attention is None else 3)]
        self.built = True

    def _into(self, part: int, x: tf.Tensor) -> tf.Tensor:
        return self.norms[part](x) if self.is_pre_norm else x

    def _add(self, part: int, x: tf.Tensor, y: tf.Tensor, random: Randomness | None) -> tf.Tensor:
        x += dropout(y, self.rate, random)
        return x if self.is_pre_norm else self.norms[part](x)


class EncoderBlock(_Block):
    def __init__(self, config: ModelConfig) -> None:
        super().__init__(config, None)

    def call(self, x: tf.Tensor, visible: tf.Tensor, random: Randomness | None) -> tf.Tensor:
        y = self._into(0, x)
        y = self.attention(y, self.attention.keys_values(y), visible, random=random)
        x = self._add(0, x, y, random)
        return self._add(1, x, self.feed_forward(self._into(1, x)), random)


class DecoderBlock(_Block):
    cross_attention: Attention

    def __init__(self, config: ModelConfig, private_output: bool) -> None:
        super().__init__(config, Attention(config, private_output))

    def call(
        self,
        x: tf.Tensor,
        positions: tf.Tensor,
        source: KeysValues,
        source_visible: tf.Tensor,
        cache: KeysValues | None,
        languages: Sequence[int],
        random: Randomness | None,
    ) -> tuple[tf.Tensor, KeysValues]:
        """A whole target without `cache`, or one position with it. Also gives the new cache."""
        y = self._into(0, x)
        own = self.attention.keys_values(y)
        if cache is not None:
            own = cache.write(positions[0], own)
        earlier = tf.range(tf.shape(own.keys)[2]) <= positions[:, None]
        x = self._add(0, x, self.attention(y, own, earlier, random=random), random)
        y = self._into(1, x)
        y = self.cross_attention(y, source, source_visible, random=random, languages=languages)
        x = self._add(1, x, y, random)
        return self._add(2, x, self.feed_forward(self._into(2, x)), random), own
