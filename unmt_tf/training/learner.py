"""Puts a model, its objectives and their batches together."""

from pathlib import Path

import keras
import tensorflow as tf

from data_prep.pretrained import forget_checkpoints, open_checkpoint
from data_prep.stages import Prepared
from unmt_tf.config.schema import Config
from unmt_tf.models.folder import load_model, new_model
from unmt_tf.models.imported import import_weights
from unmt_tf.objectives import build_objectives
from unmt_tf.training.schedules import scheduled_values
from unmt_tf.training.step import Report, State, Step


class Learner:
    def __init__(
        self,
        config: Config,
        data: Prepared,
        strategy: tf.distribute.Strategy,
        first: Path | None = None,
    ) -> None:
        """`first` is the folder of a model to carry on from."""
        self._config = config
        keras.utils.set_random_seed(config.seed)
        with strategy.scope():
            model = new_model(config.model, data.pipeline)
            if first:
                model.set_weights(load_model(first)[0].get_weights())
            elif config.data.pretrained:
                checkpoint = open_checkpoint(config.data.pretrained, config.languages)
                import_weights(model, checkpoint, data.pipeline.codecs[0].pieces)
            elif config.model.starts_from_vectors:
                model.embeddings.start_from(data.embeddings(config.model.table_start == "vectors"))
            forget_checkpoints()
            self._objectives = build_objectives(config, model, data)
            self.state = State(config, model, self._objectives)
        self.step = Step(config, strategy, self.state, self._objectives)
        *_, last = (each.batches for each in self._objectives.values() if each.batches)
        self.shapes = last.shapes

    def learn(self, step: int) -> Report:
        """Takes the step of that number, counted from 1."""
        objectives = self._objectives
        for objective in objectives.values():
            objective.before_step(step)
        report = self.step(
            lambda *part: {name: each.read(step - 1, *part) for name, each in objectives.items()},
            scheduled_values(self._config, step),
        )
        for objective in objectives.values():
            objective.after_step(step)
        return report
