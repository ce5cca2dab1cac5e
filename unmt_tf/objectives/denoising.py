"""Denoising language modelling."""

from collections.abc import Mapping

from data_prep.stages import Prepared
from unmt_tf.config.schema import Config
from unmt_tf.data.batches import Batch, sentence_batches
from unmt_tf.data.noise import corrupt
from unmt_tf.data.randomness import Randomness
from unmt_tf.models.transformer import Transformer
from unmt_tf.objectives import base
from unmt_tf.objectives.base import Example, Losses, Objective, Scheduled, Translated


class Denoising(Objective):
    """Eq. 1: −log P(X | X′) in each language, X′ being a corrupted X."""

    source_languages = (0, 1)

    def __init__(self, config: Config, model: Transformer, data: Prepared) -> None:
        super().__init__(config, model, data)
        self.batches = sentence_batches(config, data, "denoising")
        self._edges = data.pipeline.word_edges()

    def example(self, batch: Batch, scheduled: Scheduled) -> Example:
        ids, keys = base.both_languages(batch.ids), base.both_languages(batch.keys)
        noise, random = self._config.denoising.noise, Randomness(keys, base.NOISE)
        return Example(corrupt(ids, noise, random, self._edges), ids, keys, ids)

    def losses(self, example: Example, translated: Mapping[str, Translated]) -> Losses:
        names = [f"denoising/{language}" for language in self._config.languages]
        return {"denoising.weight": dict(zip(names, translated["denoising"].losses, strict=True))}
