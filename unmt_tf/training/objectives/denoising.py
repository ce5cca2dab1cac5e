"""Denoising auto-encoding (Eq. 1)."""

from collections.abc import Mapping

from data_prep.common.direction import Direction
from data_prep.stages.prepared import Prepared
from unmt_tf.config.schema import Config
from unmt_tf.model.randomness import Randomness
from unmt_tf.model.transformer import Transformer
from unmt_tf.training.data.batches import Batch, Purpose, Shard, sentence_batches
from unmt_tf.training.data.noise import corrupt
from unmt_tf.training.objectives.base import (
    Example,
    Losses,
    Scheduled,
    Stream,
    Translated,
    TranslationObjective,
    merge_languages,
)


class Denoising(TranslationObjective[Batch]):
    """Eq. 1: −log P(X | X′) in each language, where X′ is the sentence X with noise added."""

    directions = (Direction(source=0, target=0), Direction(source=1, target=1))

    def __init__(self, config: Config, model: Transformer, data: Prepared) -> None:
        super().__init__(config, model)
        self.batches = sentence_batches(config, config.denoising, data, Purpose.DENOISING)
        self._word_boundaries = data.pipeline.word_boundaries()

    def read(self, step: int, shard: Shard) -> Batch:
        return self.batches.read(step, shard)

    def example(self, batch: Batch, scheduled: Scheduled) -> Example:
        clean, keys = merge_languages(batch.ids), merge_languages(batch.keys)
        random = Randomness(keys, Stream.NOISE)
        noisy = corrupt(clean, self._config.denoising.noise, random, self._word_boundaries)
        return Example(source=noisy, target=clean, keys=keys, clean_source=clean)

    def losses(self, example: Example, translated: Mapping[str, Translated]) -> Losses:
        names = [f"denoising/{language}" for language in self._config.languages]
        return {"denoising.weight": dict(zip(names, translated["denoising"].losses, strict=True))}
