"""Builds the model, its objectives and the training step from a config."""

from collections.abc import Iterator
from pathlib import Path

import keras
import tensorflow as tf

from data_prep.pretrained import forget_checkpoints, open_checkpoint
from data_prep.stages.prepared import Prepared
from unmt_tf.config.schema import Config
from unmt_tf.model.imported import import_weights
from unmt_tf.model.saving import load_model, new_model
from unmt_tf.model.transformer import Transformer
from unmt_tf.training.data.batches import BatchShape, Shard
from unmt_tf.training.data.cached_pairs import SourceCache
from unmt_tf.training.objectives import build_objectives
from unmt_tf.training.schedules import scheduled_values
from unmt_tf.training.state import State
from unmt_tf.training.step import ByObjective, Report, Step


class Learner:
    """A model with all that it needs to take training steps. It writes no checkpoints or logs.

    Attributes:
        state: The variables of the model, the objectives and the optimizers.
        objectives: The terms of the loss, by name.
        step: The compiled training step.
    """

    def __init__(
        self,
        config: Config,
        data: Prepared,
        strategy: tf.distribute.Strategy,
        initial_model: Path | None = None,
        cache: SourceCache | None = None,
    ) -> None:
        """Creates the variables on the devices of `strategy`, and initialises them.

        Args:
            initial_model: A model folder whose weights to start from.
            cache: Where to store back-translations, if the config makes them ahead of the step.
        """
        self._config = config
        keras.utils.set_random_seed(config.seed)
        with strategy.scope():
            model = _initialized_model(config, data, initial_model)
            self.objectives = build_objectives(config, model, data, cache)
            heads = {
                name: objective.head
                for name, objective in self.objectives.items()
                if objective.head is not None
            }
            self.state = State(config.optimizer, model, heads)
        self.step = Step(config, strategy, self.state, self.objectives)

    @property
    def batch_shapes(self) -> list[BatchShape]:
        """Returns the batch shape of each length bucket, for the last objective that reads text."""
        batches = [objective.batches for objective in self.objectives.values() if objective.batches]
        return batches[-1].shapes

    def prepare(self, step: int) -> Iterator[None]:
        """Does the slow work that must precede `learn`, and yields wherever the run may stop."""
        for objective in self.objectives.values():
            yield from objective.prepare(step)

    def learn(self, step: int) -> Report:
        """Takes training step number `step`, counted from 1, and returns its losses."""

        def read(shard: Shard) -> ByObjective:
            return {
                name: objective.read(step, shard) for name, objective in self.objectives.items()
            }

        for objective in self.objectives.values():
            objective.before_step(step)
        report = self.step(read, scheduled_values(self._config, step))
        for objective in self.objectives.values():
            objective.after_step(step)
        return report


def _initialized_model(config: Config, data: Prepared, initial_model: Path | None) -> Transformer:
    """Returns a new model, with weights from `initial_model`, a public model or word vectors.

    If the config names none of these, the weights are random.
    """
    model = new_model(config.model, data.pipeline)
    if initial_model:
        model.set_weights(load_model(initial_model).model.get_weights())
    elif config.data.pretrained:
        checkpoint = open_checkpoint(config.data.pretrained, config.languages)
        import_weights(model, checkpoint, data.pipeline.codecs[0].subwords)
    elif config.model.starts_from_vectors and (vectors := data.embeddings()) is not None:
        model.embeddings.initialize(vectors)
    forget_checkpoints()
    return model
