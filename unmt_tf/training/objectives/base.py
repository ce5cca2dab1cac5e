"""What the step asks of an objective."""

import abc
import enum
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import tensorflow as tf

from data_prep.common.direction import Direction
from unmt_tf.config.schema import Config
from unmt_tf.model.stacks import EncoderOutput
from unmt_tf.model.transformer import Transformer
from unmt_tf.regularizers.base import Head, Loss
from unmt_tf.training.data.batches import Batches, MeanLengths, Shard

Scheduled = dict[str, tf.Tensor]  # this step's `scheduled_values`
Losses = dict[str, dict[str, Loss]]  # by the config key of their weight, then by name


class Stream(enum.IntEnum):
    """Of a sentence's `Randomness`. Each use has its own, so that none shifts another's draws."""

    NOISE = 0
    DROPOUT = 1
    SOURCE_CHOICE = 2
    HEAD = 3
    SOFTMAX_SAMPLE = 4


class Example(NamedTuple):
    """Pairs to translate. The first half of the batch has its target in the first language."""

    source: tf.Tensor  # [2 · batch, source length]
    target: tf.Tensor  # [2 · batch, length]
    keys: tf.Tensor  # [2 · batch]
    clean_source: tf.Tensor  # `source` before noise


class Translated(NamedTuple):
    """An `Example`'s part of the one pass through the model that all such examples share."""

    losses: list[Loss]  # −log P(target | source), by target language
    encoded: EncoderOutput
    token_losses: tf.Tensor  # [2 · batch, length or more]: its summands; 0 where none counts


class Objective(abc.ABC):
    """Reads a batch, makes an example of it, and gives losses. It knows no optimizer or weight.

    Steps count from 1.
    """

    batches: Batches | None = None
    head: Head | None = None  # variables that training alone needs
    # Of the two halves of the batch, if its examples are `Example`s for the shared pass.
    directions: tuple[Direction, Direction] | None = None

    def __init__(self, config: Config, model: Transformer) -> None:
        self._config, self._model = config, model

    def mean_lengths(self) -> MeanLengths:
        """Of its `Example`s, for which packing keeps room."""
        assert self.batches is not None
        return MeanLengths(*[self.batches.mean_length()] * 2)

    def prepare(self, step: int) -> Iterator[None]:
        """Any slow work that `read` needs. It yields wherever a run may stop."""
        return iter(())

    def before_step(self, step: int) -> None:  # noqa: B027
        """Runs eagerly."""

    def read(self, step: int, shard: Shard) -> Any:
        """NumPy arrays, which reach `example` as tensors."""
        return self.batches.read(step, shard) if self.batches else ()

    def example(self, batch: Any, scheduled: Scheduled) -> Any:
        """Runs in the compiled step, outside the gradient tape."""
        return batch

    @abc.abstractmethod
    def losses(self, example: Any, translated: Mapping[str, Translated]) -> Losses:
        """Runs under the tape. `translated` goes by the objectives' names."""

    def after_step(self, step: int) -> None:  # noqa: B027
        """Runs eagerly."""


def merge_languages(array: tf.Tensor) -> tf.Tensor:
    """[2, batch, ...] to [2 · batch, ...]."""
    return tf.reshape(array, [-1, *array.shape[2:]])


def split_languages(array: tf.Tensor) -> tf.Tensor:
    """[2 · batch, ...] to [2, batch, ...]."""
    return tf.reshape(array, [2, -1, *array.shape[1:]])
