"""One model for both directions.

Wherever a method takes `languages`, the batch is that many equal parts, one for each entry.
"""

import itertools
from collections.abc import Sequence

import keras
import tensorflow as tf

from data_prep.vocabulary.symbols import EOS, FIRST_BOS, PAD, max_output_length
from unmt_tf.config.schema import ModelConfig
from unmt_tf.model.basic import shape_of
from unmt_tf.model.batch_layout import PackedLayout
from unmt_tf.model.embeddings import Embeddings
from unmt_tf.model.language_specific import copy_for, repeat_for_batch
from unmt_tf.model.randomness import Randomness
from unmt_tf.model.stacks import Decoder, Encoder, EncoderOutput


class Transformer(keras.Model):
    def __init__(
        self, config: ModelConfig, subword_ids: Sequence[range], expansion: Sequence[int] = (1, 1)
    ) -> None:
        """For each language: its ids, and about how many of them a source id becomes."""
        super().__init__()
        self._expansion = tuple(expansion)
        self._language_marker = config.language
        self.encoder_needs_language = (
            config.language != "target_token" or config.language_specific_layers > 0
        )
        self.embeddings = Embeddings(config, subword_ids)
        self.encoder = Encoder(config, self.embeddings)
        self.decoder = Decoder(config, self.embeddings)
        self.built = True

    def block_matrices(self) -> list[keras.Variable]:
        """Those of attention and of the feed-forward layers."""
        blocks = [*self.encoder.blocks, *self.decoder.blocks]
        return [weight for block in blocks for weight in block.weights if weight.ndim == 2]

    def bos(self, batch_size: int | tf.Tensor, languages: Sequence[int]) -> tf.Tensor:
        """[batch]: the token that opens each sentence."""
        if self._language_marker == "embedding":
            return repeat_for_batch([EOS for _ in languages], batch_size)
        return repeat_for_batch([FIRST_BOS + language for language in languages], batch_size)

    def with_bos(self, ids: tf.Tensor, languages: Sequence[int]) -> tf.Tensor:
        """[batch, 1 + length]. A row of padding stays one."""
        bos = self.bos(shape_of(ids)[0], languages)[:, None]
        return tf.concat([tf.where(ids[:, :1] == PAD, PAD, bos), ids], axis=1)

    def marked(self, source: tf.Tensor, languages: Sequence[int]) -> tf.Tensor:
        """As the encoder reads it."""
        is_plain = self._language_marker == "target_token"
        return source if is_plain else self.with_bos(source, languages)

    def encode(
        self, source: tf.Tensor, languages: Sequence[int], random: Randomness | None = None
    ) -> EncoderOutput:
        """source: [batch, length] ids. Its states come last: that of a BOS may precede them."""
        return self.encoder(self.marked(source, languages), languages=languages, random=random)

    def call(
        self,
        encoded: EncoderOutput,
        target: tf.Tensor,
        languages: Sequence[int],
        random: Randomness | None = None,
        positions: tf.Tensor | None = None,
    ) -> tf.Tensor:
        """[batch, length, width]: by teacher forcing, the state that predicts each of `target`.

        With [batch, n] `positions`, the decoder reads and predicts only that span of each row.
        """
        previous = self.with_bos(target, languages)[:, :-1]
        if positions is None:
            positions = tf.range(tf.shape(target)[1])
        else:
            previous = tf.gather(previous, positions, batch_dims=1)
        memory = self.decoder.project_memory(encoded, languages)
        states, _ = self.decoder(previous, positions, memory, languages=languages, random=random)
        return states

    def run_packed(
        self,
        source: tf.Tensor,
        previous: tf.Tensor,
        packed_source: PackedLayout,
        packed_target: PackedLayout,
        source_languages: Sequence[int],
        random: Randomness | None = None,
    ) -> tuple[tf.Tensor, tf.Tensor]:
        """The encoder's and the decoder's states, for rows that each hold several pairs.

        `source` is `marked`, and `previous` is the decoder's input. The first half of the rows is
        into the first language. `source_languages` may be empty unless `encoder_needs_language`.
        """
        languages = (0, 1)
        encoded = self.encoder(
            source, languages=source_languages, random=random, packed=packed_source
        )
        memory = self.decoder.project_memory(encoded, languages)
        memory = memory._replace(mask=packed_target.attention_mask(packed_source))
        positions = packed_target.positions
        states, _ = self.decoder(
            previous, positions, memory, languages=languages, random=random, packed=packed_target
        )
        return encoded.states, states

    def max_output_lengths(self, source: tf.Tensor, languages: Sequence[int]) -> tf.Tensor:
        """[batch]: the most tokens of each translation into `languages`; 0 for a padding row."""
        lengths = tf.reduce_sum(tf.cast(source != PAD, tf.int32), axis=1)
        expansion = [self._expansion[language] for language in languages]
        limits = max_output_length(lengths, repeat_for_batch(expansion, shape_of(source)[0]))
        return tf.where(lengths > 0, limits, 0)

    def copy_encoder_to_decoder(self) -> None:
        """How XLM makes a translator of a masked language model. Cross-attention stays as it is."""
        encoder, decoder = self.encoder, self.decoder
        self.embeddings.decoder_matrix.assign(self.embeddings.encoder_matrix)
        twins: list[tuple[keras.Layer, keras.Layer]] = [
            (encoder.input_embedding, decoder.input_embedding),
            (encoder.norm, decoder.norm),
            *itertools.pairwise(self.embeddings.gates),
        ]
        for language in (0, 1):
            for blocks in zip(encoder.blocks, decoder.blocks, strict=True):
                old, new = (copy_for(language, block) for block in blocks)
                twins += [(old.attention, new.attention), (old.feed_forward, new.feed_forward)]
                twins += [(old.norms[0], new.norms[0]), (old.norms[-1], new.norms[-1])]
        for old, new in twins:
            if old is not None:
                new.set_weights(old.get_weights())
