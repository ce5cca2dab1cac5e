"""Denoising language modelling."""

from collections.abc import Sequence

from unmt_tf.config.schema import Config
from unmt_tf.data.batches import Batch
from unmt_tf.data.noise import corrupt
from unmt_tf.data.randomness import Randomness
from unmt_tf.objectives import base
from unmt_tf.objectives.base import Example, Losses, Scheduled
from unmt_tf.regularizers.base import Loss


class Denoising:
    """Eq. 1: −log P(X | X′) in each language, X′ being a corrupted X."""

    def __init__(self, config: Config) -> None:
        self._config = config

    def example(self, batch: Batch, scheduled: Scheduled) -> Example:
        ids, keys = base.both_languages(batch.ids), base.both_languages(batch.keys)
        noised = corrupt(ids, self._config.denoising.noise, Randomness(keys, base.NOISE))
        return Example(noised, ids, keys, ids)

    def losses(self, example: Example, translation: Sequence[Loss]) -> Losses:
        names = [f"denoising/{language}" for language in self._config.languages]
        return {"denoising.weight": dict(zip(names, translation, strict=True))}
