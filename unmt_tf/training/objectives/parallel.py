"""Supervised translation of the user's parallel sentences. It is in neither paper."""

from collections.abc import Mapping

from data_prep.common.direction import Direction
from data_prep.stages.prepared import Prepared
from unmt_tf.config.schema import Config
from unmt_tf.model.transformer import Transformer
from unmt_tf.regularizers.base import Loss
from unmt_tf.training.data.batches import MeanLengths, Shard
from unmt_tf.training.data.pairs import PairBatch, ParallelPairs
from unmt_tf.training.objectives.base import (
    Example,
    Losses,
    Objective,
    Scheduled,
    Translated,
    merge_languages,
)


class Parallel(Objective):
    """−log P(Y | X) and −log P(X | Y) of real pairs.

    Its weight grows with its batch, so a few pairs count for little in each step, and are not
    learned by heart.
    """

    directions = (Direction.into(0), Direction.into(1))

    def __init__(self, config: Config, model: Transformer, data: Prepared) -> None:
        super().__init__(config, model)
        self._pairs = ParallelPairs(config, data)
        self.batches = self._pairs.batches

    def mean_lengths(self) -> MeanLengths:
        return self._pairs.mean_lengths()

    def read(self, step: int, shard: Shard) -> PairBatch:
        return self._pairs.read(step, shard)

    def example(self, batch: PairBatch, scheduled: Scheduled) -> Example:
        target, keys, source = map(merge_languages, batch)
        return Example(source, target, keys, clean_source=source)

    def losses(self, example: Example, translated: Mapping[str, Translated]) -> Losses:
        by_target = translated["parallel"].losses
        return {
            "parallel.weight": {
                f"parallel/{direction.name(self._config.languages)}": Loss(
                    self._pairs.share_of_batch * by_target[direction.target].total,
                    by_target[direction.target].count,
                )
                for direction in self.directions
            }
        }
