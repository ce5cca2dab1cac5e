"""The discriminator of both baselines in Table 1."""

import itertools
from typing import NamedTuple

import keras
import tensorflow as tf

from unmt_tf.model.basic import Linear
from unmt_tf.regularizers.base import Head


class Discriminator(Head):
    """A perceptron with leaky ReLU. It gives one logit for each vector."""

    def __init__(self, width: int, hidden: int, layers: int) -> None:
        super().__init__()
        widths = [width, *[hidden] * layers, 1]
        self.linears = [Linear(inputs, outputs) for inputs, outputs in itertools.pairwise(widths)]
        self.built = True

    @property
    def adversary_variables(self) -> list[keras.Variable]:
        return self.trainable_variables

    def call(self, x: tf.Tensor) -> tf.Tensor:
        for linear in self.linears[:-1]:
            x = tf.nn.leaky_relu(linear(x), 0.2)
        return self.linears[-1](x)[..., 0]


class GanLosses(NamedTuple):
    discriminator: tf.Tensor  # cross-entropy against the smoothed true label
    generator: tf.Tensor  # against the opposite label


def gan_losses(logits: tf.Tensor, true_label: int, smoothing: float) -> GanLosses:
    label = 1 - smoothing if true_label else smoothing
    return GanLosses(
        discriminator=tf.nn.softplus(logits) - label * logits,
        generator=tf.nn.softplus(logits) - (1 - label) * logits,
    )
