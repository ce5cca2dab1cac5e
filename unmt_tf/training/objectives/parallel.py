"""Supervised training on the user's parallel sentences. Neither paper has this objective."""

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
    Scheduled,
    Translated,
    TranslationObjective,
    merge_languages,
)


class Parallel(TranslationObjective[PairBatch]):
    """Gives −log P(Y | X) and −log P(X | Y) for real sentence pairs.

    The loss is scaled by the size of its batch relative to the back-translation batch. A small
    parallel text then counts for little in each step, so that the model does not memorise it.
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
        target, keys, source = map(merge_languages, (batch.target, batch.keys, batch.source))
        return Example(source, target, keys, clean_source=source)

    def losses(self, example: Example, translated: Mapping[str, Translated]) -> Losses:
        losses = {}
        for direction in self.directions:
            loss = translated["parallel"].losses[direction.target]
            name = f"parallel/{direction.name(self._config.languages)}"
            losses[name] = Loss(self._pairs.share_of_batch * loss.total, loss.count)
        return {"parallel.weight": losses}
