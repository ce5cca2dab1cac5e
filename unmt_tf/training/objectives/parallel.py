"""Supervised translation of the user's parallel sentences. It is in neither paper."""

import math
from collections.abc import Mapping

import numpy as np

from data_prep.stages.prepared import Prepared
from data_prep.text.direction import Direction
from unmt_tf.config.schema import Config
from unmt_tf.model.padding import pad
from unmt_tf.model.transformer import Transformer
from unmt_tf.regularizers.base import Loss
from unmt_tf.training.data.batches import Batches, Purpose, Shard
from unmt_tf.training.data.pairs import PairBatch
from unmt_tf.training.objectives.base import (
    Example,
    Losses,
    Objective,
    Scheduled,
    Translated,
    merge_languages,
)

_LONG_SOURCE = 0.99  # The quantile of a bucket's sources at which they are cut.


class Parallel(Objective):
    """−log P(Y | X) and −log P(X | Y) of real pairs.

    Beside back-translation, its batch grows with the number of pairs, and its weight with its
    batch. A few pairs then count for little in each step, and are not learned by heart.
    """

    directions = (Direction.into(0), Direction.into(1))
    batches: Batches

    def __init__(self, config: Config, model: Transformer, data: Prepared) -> None:
        super().__init__(config, model)
        self._sources, targets = zip(*data.parallel(), strict=True)
        tokens = full_batch = config.back_translation.batch_tokens
        if config.uses("back_translation.weight"):
            size = np.mean([len(text.ids) + len(text) for text in targets])
            tokens = min(full_batch, math.ceil(config.parallel.passes * size / config.train.steps))
        self._share = tokens / full_batch
        self.batches = Batches(
            targets, tokens, config.train.buckets, [config.seed, Purpose.PARALLEL]
        )
        self._source_lengths = [
            max(self._source_length(language, bucket) for language in (0, 1))
            for bucket in range(config.train.buckets)
        ]

    def _source_length(self, language: int, bucket: int) -> int:
        lengths = self._sources[language].lengths()[self.batches.members(language, bucket)]
        return 1 + int(np.quantile(lengths, _LONG_SOURCE, method="higher"))

    def read(self, step: int, shard: Shard) -> PairBatch:
        real = self.batches.read(step, shard)
        length = self._source_lengths[self.batches.bucket(step)]
        sources = [
            pad([text[n] for n in self.batches.sentence_numbers(step, language, shard)], length)
            for language, text in enumerate(self._sources)
        ]
        batch_size = self.batches.shape(step).sentences
        return PairBatch(real.ids, real.keys, shard.filled(np.stack(sources), batch_size))

    def example(self, batch: PairBatch, scheduled: Scheduled) -> Example:
        target, keys, source = map(merge_languages, batch)
        return Example(source, target, keys, clean_source=source)

    def losses(self, example: Example, translated: Mapping[str, Translated]) -> Losses:
        by_target = translated["parallel"].losses
        return {
            "parallel.weight": {
                f"parallel/{direction.name(self._config.languages)}": Loss(
                    self._share * by_target[direction.target].total,
                    by_target[direction.target].count,
                )
                for direction in self.directions
            }
        }
