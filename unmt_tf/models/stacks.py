"""The encoder and the decoder. Each serves both languages, but for its private layers."""

import functools
from collections.abc import Sequence
from typing import Any, NamedTuple

import keras
import tensorflow as tf

from data_prep.text.symbols import PAD
from unmt_tf.config.schema import ModelConfig
from unmt_tf.data.randomness import Randomness
from unmt_tf.layers.attention import GrowingKeysValues, KeysValues
from unmt_tf.layers.basic import layer_norm
from unmt_tf.layers.blocks import DecoderBlock, EncoderBlock
from unmt_tf.layers.embeddings import Embeddings
from unmt_tf.layers.entry import Entry
from unmt_tf.layers.private import by_language, shared_or_private

Cache = list[KeysValues]  # one entry a decoder block


class Encoded(NamedTuple):
    states: tf.Tensor  # [rows, length, width]
    visible: tf.Tensor  # [rows, length]: the states that a decoder may attend to


class Memory(NamedTuple):
    """An encoded source, as the decoder's cross-attention reads it."""

    blocks: Cache
    visible: tf.Tensor  # [rows, 1, 1, source length]


class _Stack(keras.Model):
    def __init__(self, config: ModelConfig, embeddings: Embeddings, blocks: list[Any]) -> None:
        super().__init__()
        self.embeddings, self.entry, self.blocks = embeddings, Entry(config), blocks
        self.norm = layer_norm(config) if config.norm == "pre" else None
        self.built = True

    def _leave(self, x: tf.Tensor) -> tf.Tensor:
        return x if self.norm is None else self.norm(x)


class Encoder(_Stack):
    def __init__(self, config: ModelConfig, embeddings: Embeddings) -> None:
        make = functools.partial(EncoderBlock, config)
        blocks = [shared_or_private(make, i < config.private_layers) for i in range(config.layers)]
        super().__init__(config, embeddings, blocks)

    def call(
        self, ids: tf.Tensor, languages: Sequence[int], random: Randomness | None = None
    ) -> Encoded:
        def through(block: EncoderBlock, x: tf.Tensor, visible: tf.Tensor, own: Any) -> tf.Tensor:
            return block(x, visible[:, None, None], random=own)

        x, positions = self.embeddings.encoder_vectors(ids), tf.range(tf.shape(ids)[1])
        x, visible = self.entry(x, positions, languages=languages, random=random), ids != PAD
        for block in self.blocks:
            x = by_language(block, languages, through, x, visible, random)
        return Encoded(self._leave(x), visible)


class Decoder(_Stack):
    def __init__(self, config: ModelConfig, embeddings: Embeddings) -> None:
        def block(is_private: bool) -> keras.Layer:
            private_output = config.private_attention_output and not is_private
            return shared_or_private(lambda: DecoderBlock(config, private_output), is_private)

        shared = 0 if config.private_decoder else config.layers - config.private_layers
        super().__init__(config, embeddings, [block(i >= shared) for i in range(config.layers)])
        self._heads, self._depth = config.heads, config.width // config.heads

    def remember(self, encoded: Encoded, languages: Sequence[int]) -> Memory:
        def project(block: DecoderBlock, states: tf.Tensor) -> KeysValues:
            return block.cross_attention.keys_values(states)

        blocks = [by_language(each, languages, project, encoded.states) for each in self.blocks]
        return Memory(blocks, encoded.visible[:, None, None])

    def empty_cache(self, rows: tf.Tensor, length: int | tf.Tensor) -> Cache:
        """Of a fixed size, as XLA needs, if `length` is a plain number. Otherwise it grows."""
        is_fixed = isinstance(length, int)
        zeros = tf.zeros([rows, self._heads, length * int(is_fixed), self._depth])
        return [(KeysValues if is_fixed else GrowingKeysValues)(zeros, zeros) for _ in self.blocks]

    def call(
        self,
        ids: tf.Tensor,
        positions: tf.Tensor,
        memory: Memory,
        languages: Sequence[int],
        cache: Cache | None = None,
        random: Randomness | None = None,
    ) -> tuple[tf.Tensor, Cache]:
        """States for all positions without `cache`, or for one with it; and the new cache.

        `positions` is [length], or [rows, length] for spans from within their sentences.
        """
        order = positions if cache else tf.range(tf.shape(ids)[1])

        def through(block: DecoderBlock, x: tf.Tensor, source: Any, kept: Any, own: Any) -> Any:
            return block(x, order, *source, cache=kept, languages=languages, random=own)

        x = self.embeddings.decoder_vectors(ids)
        x, new_cache = self.entry(x, positions, languages=languages, random=random), []
        for index, block in enumerate(self.blocks):
            source, kept = (memory.blocks[index], memory.visible), cache[index] if cache else None
            x, kept = by_language(block, languages, through, x, source, kept, random)
            new_cache.append(kept)
        return self._leave(x), new_cache
