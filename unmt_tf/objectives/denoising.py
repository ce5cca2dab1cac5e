"""Denoising language modelling."""

from unmt_tf.config.schema import Config
from unmt_tf.data.batches import Batch
from unmt_tf.data.noise import corrupt
from unmt_tf.data.randomness import Randomness
from unmt_tf.models.transformer import Transformer
from unmt_tf.objectives import base
from unmt_tf.objectives.base import Example, Losses, Scheduled


class Denoising:
    """Eq. 1: −log P(X | X′) in each language, X′ being a corrupted X."""

    def __init__(self, config: Config, model: Transformer) -> None:
        self._config, self._model = config, model

    def example(self, batch: Batch, scheduled: Scheduled) -> Example:
        ids, keys = base.both_languages(batch.ids), base.both_languages(batch.keys)
        noised = corrupt(ids, self._config.denoising.noise, Randomness(keys, base.NOISE))
        return Example(noised, ids, keys, ids)

    def losses(self, example: Example) -> Losses:
        losses = base.translation_losses(self._model, example, self._config.train.label_smoothing)
        names = [f"denoising/{language}" for language in self._config.languages]
        return {"denoising.weight": dict(zip(names, losses, strict=True))}
