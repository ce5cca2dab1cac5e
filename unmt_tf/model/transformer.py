"""The Transformer that translates in both directions.

Wherever a method takes `languages`, the batch consists of that many equal parts, and each entry is
the language, 0 or 1, of one part.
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
    """An encoder and a decoder with their embeddings, shared between two languages."""

    def __init__(
        self, config: ModelConfig, subword_ids: Sequence[range], expansion: Sequence[int] = (1, 1)
    ) -> None:
        """Builds the model with random weights.

        Args:
            subword_ids: The range of each language's subword ids.
            expansion: For each target language, about how many of its ids one source id becomes. It
                scales the limit on a translation's length.
        """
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
        """Returns the weight matrices of all attention and feed-forward layers."""
        blocks = [*self.encoder.blocks, *self.decoder.blocks]
        return [weight for block in blocks for weight in block.weights if weight.ndim == 2]

    def bos(self, batch_size: int | tf.Tensor, languages: Sequence[int]) -> tf.Tensor:
        """Returns the [batch] ids of the token that starts each sentence."""
        if self._language_marker == "embedding":
            return repeat_for_batch([EOS for _ in languages], batch_size)
        return repeat_for_batch([FIRST_BOS + language for language in languages], batch_size)

    def with_bos(self, ids: tf.Tensor, languages: Sequence[int]) -> tf.Tensor:
        """Prepends the start token to [batch, length] `ids`. A row of padding gets PAD instead."""
        bos = self.bos(shape_of(ids)[0], languages)[:, None]
        return tf.concat([tf.where(ids[:, :1] == PAD, PAD, bos), ids], axis=1)

    def marked(self, source: tf.Tensor, languages: Sequence[int]) -> tf.Tensor:
        """Returns `source` as the encoder reads it: with a start token, if the model uses one."""
        is_plain = self._language_marker == "target_token"
        return source if is_plain else self.with_bos(source, languages)

    def encode(
        self, source: tf.Tensor, languages: Sequence[int], random: Randomness | None = None
    ) -> EncoderOutput:
        """Encodes [batch, length] source ids.

        If the model adds a start token, its state comes first, and the output is one position
        longer.
        """
        return self.encoder(self.marked(source, languages), languages=languages, random=random)

    def call(
        self,
        encoded: EncoderOutput,
        target: tf.Tensor,
        languages: Sequence[int],
        random: Randomness | None = None,
        positions: tf.Tensor | None = None,
    ) -> tf.Tensor:
        """Returns the [batch, length, width] decoder states that predict the ids of `target`.

        The decoder reads the true previous tokens (teacher forcing). With [batch, n] `positions`,
        it reads and predicts only those positions of each row, as in MASS.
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
        """Returns the encoder's and the decoder's states for rows that each hold several pairs.

        Args:
            source: [rows, source length]: the packed result of `marked`.
            previous: [rows, length]: the decoder's packed input. The first half of the rows has its
                targets in the first language.
            packed_source: The layout of `source`.
            packed_target: The layout of `previous`.
            source_languages: The language of each equal part of `source`. It may be empty unless
                `encoder_needs_language`.
            random: The source of dropout, or None for no dropout.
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
        """Returns the [batch] limits on the tokens of each translation, or 0 for a padding row."""
        lengths = tf.reduce_sum(tf.cast(source != PAD, tf.int32), axis=1)
        expansion = [self._expansion[language] for language in languages]
        limits = max_output_length(lengths, repeat_for_batch(expansion, shape_of(source)[0]))
        return tf.where(lengths > 0, limits, 0)

    def copy_encoder_to_decoder(self) -> None:
        """Initialises the decoder from the encoder, as XLM does after masked language modelling.

        Cross-attention has no counterpart in the encoder, and keeps its weights.
        """
        encoder, decoder = self.encoder, self.decoder
        self.embeddings.decoder_matrix.assign(self.embeddings.encoder_matrix)
        copies: list[tuple[keras.Layer, keras.Layer]] = [
            (encoder.input_embedding, decoder.input_embedding),
            (encoder.norm, decoder.norm),
            *itertools.pairwise(self.embeddings.gates),
        ]
        for language in (0, 1):
            for blocks in zip(encoder.blocks, decoder.blocks, strict=True):
                original, copy = (copy_for(language, block) for block in blocks)
                copies += [
                    (original.attention, copy.attention),
                    (original.feed_forward, copy.feed_forward),
                ]
                copies += [(original.norms[0], copy.norms[0]), (original.norms[-1], copy.norms[-1])]
        for original, copy in copies:
            if original is not None:
                copy.set_weights(original.get_weights())
