"""What a regularizer sees, and what it returns."""

from dataclasses import dataclass
from typing import NamedTuple

import keras
import tensorflow as tf

from data_prep.text.symbols import FIRST_PIECE
from unmt_tf.data.randomness import Randomness
from unmt_tf.layers.embeddings import OutputLayer


class Loss(NamedTuple):
    """A sum and a count rather than a mean, so that it adds up across devices."""

    total: tf.Tensor
    count: tf.Tensor
    adversary: bool = False  # True: it trains only the adversary. False: everything else.

    @classmethod
    def over(cls, values: tf.Tensor, mask: tf.Tensor, adversary: bool = False) -> "Loss":
        return cls(tf.reduce_sum(values * mask), tf.reduce_sum(mask), adversary)


@dataclass(frozen=True)
class Side:
    ids: tf.Tensor  # [rows, length]
    embeddings: tf.Tensor  # [rows, length, width]
    mask: tf.Tensor  # [rows, length]: 1 for words; 0 for padding and special symbols
    table: tf.Tensor  # the encoder's for a synthetic sentence, the decoder's for a real one

    @classmethod
    def look_up(cls, ids: tf.Tensor, table: tf.Tensor) -> "Side":
        return cls(ids, tf.gather(table, ids), tf.cast(ids >= FIRST_PIECE, tf.float32), table)


@dataclass(frozen=True)
class Pair:
    """The paper's {X̃, Y}: generated sentences, and the real ones that they translate."""

    synthetic: Side
    real: Side
    direction: int  # 0 or 1: the language of `real`
    voc: OutputLayer  # of the language of `real`
    random: Randomness | None
    real_columns: tf.Tensor | None = None  # [rows, length]: where `voc` has each id of `real`

    @property
    def mask(self) -> tf.Tensor:
        """[rows]: 1 where both sentences have a word."""
        return tf.reduce_max(self.synthetic.mask, axis=1) * tf.reduce_max(self.real.mask, axis=1)


class Head(keras.Model):
    """Variables that training alone uses."""

    @property
    def adversary_variables(self) -> list[keras.Variable]:
        return []


class Regularizer(Head):
    """L_F of Eq. 5."""

    def call(self, pair: Pair) -> dict[str, Loss]:
        raise NotImplementedError

    def __call__(self, pair: Pair) -> dict[str, Loss]:
        return super().__call__(pair=pair)  # Keras takes only tensors by position.

    def refresh(self, table: tf.Tensor) -> None:
        """Recomputes what it keeps about the embeddings. Called every `reg.refresh` steps."""


def cosine(x: tf.Tensor, y: tf.Tensor) -> tf.Tensor:
    return tf.reduce_sum(tf.math.l2_normalize(x, -1) * tf.math.l2_normalize(y, -1), axis=-1)
