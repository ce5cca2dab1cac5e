"""One model for both directions.

Wherever a method takes `languages`, the rows form that many equal groups, one for each.
"""

import itertools
from collections.abc import Sequence

import keras
import tensorflow as tf

from data_prep.text.symbols import END, FIRST_START, PAD
from unmt_tf.config.schema import ModelConfig
from unmt_tf.data.randomness import Randomness
from unmt_tf.layers.basic import shape_of
from unmt_tf.layers.embeddings import Embeddings
from unmt_tf.layers.private import copy_for, for_each_row
from unmt_tf.models.stacks import Cache, Decoder, Encoded, Encoder, Memory
from unmt_tf.search.beam import beam_search
from unmt_tf.search.greedy import NextToken, greedy_search


class Transformer(keras.Model):
    def __init__(
        self, config: ModelConfig, pieces: Sequence[range], expansion: Sequence[int] = (1, 1)
    ) -> None:
        """For each language: its ids, and about how many of them a source id becomes."""
        super().__init__()
        self._expansion, self._language = tuple(expansion), config.language
        self.embeddings = Embeddings(config, pieces)
        self.encoder = Encoder(config, self.embeddings)
        self.decoder = Decoder(config, self.embeddings)
        self.built = True

    def block_matrices(self) -> list[keras.Variable]:
        """Those of attention and of the feed-forward layers."""
        blocks = [*self.encoder.blocks, *self.decoder.blocks]
        return [each for block in blocks for each in block.weights if each.ndim == 2]

    def start_tokens(self, rows: int | tf.Tensor, languages: Sequence[int]) -> tf.Tensor:
        is_named = self._language != "embedding"
        return for_each_row([FIRST_START + each if is_named else END for each in languages], rows)

    def opened(self, ids: tf.Tensor, languages: Sequence[int]) -> tf.Tensor:
        """[rows, 1 + length]: the ids after their start token. A row of padding stays one."""
        start = self.start_tokens(shape_of(ids)[0], languages)[:, None]
        return tf.concat([tf.where(ids[:, :1] == PAD, PAD, start), ids], axis=1)

    def encode(
        self, source: tf.Tensor, languages: Sequence[int], random: Randomness | None = None
    ) -> Encoded:
        """The last states are those of `source`. That of a start token may precede them."""
        ids = source if self._language == "target_token" else self.opened(source, languages)
        return self.encoder(ids, languages=languages, random=random)

    def call(
        self,
        encoded: Encoded,
        target: tf.Tensor,
        languages: Sequence[int],
        random: Randomness | None = None,
        positions: tf.Tensor | None = None,
    ) -> tf.Tensor:
        """[rows, length, width]: the state that predicts each token of `target`.

        With [rows, n] `positions`, the decoder reads and predicts only that span of each row.
        """
        previous = self.opened(target, languages)[:, :-1]
        if positions is None:
            positions = tf.range(tf.shape(target)[1])
        else:
            previous = tf.gather(previous, positions, batch_dims=1)
        memory = self.decoder.remember(encoded, languages)
        return self.decoder(previous, positions, memory, languages=languages, random=random)[0]

    def length_limits(self, source: tf.Tensor, languages: Sequence[int]) -> tf.Tensor:
        """[rows]: the most tokens that each translation may have; 0 for a row of padding."""
        lengths = tf.reduce_sum(tf.cast(source != PAD, tf.int32), axis=1)
        lengths *= for_each_row([self._expansion[each] for each in languages], shape_of(source)[0])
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
        rows, encoded = shape_of(source)[0], self.encode(source, [1 - each for each in languages])
        start = self.start_tokens(rows, languages)
        cache = self.decoder.empty_cache(rows * beam, length)
        next_token = self.next_token(self.decoder.remember(encoded, languages), languages)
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
            x, cache = self.decoder(ids, position[None], memory, languages=languages, cache=cache)
            groups = zip(outputs, tf.split(x[:, 0], len(languages)), strict=True)
            return tf.concat([output.logits(group) for output, group in groups], axis=0), cache

        return step

    def copy_encoder_to_decoder(self) -> None:
        """How XLM makes a translator of a masked language model. Cross-attention stays as it is."""
        encoder, decoder = self.encoder, self.decoder
        self.embeddings.decoder_table.assign(self.embeddings.table)
        pairs: list[tuple[keras.Layer, keras.Layer]] = [
            (encoder.entry, decoder.entry),
            (encoder.norm, decoder.norm),
            *itertools.pairwise(self.embeddings.readers),
        ]
        for language in (0, 1):
            for blocks in zip(encoder.blocks, decoder.blocks, strict=True):
                old, new = (copy_for(language, block) for block in blocks)
                pairs += [(old.attention, new.attention), (old.feed_forward, new.feed_forward)]
                pairs += [(old.norms[0], new.norms[0]), (old.norms[-1], new.norms[-1])]
        for old, new in pairs:
            if old is not None:
                new.set_weights(old.get_weights())
