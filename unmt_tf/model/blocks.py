"""Transformer blocks, with a norm before each sublayer (pre-norm) or after its sum (post-norm)."""

from collections.abc import Sequence

import keras
import tensorflow as tf

from unmt_tf.config.schema import ModelConfig
from unmt_tf.model.attention import Attention, KeysValues
from unmt_tf.model.basic import FeedForward, layer_norm
from unmt_tf.model.batch_layout import PackedLayout
from unmt_tf.model.randomness import Randomness, dropout


class _Block(keras.layers.Layer):
    def __init__(self, config: ModelConfig, cross_attention: Attention | None) -> None:
        super().__init__()
        self.dropout_rate = config.dropout
        self.is_pre_norm = config.norm == "pre"
        self.attention = Attention(config)
        self.cross_attention = cross_attention
        self.feed_forward = FeedForward(
            config.width, config.feed_forward, config.width, config.activation
        )
        sublayers = 2 if cross_attention is None else 3
        self.norms = [layer_norm(config) for _ in range(sublayers)]
        self.built = True

    def _input_of(self, sublayer: int, x: tf.Tensor) -> tf.Tensor:
        return self.norms[sublayer](x) if self.is_pre_norm else x

    def _residual(
        self, sublayer: int, x: tf.Tensor, output: tf.Tensor, random: Randomness | None
    ) -> tf.Tensor:
        x += dropout(output, self.dropout_rate, random)
        return x if self.is_pre_norm else self.norms[sublayer](x)


class EncoderBlock(_Block):
    def __init__(self, config: ModelConfig) -> None:
        super().__init__(config, cross_attention=None)

    def call(self, x: tf.Tensor, attention_mask: tf.Tensor, random: Randomness | None) -> tf.Tensor:
        """x: [batch, length, width]."""
        y = self._input_of(0, x)
        y = self.attention(y, self.attention.keys_values(y), attention_mask, random=random)
        x = self._residual(0, x, y, random)

        y = self.feed_forward(self._input_of(1, x))
        return self._residual(1, x, y, random)


class DecoderBlock(_Block):
    cross_attention: Attention

    def __init__(self, config: ModelConfig, language_specific_output: bool) -> None:
        super().__init__(config, Attention(config, language_specific_output))

    def call(
        self,
        x: tf.Tensor,
        positions: tf.Tensor,
        source: KeysValues,
        source_mask: tf.Tensor,
        cache: KeysValues | None,
        languages: Sequence[int],
        random: Randomness | None,
        packed: PackedLayout | None = None,
    ) -> tuple[tf.Tensor, KeysValues]:
        """A whole target without `cache`, or one position with it. Also gives the new cache."""
        y = self._input_of(0, x)
        target = self.attention.keys_values(y)
        if cache is not None:
            target = cache.write(positions[0], target)
        causal_mask = tf.range(tf.shape(target.keys)[2]) <= positions[:, None]
        if packed is not None:
            causal_mask &= packed.attention_mask(packed)
        y = self.attention(y, target, causal_mask, random=random)
        x = self._residual(0, x, y, random)

        y = self._input_of(1, x)
        y = self.cross_attention(y, source, source_mask, random=random, languages=languages)
        x = self._residual(1, x, y, random)

        y = self.feed_forward(self._input_of(2, x))
        return self._residual(2, x, y, random), target
