"""What a regularizer sees, and what it returns."""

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
    """A sum and a count rather than a mean, so that it adds up across devices."""

    total: tf.Tensor
    count: tf.Tensor
    adversary: bool = False  # True: it trains only the adversary. False: everything else.

    @classmethod
    def over(cls, values: tf.Tensor, mask: tf.Tensor, adversary: bool = False) -> "Loss":
        """The mean of the `values` where `mask`, of the same shape, is 1."""
        return cls(tf.reduce_sum(values * mask), tf.reduce_sum(mask), adversary)


@dataclass(frozen=True)
class Side:
    """The synthetic or the real sentences of a batch of pairs. A "word" is one id: a subword."""

    ids: tf.Tensor  # [batch, length]
    embeddings: tf.Tensor  # [batch, length, width]
    mask: tf.Tensor  # [batch, length]: 1 for words; 0 for padding and special symbols
    # [ids, width]: the encoder's for a synthetic sentence, the decoder's for a real one
    embedding_matrix: tf.Tensor

    @classmethod
    def look_up(cls, ids: tf.Tensor, embedding_matrix: tf.Tensor) -> "Side":
        is_word = tf.cast(ids >= FIRST_SUBWORD, tf.float32)
        return cls(ids, tf.gather(embedding_matrix, ids), is_word, embedding_matrix)

    @property
    def table(self) -> tf.Tensor:
        """The name that `embedding_matrix` has in release 0.1."""
        return self.embedding_matrix


@dataclass(frozen=True)
class Pair:
    """The paper's {X̃, Y}: generated sentences, and the real ones that they translate."""

    synthetic: Side
    real: Side
    direction: int  # the released name of `real_language`
    voc: OutputLayer  # of the language of `real`
    random: Randomness | None
    real_columns: tf.Tensor | None = None  # [batch, length]: where `voc` has each id of `real`
    # The shared encoder, from [batch, length] ids and their language to [batch, length, width].
    encoder: Callable[[tf.Tensor, int], tf.Tensor] | None = None
    translation_losses: tf.Tensor | None = None  # [batch, length]: Eq. 2 for each id of `real`

    @functools.cached_property
    def synthetic_states(self) -> tf.Tensor:
        """[batch, length, width]: the encoder's. It runs only for a regularizer that asks."""
        assert self.encoder is not None
        return self.encoder(self.synthetic.ids, 1 - self.real_language)

    @functools.cached_property
    def real_states(self) -> tf.Tensor:
        assert self.encoder is not None
        return self.encoder(self.real.ids, self.real_language)

    @property
    def real_language(self) -> int:
        """0 or 1."""
        return self.direction

    @property
    def mask(self) -> tf.Tensor:
        """[batch]: 1 where both sentences have a word."""
        return tf.reduce_max(self.synthetic.mask, axis=1) * tf.reduce_max(self.real.mask, axis=1)


class Head(keras.Model):
    """Variables that training alone uses. A saved translator does not have them."""

    @property
    def adversary_variables(self) -> list[keras.Variable]:
        """Those of a discriminator. Only losses with `adversary=True` train them."""
        return []


class Regularizer(Head):
    """L_F of Eq. 5."""

    def build(self, input_shape: object = None) -> None:
        """Without this Keras builds by a trace of `call`, whose states would stay in the pair."""

    def call(self, pair: Pair) -> dict[str, Loss]:
        """Named losses, which are added up and weighted by λ."""
        raise NotImplementedError

    def __call__(self, pair: Pair) -> dict[str, Loss]:
        return super().__call__(pair=pair)  # Keras takes only tensors by position.

    def refresh(self, table: tf.Tensor) -> None:
        """Called every `reg.refresh` steps with the encoder's embedding matrix, [ids, width]."""


def cosine(x: tf.Tensor, y: tf.Tensor) -> tf.Tensor:
    return tf.reduce_sum(tf.math.l2_normalize(x, -1) * tf.math.l2_normalize(y, -1), axis=-1)
