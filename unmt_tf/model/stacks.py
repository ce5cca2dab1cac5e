"""The encoder and the decoder. Both languages share them, except for language-specific layers."""

from collections.abc import Sequence
from typing import NamedTuple

import keras
import tensorflow as tf

from data_prep.vocabulary.symbols import PAD
from unmt_tf.config.schema import ModelConfig
from unmt_tf.model.attention import GrowingKeysValues, KeysValues
from unmt_tf.model.basic import layer_norm
from unmt_tf.model.batch_layout import PackedLayout
from unmt_tf.model.blocks import DecoderBlock, EncoderBlock
from unmt_tf.model.embeddings import Embeddings
from unmt_tf.model.input_embedding import InputEmbedding
from unmt_tf.model.language_specific import apply_by_language, shared_or_specific
from unmt_tf.model.randomness import Randomness

Cache = list[KeysValues]  # one entry for each decoder block


class EncoderOutput(NamedTuple):
    """The encoder's states for a batch of sources."""

    states: tf.Tensor  # [batch, length, width]
    mask: tf.Tensor  # [batch, length]: the states that a decoder may attend to


class Memory(NamedTuple):
    """An encoded source, projected to the keys and values that the decoder attends to."""

    blocks: Cache
    mask: tf.Tensor  # [batch, 1, 1 or target length, source length]


class _Stack(keras.Model):
    """The layers that the encoder and the decoder have in common."""

    def __init__(
        self, config: ModelConfig, embeddings: Embeddings, blocks: list[keras.Layer]
    ) -> None:
        super().__init__()
        self.embeddings = embeddings
        self.input_embedding = InputEmbedding(config)
        self.blocks = blocks
        self.norm = layer_norm(config) if config.norm == "pre" else None
        self.built = True

    def _final_norm(self, x: tf.Tensor) -> tf.Tensor:
        return x if self.norm is None else self.norm(x)


class Encoder(_Stack):
    """The encoder. Its lowest `model.language_specific_layers` have a copy for each language."""

    def __init__(self, config: ModelConfig, embeddings: Embeddings) -> None:
        blocks = [
            shared_or_specific(
                lambda: EncoderBlock(config), index < config.language_specific_layers
            )
            for index in range(config.layers)
        ]
        super().__init__(config, embeddings, blocks)

    def call(
        self,
        ids: tf.Tensor,
        languages: Sequence[int],
        random: Randomness | None = None,
        packed: PackedLayout | None = None,
    ) -> EncoderOutput:
        """Encodes [batch, length] `ids`, which have an equal part for each of `languages`.

        Dropout is off without `random`. `packed` describes rows that hold several sentences.
        """

        def run_block(
            block: EncoderBlock, x: tf.Tensor, mask: tf.Tensor, random: Randomness | None
        ) -> tf.Tensor:
            return block(x, mask, random=random)

        mask = ids != PAD
        if packed is None:
            positions, attention_mask = tf.range(tf.shape(ids)[1]), mask[:, None, None]
        else:
            positions, attention_mask = packed.positions, packed.attention_mask(packed)
        x = self.embeddings.encoder_vectors(ids)
        x = self.input_embedding(x, positions, languages=languages, random=random)
        for block in self.blocks:
            x = apply_by_language(block, languages, run_block, x, attention_mask, random)
        return EncoderOutput(self._final_norm(x), mask)


class Decoder(_Stack):
    """The decoder. Its highest `model.language_specific_layers` have a copy for each language."""

    def __init__(self, config: ModelConfig, embeddings: Embeddings) -> None:
        def make_block(is_specific: bool) -> keras.Layer:
            specific_output = config.language_specific_attention_output and not is_specific
            return shared_or_specific(lambda: DecoderBlock(config, specific_output), is_specific)

        shared = config.layers - config.language_specific_layers
        if config.language_specific_decoder:
            shared = 0
        blocks = [make_block(index >= shared) for index in range(config.layers)]
        super().__init__(config, embeddings, blocks)
        self._heads = config.heads
        self._head_width = config.width // config.heads

    def project_memory(self, encoded: EncoderOutput, languages: Sequence[int]) -> Memory:
        """Computes every block's cross-attention keys and values, for the target `languages`."""

        def project(block: DecoderBlock, states: tf.Tensor) -> KeysValues:
            return block.cross_attention.keys_values(states)

        keys_values = [
            apply_by_language(block, languages, project, encoded.states) for block in self.blocks
        ]
        return Memory(keys_values, encoded.mask[:, None, None])

    def empty_cache(self, batch_size: tf.Tensor, length: int | tf.Tensor) -> Cache:
        """Returns a self-attention cache for decoding up to `length` positions.

        If `length` is a Python integer, the cache has that fixed size, as XLA needs. If it is a
        tensor, the cache starts empty and grows.
        """
        if isinstance(length, int):
            zeros = tf.zeros([batch_size, self._heads, length, self._head_width])
            return [KeysValues(zeros, zeros) for _ in self.blocks]
        unknown_zero = 0 * length  # `tf.while_loop` lets only an axis of unknown size grow.
        nothing = tf.zeros([batch_size, self._heads, unknown_zero, self._head_width])
        return [GrowingKeysValues(nothing, nothing) for _ in self.blocks]

    def call(
        self,
        ids: tf.Tensor,
        positions: tf.Tensor,
        memory: Memory,
        languages: Sequence[int],
        cache: Cache | None = None,
        random: Randomness | None = None,
        packed: PackedLayout | None = None,
    ) -> tuple[tf.Tensor, Cache]:
        """Returns the [batch, length, width] states for `ids`, and the updated cache.

        Args:
            ids: [batch, length]: the whole input, or only the newest token if there is a `cache`.
            positions: [length], or [batch, length] if the rows differ: each id's position in its
                sentence.
            memory: The result of `project_memory`.
            languages: The target language of each equal part of the batch.
            cache: The keys and values of the earlier positions, when decoding step by step.
            random: The source of dropout, or None for no dropout.
            packed: The layout of the rows, if each holds several sentences.
        """
        order = positions if cache else tf.range(tf.shape(ids)[1])  # for the causal mask

        def run_block(
            block: DecoderBlock,
            x: tf.Tensor,
            source: KeysValues,
            source_mask: tf.Tensor,
            block_cache: KeysValues | None,
            random: Randomness | None,
            packed: PackedLayout | None,
        ) -> tuple[tf.Tensor, KeysValues]:
            others = {"cache": block_cache, "languages": languages, "random": random}
            return block(x, order, source, source_mask, packed=packed, **others)

        x = self.embeddings.decoder_vectors(ids)
        x = self.input_embedding(x, positions, languages=languages, random=random)
        new_cache = []
        for index, block in enumerate(self.blocks):
            inputs = x, memory.blocks[index], memory.mask, cache[index] if cache else None, random
            x, block_cache = apply_by_language(block, languages, run_block, *inputs, packed)
            new_cache.append(block_cache)
        return self._final_norm(x), new_cache
