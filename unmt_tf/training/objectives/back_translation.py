"""Back-translation (Eq. 2), and the regularization of its synthetic pairs (Eq. 5)."""

from collections.abc import Iterator, Mapping

import tensorflow as tf

from data_prep.common.direction import Direction
from data_prep.stages.prepared import Prepared
from data_prep.vocabulary.symbols import FIRST_SUBWORD
from unmt_tf.config.regularizers import build_regularizer
from unmt_tf.config.schema import Config
from unmt_tf.model.randomness import Randomness
from unmt_tf.model.transformer import Transformer
from unmt_tf.regularizers.base import Loss, Pair, Regularizer, Side
from unmt_tf.training.data.batches import MeanLengths, Shard
from unmt_tf.training.data.noise import corrupt
from unmt_tf.training.data.pairs import PairBatch, Pairs
from unmt_tf.training.objectives.base import (
    Example,
    Losses,
    Scheduled,
    Stream,
    Translated,
    TranslationObjective,
    merge_languages,
)


class BackTranslation(TranslationObjective[PairBatch]):
    """Trains on synthetic pairs: a real sentence X or Y, and its translation Ỹ or X̃ as the source.

    It gives Eq. 2, −log P(X | Ỹ) − log P(Y | X̃), and the regularizer's loss on both pairs, Eq. 5.
    """

    head: Regularizer | None
    directions: tuple[Direction, Direction] = (Direction.into(0), Direction.into(1))

    def __init__(self, config: Config, model: Transformer, data: Prepared, pairs: Pairs) -> None:
        super().__init__(config, model)
        self._pairs = pairs
        self.batches = pairs.batches
        self._word_boundaries = data.pipeline.word_boundaries()
        self.head = build_regularizer(config.reg, *model.embeddings.encoder_matrix.shape)
        if self.head is not None and not self.head.built:
            # A first call creates its variables, which must exist before the optimizer is built.
            ids = tf.fill([2, 2], FIRST_SUBWORD)
            self._regularization(Example(ids, ids, tf.zeros(2, tf.uint32), ids), tf.zeros([2, 2]))

    def mean_lengths(self) -> MeanLengths:
        return self._pairs.mean_lengths()

    def prepare(self, step: int) -> Iterator[None]:
        return self._pairs.prepare(step)

    def before_step(self, step: int) -> None:
        """Shows the regularizer the current embeddings, every `reg.refresh` steps."""
        if self.head is not None and (step - 1) % self._config.reg.refresh == 0:
            self.head.refresh(self._model.embeddings.encoder_vectors())

    def read(self, step: int, shard: Shard) -> PairBatch:
        return self._pairs.read(step, shard)

    def example(self, batch: PairBatch, scheduled: Scheduled) -> Example:
        """Gets the synthetic sources, and adds noise to the share `back_translation.noisy`."""
        batch = PairBatch(*map(merge_languages, batch))
        draw = Randomness(batch.keys, Stream.SOURCE_CHOICE).uniform(batch.keys.shape)
        draw = self._pairs.lexicon_first(batch, draw, scheduled)
        clean = self._pairs.sources_in_step(batch, draw, scheduled)
        noise, random = self._config.back_translation.noise, Randomness(batch.keys, Stream.NOISE)
        noisy = corrupt(clean, noise, random, self._word_boundaries)
        noise_is_on = scheduled["noise"]  # 1 until denoising.last_epoch, and 0 after it
        is_noisy = draw < noise_is_on * scheduled["back_translation.noisy"]
        return Example(tf.where(is_noisy[:, None], noisy, clean), batch.target, batch.keys, clean)

    def losses(self, example: Example, translated: Mapping[str, Translated]) -> Losses:
        by_target, _, token_losses = translated["back_translation"]
        translation = {
            self._name("back_translation", direction): by_target[direction.target]
            for direction in self.directions
        }
        regularization = self._regularization(example, token_losses)
        return {"back_translation.weight": translation, "reg.weight": regularization}

    def _regularization(self, example: Example, token_losses: tf.Tensor) -> dict[str, Loss]:
        """Returns the terms of Eq. 5, L_reg = L_F(X̃, Y) + L_F(Ỹ, X), by name."""
        if self.head is None:
            return {}
        embeddings = self._model.embeddings
        encoder_matrix, decoder_matrix = embeddings.encoder_vectors(), embeddings.decoder_vectors()
        synthetic, real = tf.split(example.clean_source, 2), tf.split(example.target, 2)
        keys = tf.split(example.keys, 2)
        translation_losses = tf.split(token_losses[:, : example.target.shape[1]], 2)
        losses = {}
        for direction in self.directions:
            language = direction.target
            pair = Pair(
                synthetic=Side.look_up(synthetic[language], encoder_matrix),
                real=Side.look_up(real[language], decoder_matrix),
                direction=language,
                voc=embeddings.output_layer(language),
                random=Randomness(keys[language], Stream.HEAD),
                real_columns=embeddings.to_columns(real[language], [language]),
                encoder=self._encoder_states,
                translation_losses=translation_losses[language],
            )
            for name, loss in self.head(pair).items():
                losses[self._name(name, direction)] = loss
        return losses

    def _encoder_states(self, ids: tf.Tensor, language: int) -> tf.Tensor:
        """Returns the encoder's state for each of `ids`, without dropout and without any BOS."""
        return self._model.encode(ids, [language]).states[:, -ids.shape[1] :]

    def _name(self, loss: str, direction: Direction) -> str:
        return f"{loss}/{direction.name(self._config.languages)}"
