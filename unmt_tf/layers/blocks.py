"""Pre-norm Transformer blocks."""

import keras
import tensorflow as tf

from unmt_tf.config.schema import ModelConfig
from unmt_tf.data.randomness import Randomness, dropout
from unmt_tf.layers.attention import Attention, KeysValues
from unmt_tf.layers.basic import FeedForward, layer_norm


class EncoderBlock(keras.layers.Layer):
    def __init__(self, config: ModelConfig) -> None:
        super().__init__()
        self.rate = config.dropout
        self.attention = Attention(config.width, config.heads)
        self.feed_forward = FeedForward(config.width, config.feed_forward, config.width)
        self.norms = [layer_norm(config.width) for _ in range(2)]
        self.built = True

    def call(self, x: tf.Tensor, visible: tf.Tensor, random: Randomness | None) -> tf.Tensor:
        normed = self.norms[0](x)
        attended = self.attention(normed, self.attention.keys_values(normed), visible)
        x += dropout(attended, self.rate, random)
        return x + dropout(self.feed_forward(self.norms[1](x)), self.rate, random)


class DecoderBlock(keras.layers.Layer):
    def __init__(self, config: ModelConfig) -> None:
        super().__init__()
        self.rate = config.dropout
        self.attention = Attention(config.width, config.heads)
        self.cross_attention = Attention(config.width, config.heads)
        self.feed_forward = FeedForward(config.width, config.feed_forward, config.width)
        self.norms = [layer_norm(config.width) for _ in range(3)]
        self.built = True

    def call(
        self,
        x: tf.Tensor,
        positions: tf.Tensor,
        source: KeysValues,
        source_visible: tf.Tensor,
        cache: KeysValues | None,
        random: Randomness | None,
    ) -> tuple[tf.Tensor, KeysValues]:
        """A whole target without `cache`, or one position with it. Also gives the new cache."""
        normed = self.norms[0](x)
        own = self.attention.keys_values(normed)
        if cache is not None:
            own = cache.write(positions[0], own)
        earlier = tf.range(tf.shape(own.keys)[2]) <= positions[:, None]
        x += dropout(self.attention(normed, own, earlier), self.rate, random)
        attended = self.cross_attention(self.norms[1](x), source, source_visible)
        x += dropout(attended, self.rate, random)
        return x + dropout(self.feed_forward(self.norms[2](x)), self.rate, random), own
