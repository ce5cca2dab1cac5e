"""Back-translation, and the regularization of its synthetic pairs."""

from collections.abc import Mapping

import tensorflow as tf

from data_prep.stages import Prepared
from data_prep.text.symbols import FIRST_PIECE
from unmt_tf.config.schema import Config
from unmt_tf.data.batches import Batch, sentence_batches
from unmt_tf.data.noise import corrupt
from unmt_tf.data.randomness import Randomness
from unmt_tf.models.transformer import Transformer
from unmt_tf.objectives import base
from unmt_tf.objectives.base import Example, Losses, Objective, Scheduled, Translated
from unmt_tf.regularizers import REGULARIZERS
from unmt_tf.regularizers.base import Loss, Pair, Regularizer, Side
from unmt_tf.regularizers.readings import READINGS


class BackTranslation(Objective):
    """Eq. 2: −log P(X | Ỹ) and −log P(Y | X̃). Eq. 5: L_F of both those pairs."""

    head: Regularizer | None
    source_languages = (1, 0)

    def __init__(self, config: Config, model: Transformer, data: Prepared) -> None:
        super().__init__(config, model, data)
        self.batches = sentence_batches(config, data, "back_translation")
        make = READINGS.get((config.reg.name, config.reg.reading), REGULARIZERS[config.reg.name])
        self.head = make(config.reg, *model.embeddings.table.shape)
        self._edges = data.pipeline.word_edges()
        first, second = config.languages
        self._directions = [f"{second}-{first}", f"{first}-{second}"]  # synthetic to real
        if self.head is not None and not self.head.built:  # Adam must know all of its variables.
            ids = tf.fill([2, 2], FIRST_PIECE)
            self._regularization(Example(ids, ids, tf.zeros(2, tf.uint32), ids))

    def before_step(self, step: int) -> None:
        if self.head is not None and (step - 1) % self._config.reg.refresh == 0:
            self.head.refresh(self._model.embeddings.encoder_vectors())

    def example(self, batch: Batch, scheduled: Scheduled) -> Example:
        real, keys, synthetic = map(base.both_languages, batch)
        own = self._config.back_translation
        draw = Randomness(keys, base.CHOICE).uniform(keys.shape)
        if own.mode == "live":
            from_lexicon = draw < scheduled["back_translation.word_by_word"]
            synthetic = self._generated(real, synthetic, from_lexicon)
        noisy = corrupt(synthetic, own.noise, Randomness(keys, base.NOISE), self._edges)
        is_noisy = draw < scheduled["noise"] * scheduled["back_translation.noisy"]
        return Example(tf.where(is_noisy[:, None], noisy, synthetic), real, keys, synthetic)

    def _generated(
        self, real: tf.Tensor, word_by_word: tf.Tensor, from_lexicon: tf.Tensor
    ) -> tf.Tensor:
        """Each synthetic source is the lexicon's translation or the model's greedy one."""
        length = word_by_word.shape[1]
        # A limit of 0 skips a row, so generation takes no steps while the lexicon gives all.
        limits = tf.minimum(self._model.length_limits(real, (1, 0)), length)
        limits = tf.where(from_lexicon, 0, limits)
        generated = tf.stop_gradient(self._model.generate(real, (1, 0), limits, length))
        return tf.where(from_lexicon[:, None], word_by_word, generated)

    def losses(self, example: Example, translated: Mapping[str, Translated]) -> Losses:
        translation = translated["back_translation"].losses
        names = [f"back_translation/{direction}" for direction in self._directions]
        return {
            "back_translation.weight": dict(zip(names, translation, strict=True)),
            "reg.weight": self._regularization(example),
        }

    def _regularization(self, example: Example) -> dict[str, Loss]:
        if self.head is None:
            return {}
        embeddings, losses = self._model.embeddings, {}
        tables = embeddings.encoder_vectors(), embeddings.decoder_vectors()
        halves = [
            tf.split(each, 2) for each in (example.clean_source, example.target, example.keys)
        ]
        for direction, (synthetic, real, keys) in enumerate(zip(*halves, strict=True)):
            sides = Side.look_up(synthetic, tables[0]), Side.look_up(real, tables[1])
            voc, random = embeddings.output_layer(direction), Randomness(keys, base.HEAD)
            pair = Pair(*sides, direction, voc, random, embeddings.to_columns(real, [direction]))
            for name, loss in self.head(pair).items():
                losses[f"{name}/{self._directions[direction]}"] = loss
        return losses
