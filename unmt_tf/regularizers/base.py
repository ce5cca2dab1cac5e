"""The interface of a regularizer: the `Pair` that it is given and the `Loss` that it returns."""

import functools
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import keras
import tensorflow as tf

from data_prep.vocabulary.symbols import FIRST_SUBWORD
from unmt_tf.model.embeddings import OutputLayer
from unmt_tf.model.randomness import Randomness


class Loss(NamedTuple):
    """A mean loss, kept as a sum and a count so that it can be added up across devices."""

    total: tf.Tensor
    count: tf.Tensor
    # If true, this loss trains only the `adversary_variables`. If false, it trains all the others.
    adversary: bool = False

    @classmethod
    def over(cls, values: tf.Tensor, mask: tf.Tensor, adversary: bool = False) -> "Loss":
        """Returns the mean of `values` over the places where `mask`, of the same shape, is 1."""
        return cls(tf.reduce_sum(values * mask), tf.reduce_sum(mask), adversary)


@dataclass(frozen=True)
class Side:
    """One side of a batch of pairs: its synthetic sentences or its real ones.

    A "word" here is one item of the vocabulary, which may be a subword.
    """

    ids: tf.Tensor  # [batch, length]
    embeddings: tf.Tensor  # [batch, length, width]
    mask: tf.Tensor  # [batch, length]: 1 for words; 0 for padding and special symbols
    # [ids, width]: the encoder's matrix for synthetic sentences, and the decoder's for real ones
    embedding_matrix: tf.Tensor

    @classmethod
    def look_up(cls, ids: tf.Tensor, embedding_matrix: tf.Tensor) -> "Side":
        """Builds a side from [batch, length] ids, by looking them up in an [ids, width] matrix."""
        is_word = tf.cast(ids >= FIRST_SUBWORD, tf.float32)
        return cls(ids, tf.gather(embedding_matrix, ids), is_word, embedding_matrix)


@dataclass(frozen=True)
class Pair:
    """The paper's {X̃, Y} of Eq. 4: a batch of real sentences, and their generated translations."""

    synthetic: Side
    real: Side
    direction: int  # the language of `real`: 0 or 1, in the alphabetical order of the labels
    voc: OutputLayer  # the output layer for the language of `real`
    random: Randomness | None  # for the regularizer's own dropout
    real_columns: tf.Tensor | None = None  # [batch, length]: the column in `voc` of each real id
    # Maps [batch, length] ids and their language to the encoder's [batch, length, width] states.
    encoder: Callable[[tf.Tensor, int], tf.Tensor] | None = None
    translation_losses: tf.Tensor | None = None  # [batch, length]: Eq. 2 for each real id

    @functools.cached_property
    def synthetic_states(self) -> tf.Tensor:
        """Returns the encoder's [batch, length, width] states for the synthetic sentences.

        This costs a pass through the encoder, which runs only if a regularizer asks for it.
        """
        assert self.encoder is not None
        return self.encoder(self.synthetic.ids, 1 - self.direction)

    @functools.cached_property
    def real_states(self) -> tf.Tensor:
        """Returns the encoder's [batch, length, width] states for the real sentences."""
        assert self.encoder is not None
        return self.encoder(self.real.ids, self.direction)

    @property
    def mask(self) -> tf.Tensor:
        """Returns a [batch] mask that is 1 where both sentences have at least one word."""
        return tf.reduce_max(self.synthetic.mask, axis=1) * tf.reduce_max(self.real.mask, axis=1)


class Head(keras.Model):
    """A network that only training uses. It is in checkpoints, but not in the saved model."""

    @property
    def adversary_variables(self) -> list[keras.Variable]:
        """Returns the variables of any discriminator, which only adversary losses train."""
        return []


class Regularizer(Head):
    """The loss L_F of Eq. 5, which measures the gap between the two sides of a synthetic pair.

    A subclass implements `call`. XLA compiles it, so shapes must not depend on values. Some rows of
    a batch may be all padding, and their values must still be finite.
    """

    def build(self, input_shape: object = None) -> None:
        """Does nothing, so that Keras does not build the model by tracing `call`.

        Such a trace would leave its symbolic encoder states cached in the pair.
        """

    def call(self, pair: Pair) -> dict[str, Loss]:
        """Returns named losses for one direction. They are added up and weighted by λ."""
        raise NotImplementedError

    def __call__(self, pair: Pair) -> dict[str, Loss]:
        return super().__call__(pair=pair)  # Keras takes only tensors by position.

    def refresh(self, embedding_matrix: tf.Tensor) -> None:
        """Receives the encoder's [ids, width] embeddings every `reg.refresh` steps, outside XLA."""


def cosine(x: tf.Tensor, y: tf.Tensor) -> tf.Tensor:
    """Returns the cosine similarity of `x` and `y` along their last axis."""
    return tf.reduce_sum(tf.math.l2_normalize(x, -1) * tf.math.l2_normalize(y, -1), axis=-1)
