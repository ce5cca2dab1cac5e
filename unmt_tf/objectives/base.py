"""What the step asks of an objective."""

import abc
from collections.abc import Mapping
from typing import Any, NamedTuple

import tensorflow as tf

from data_prep.stages import Prepared
from unmt_tf.config.schema import Config
from unmt_tf.data.batches import Batches
from unmt_tf.models.stacks import Encoded
from unmt_tf.models.transformer import Transformer
from unmt_tf.regularizers.base import Head, Loss

Scheduled = dict[str, tf.Tensor]  # this step's value of each schedule, by config key
Losses = dict[str, dict[str, Loss]]  # by the config key of their weight, then by name
NOISE, DROPOUT, CHOICE, HEAD = range(4)  # streams of randomness


class Example(NamedTuple):
    """The first half of the rows has its target in the first language."""

    source: tf.Tensor  # [2 · rows, source length]
    target: tf.Tensor  # [2 · rows, length]
    keys: tf.Tensor  # [2 · rows]
    clean_source: tf.Tensor  # `source` before noise


class Translated(NamedTuple):
    """An example's part of the one pass through the model that all such examples share."""

    losses: list[Loss]  # −log P(target | source), by target language
    encoded: Encoded


class Objective(abc.ABC):
    """It knows no optimizer, weight or logger."""

    batches: Batches | None = None
    head: Head | None = None  # variables that training alone needs
    # Of the two halves' sources, if its examples are `Example`s for the shared pass.
    source_languages: tuple[int, int] | None = None

    def __init__(self, config: Config, model: Transformer, data: Prepared) -> None:
        self._config, self._model = config, model

    def read(self, step: int, part: int, parts: int) -> Any:
        """NumPy arrays: one of `parts` equal shares of the batch of a step, counted from 0."""
        return self.batches(step, part, parts) if self.batches else ()

    def example(self, batch: Any, scheduled: Scheduled) -> Any:
        """Runs in the step, outside the gradient tape."""
        return batch

    @abc.abstractmethod
    def losses(self, example: Any, translated: Mapping[str, Translated]) -> Losses:
        """`translated` goes by the objectives' names."""

    def before_step(self, step: int) -> None:  # noqa: B027
        """Runs eagerly. Steps count from 1."""

    def after_step(self, step: int) -> None: ...  # noqa: B027


def both_languages(array: tf.Tensor) -> tf.Tensor:
    """[2, rows, ...] to [2 · rows, ...]."""
    return tf.reshape(array, [-1, *array.shape[2:]])
