"""One encoder and one decoder for both languages. The start token picks the output language.

Wherever a method takes `languages`, the rows form that many equal groups, one for each.
"""

from collections.abc import Sequence
from typing import NamedTuple

import keras
import tensorflow as tf

from data_prep.text.symbols import FIRST_START, PAD
from unmt_tf.config.schema import ModelConfig
from unmt_tf.data.randomness import Randomness, dropout
from unmt_tf.layers.attention import GrowingKeysValues, KeysValues
from unmt_tf.layers.basic import layer_norm, shape_of
from unmt_tf.layers.blocks import DecoderBlock, EncoderBlock
from unmt_tf.layers.embeddings import Embeddings
from unmt_tf.search.beam import beam_search
from unmt_tf.search.greedy import NextToken, greedy_search

Cache = list[KeysValues]  # one entry a decoder block


class Memory(NamedTuple):
    """An encoded source, as the decoder's cross-attention reads it."""

    blocks: Cache
    visible: tf.Tensor  # [rows, 1, 1, source length]


def _visible(ids: tf.Tensor) -> tf.Tensor:
    return (ids != PAD)[:, None, None, :]


def _start_tokens(rows: tf.Tensor, languages: Sequence[int]) -> tf.Tensor:
    return tf.repeat([FIRST_START + language for language in languages], rows // len(languages))


class Encoder(keras.Model):
    def __init__(self, config: ModelConfig, embeddings: Embeddings) -> None:
        super().__init__()
        self.rate, self.embeddings = config.dropout, embeddings
        self.blocks = [EncoderBlock(config) for _ in range(config.layers)]
        self.norm = layer_norm(config.width)
        self.built = True

    def call(self, ids: tf.Tensor, random: Randomness | None = None) -> tf.Tensor:
        """[rows, length] ids to [rows, length, width] states."""
        x = dropout(self.embeddings(ids, tf.range(tf.shape(ids)[1])), self.rate, random)
        for block in self.blocks:
            x = block(x, _visible(ids), random=random)
        return self.norm(x)


class Decoder(keras.Model):
    def __init__(self, config: ModelConfig, embeddings: Embeddings) -> None:
        super().__init__()
        self.rate, self.embeddings = config.dropout, embeddings
        self.blocks = [DecoderBlock(config) for _ in range(config.layers)]
        self.norm = layer_norm(config.width)
        self.built = True

    def remember(self, source: tf.Tensor, states: tf.Tensor) -> Memory:
        blocks = [block.cross_attention.keys_values(states) for block in self.blocks]
        return Memory(blocks, _visible(source))

    def empty_cache(self, rows: tf.Tensor, length: int | tf.Tensor) -> Cache:
        """Of a fixed size, as XLA needs, if `length` is a plain number. Otherwise it grows."""
        attention, is_fixed = self.blocks[0].attention, isinstance(length, int)
        zeros = tf.zeros([rows, attention.heads, length * int(is_fixed), attention.depth])
        return [(KeysValues if is_fixed else GrowingKeysValues)(zeros, zeros) for _ in self.blocks]

    def call(
        self,
        ids: tf.Tensor,
        positions: tf.Tensor,
        memory: Memory,
        cache: Cache | None = None,
        random: Randomness | None = None,
    ) -> tuple[tf.Tensor, Cache]:
        """States for all positions without `cache`, or for one with it; and the new cache."""
        x = dropout(self.embeddings(ids, positions), self.rate, random)
        new_cache = []
        for index, block in enumerate(self.blocks):
            own = cache[index] if cache else None
            x, own = block(
                x, positions, memory.blocks[index], memory.visible, cache=own, random=random
            )
            new_cache.append(own)
        return self.norm(x), new_cache


class Transformer(keras.Model):
    def __init__(
        self, config: ModelConfig, pieces: Sequence[range], expansion: Sequence[int] = (1, 1)
    ) -> None:
        """For each language: its ids, and about how many of them a source id becomes."""
        super().__init__()
        self._expansion = tuple(expansion)
        self.embeddings = Embeddings(pieces, config.width)
        self.encoder = Encoder(config, self.embeddings)
        self.decoder = Decoder(config, self.embeddings)
        self.built = True

    def call(
        self,
        source: tf.Tensor,
        target: tf.Tensor,
        languages: Sequence[int],
        random: Randomness | None = None,
    ) -> tf.Tensor:
        """[rows, target length, width]: the state that predicts each token of `target`."""
        memory = self.decoder.remember(source, self.encoder(source, random=random))
        start = _start_tokens(tf.shape(target)[0], languages)
        shifted = tf.ensure_shape(tf.concat([start[:, None], target[:, :-1]], 1), target.shape)
        return self.decoder(shifted, tf.range(tf.shape(target)[1]), memory, random=random)[0]

    def length_limits(self, source: tf.Tensor, languages: Sequence[int]) -> tf.Tensor:
        """[rows]: the most tokens that each translation may have; 0 for a row of padding."""
        lengths = tf.reduce_sum(tf.cast(source != PAD, tf.int32), axis=1)
        factors = [self._expansion[language] for language in languages]
        lengths *= tf.repeat(factors, shape_of(source)[0] // len(languages))
        return tf.where(lengths > 0, 3 * lengths // 2 + 5, 0)

    def generate(
        self,
        source: tf.Tensor,
        languages: Sequence[int],
        limits: tf.Tensor,
        length: int | tf.Tensor,
        beam: int = 1,
        length_penalty: float = 1.0,
    ) -> tf.Tensor:
        """[rows, length] ids of translations, with dropout off. No limit may exceed `length`."""
        rows = shape_of(source)[0]
        memory = self.decoder.remember(source, self.encoder(source))
        start, cache = _start_tokens(rows, languages), self.decoder.empty_cache(rows * beam, length)
        next_token = self.next_token(memory, languages)
        if beam == 1:
            columns = greedy_search(next_token, cache, start, limits, length)
        else:
            columns = beam_search(next_token, cache, start, limits, length, beam, length_penalty)
        return self.embeddings.to_ids(columns, languages)

    def next_token(self, memory: Memory, languages: Sequence[int]) -> NextToken:
        """One cached decoding step. Its tokens are columns of the output layer."""
        outputs = [self.embeddings.output_layer(language) for language in languages]

        def step(last: tf.Tensor, position: tf.Tensor, cache: Cache) -> tuple[tf.Tensor, Cache]:
            ids = self.embeddings.to_ids(last, languages)[:, None]
            states, cache = self.decoder(ids, position[None], memory, cache=cache)
            groups = zip(outputs, tf.split(states[:, 0], len(languages)), strict=True)
            return tf.concat([output.logits(group) for output, group in groups], axis=0), cache

        return step
