"""On-the-fly back-translation, and the regularization of its synthetic pairs."""

from collections.abc import Sequence

import tensorflow as tf

from unmt_tf.config.schema import Config
from unmt_tf.data.batches import Batch
from unmt_tf.data.noise import corrupt
from unmt_tf.data.randomness import Randomness
from unmt_tf.models.transformer import Transformer
from unmt_tf.objectives import base
from unmt_tf.objectives.base import Example, Losses, Scheduled
from unmt_tf.regularizers.base import Loss, Pair, Regularizer, Side


class BackTranslation:
    """Eq. 2: −log P(X | Ỹ) and −log P(Y | X̃). Eq. 5: L_F of both those pairs."""

    def __init__(self, config: Config, model: Transformer, regularizer: Regularizer | None) -> None:
        self._config, self._model, self._regularizer = config, model, regularizer
        first, second = config.languages
        self._directions = [f"{second}-{first}", f"{first}-{second}"]  # synthetic to real

    def example(self, batch: Batch, scheduled: Scheduled) -> Example:
        """Each synthetic source is the lexicon's translation or the model's greedy one."""
        real, keys, word_by_word = map(base.both_languages, batch)
        draw = Randomness(keys, base.CHOICE).uniform(keys.shape)
        from_lexicon = draw < scheduled["back_translation.word_by_word"]
        length = word_by_word.shape[1]
        # A limit of 0 skips a row, so generation takes no steps while the lexicon gives all.
        limits = tf.minimum(self._model.length_limits(real, (1, 0)), length)
        limits = tf.where(from_lexicon, 0, limits)
        generated = tf.stop_gradient(self._model.generate(real, (1, 0), limits, length))
        synthetic = tf.where(from_lexicon[:, None], word_by_word, generated)
        noise = self._config.back_translation.noise
        return Example(
            corrupt(synthetic, noise, Randomness(keys, base.NOISE)), real, keys, synthetic
        )

    def losses(self, example: Example, translation: Sequence[Loss]) -> Losses:
        names = [f"back_translation/{direction}" for direction in self._directions]
        return {
            "back_translation.weight": dict(zip(names, translation, strict=True)),
            "reg.weight": self._regularization(example),
        }

    def _regularization(self, example: Example) -> dict[str, Loss]:
        if self._regularizer is None:
            return {}
        embeddings, losses = self._model.embeddings, {}
        table = tf.convert_to_tensor(embeddings.table)
        halves = [
            tf.split(each, 2) for each in (example.clean_source, example.target, example.keys)
        ]
        for direction, (synthetic, real, keys) in enumerate(zip(*halves, strict=True)):
            sides = Side.look_up(synthetic, table), Side.look_up(real, table)
            voc, random = embeddings.output_layer(direction), Randomness(keys, base.HEAD)
            for name, loss in self._regularizer(
                Pair(*sides, direction, table, voc, random)
            ).items():
                losses[f"{name}/{self._directions[direction]}"] = loss
        return losses
