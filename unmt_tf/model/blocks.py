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
    """The layers and the residual connections that encoder and decoder blocks have in common."""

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
        """Returns the input of that sublayer: `x`, normalised if the block is pre-norm."""
        return self.norms[sublayer](x) if self.is_pre_norm else x

    def _residual(
        self, sublayer: int, x: tf.Tensor, output: tf.Tensor, random: Randomness | None
    ) -> tf.Tensor:
        """Adds the sublayer's output to `x`, and normalises the sum if the block is post-norm."""
        x += dropout(output, self.dropout_rate, random)
        return x if self.is_pre_norm else self.norms[sublayer](x)


class EncoderBlock(_Block):
    """Self-attention, followed by a feed-forward network."""

    def __init__(self, config: ModelConfig) -> None:
        super().__init__(config, cross_attention=None)

    def call(self, x: tf.Tensor, attention_mask: tf.Tensor, random: Randomness | None) -> tf.Tensor:
        """Maps [batch, length, width] states to new ones of the same shape."""
        y = self._input_of(0, x)
        y = self.attention(y, self.attention.keys_values(y), attention_mask, random=random)
        x = self._residual(0, x, y, random)

        y = self.feed_forward(self._input_of(1, x))
        return self._residual(1, x, y, random)


class DecoderBlock(_Block):
    """Causal self-attention, attention to the source, and a feed-forward network."""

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
        """Returns new states in the shape of `x`, and the keys and values of the target so far.

        Args:
            x: [batch, length, width]: the whole target, or a single position if there is a `cache`.
            positions: [length]: the index of each state, for the causal mask.
            source: The encoder's states, as this block's keys and values.
            source_mask: True where the source may be attended to.
            cache: The keys and values of the earlier positions, when decoding step by step.
            languages: The target language of each equal part of the batch.
            random: The source of dropout, or None for no dropout.
            packed: The layout of the rows, if each holds several sentences.
        """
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
