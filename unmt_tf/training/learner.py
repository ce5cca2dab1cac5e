"""Puts a model, its objectives and their batches together."""

from pathlib import Path

import keras
import numpy as np
import tensorflow as tf

from data_prep.stages import Prepared
from unmt_tf.config.schema import Config
from unmt_tf.data.batches import objective_batches
from unmt_tf.models.folder import load_model, new_model
from unmt_tf.regularizers import REGULARIZERS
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
            table, vectors = model.embeddings.table, data.embeddings()
            table.assign(np.where(vectors.any(axis=1, keepdims=True), vectors, table.numpy()))
            if first:
                model.set_weights(load_model(first)[0].get_weights())
            regularizer = REGULARIZERS[config.reg.name](config.reg, *table.shape)
            self.state = State(config, model, regularizer)
        self.step = Step(config, strategy, self.state)
        self._batches = objective_batches(config, data)
        self.shapes = self._batches[-1].shapes

    def learn(self, step: int) -> Report:
        """Takes the step of that number, counted from 1."""
        regularizer = self.state.regularizer
        if regularizer is not None and (step - 1) % self._config.reg.refresh == 0:
            regularizer.refresh(tf.convert_to_tensor(self.state.model.embeddings.table))
        return self.step(
            lambda part, parts: [batches(step - 1, part, parts) for batches in self._batches],
            scheduled_values(self._config, step),
        )
