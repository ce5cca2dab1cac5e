"""The interface between the training step and the objectives that make up its loss."""

import abc
import enum
from collections.abc import Iterator, Mapping
from typing import Any, Generic, NamedTuple, TypeAlias, TypeVar

import tensorflow as tf

from data_prep.common.direction import Direction
from unmt_tf.config.schema import Config
from unmt_tf.model.stacks import EncoderOutput
from unmt_tf.model.transformer import Transformer
from unmt_tf.regularizers.base import Head, Loss
from unmt_tf.training.data.batches import Batches, MeanLengths, Shard

Scheduled = dict[str, tf.Tensor]  # this step's `scheduled_values`, as scalar tensors
Losses = dict[str, dict[str, Loss]]  # by the config key of their weight, and then by their name
NoBatch: TypeAlias = tuple[()]

# Both are named tuples of arrays, so that they can be passed into a compiled function.
BatchT = TypeVar("BatchT", bound=tuple)
ExampleT = TypeVar("ExampleT", bound=tuple)


class Stream(enum.IntEnum):
    """The uses of a sentence's `Randomness`. Each has its own draws, which no other use shifts."""

    NOISE = 0
    DROPOUT = 1
    SOURCE_CHOICE = 2
    HEAD = 3
    SOFTMAX_SAMPLE = 4


class Example(NamedTuple):
    """Sentence pairs to train on. The first half of the rows has targets in the first language."""

    source: tf.Tensor  # [2 · batch, source length]
    target: tf.Tensor  # [2 · batch, length]
    keys: tf.Tensor  # [2 · batch]: the seed of each pair's dropout
    clean_source: tf.Tensor  # `source` before any noise was added


class Translated(NamedTuple):
    """What the model computed for one `Example`, in the forward pass that all of them share."""

    losses: list[Loss]  # −log P(target | source), for each target language
    encoded: EncoderOutput
    # [2 · batch, length or more]: the loss of each target token, or 0 if it is not counted
    token_losses: tf.Tensor


class Objective(abc.ABC, Generic[BatchT, ExampleT]):
    """One or more terms of the loss. It knows nothing of optimizers, devices or loss weights.

    For each step, counted from 1, the methods are called in this order:

        prepare, before_step, read    in Python; `read` returns a `BatchT`
        example                       compiled, without gradient; it returns an `ExampleT`
        losses                        compiled, under the gradient tape
        after_step                    in Python

    To add an objective, derive it from this class and list it in `build_objectives`.
    """

    batches: Batches | None = None  # where its sentences come from, if it reads any
    head: Head | None = None  # its own variables, which are checkpointed but not exported

    def __init__(self, config: Config, model: Transformer) -> None:
        self._config, self._model = config, model

    def prepare(self, step: int) -> Iterator[None]:
        """Does any slow work that `read` needs, and yields wherever the run may safely stop."""
        return iter(())

    def before_step(self, step: int) -> None:
        """Updates whatever must be current for this step, such as a table of neighbours."""

    @abc.abstractmethod
    def read(self, step: int, shard: Shard) -> BatchT:
        """Returns one shard of this step's batch as NumPy arrays."""

    @abc.abstractmethod
    def example(self, batch: BatchT, scheduled: Scheduled) -> ExampleT:
        """Turns a batch, whose arrays are now tensors, into the input of `losses`."""

    @abc.abstractmethod
    def losses(self, example: ExampleT, translated: Mapping[str, Translated]) -> Losses:
        """Returns the named losses, each as a sum and a count.

        `translated` holds the model's output for every `TranslationObjective`, by its name.
        """

    def after_step(self, step: int) -> None:
        """Changes variables after the update, such as to enforce a constraint."""


AnyObjective: TypeAlias = Objective[Any, Any]  # for collections of different objectives


class TranslationObjective(Objective[BatchT, Example]):
    """An objective that trains the model to produce a target sentence from a source.

    The step runs the examples of all such objectives through the model together.
    """

    batches: Batches
    directions: tuple[Direction, Direction]  # of the first and the second half of an example

    def mean_lengths(self) -> MeanLengths:
        """Returns the mean lengths of its sources and targets, which size the packed rows."""
        length = self.batches.mean_length()
        return MeanLengths(length, length)


class ObjectiveWithoutBatch(Objective[NoBatch, NoBatch]):
    """An objective whose losses depend only on weights, or on another objective's forward pass."""

    def read(self, step: int, shard: Shard) -> NoBatch:
        return ()

    def example(self, batch: NoBatch, scheduled: Scheduled) -> NoBatch:
        return batch


def merge_languages(array: tf.Tensor) -> tf.Tensor:
    """Reshapes [2, batch, ...] to [2 · batch, ...]."""
    return tf.reshape(array, [-1, *array.shape[2:]])


def split_languages(array: tf.Tensor) -> tf.Tensor:
    """Reshapes [2 · batch, ...] to [2, batch, ...]."""
    return tf.reshape(array, [2, -1, *array.shape[1:]])
