"""The discriminator of both rivals in Table 1."""

import itertools

import keras
import tensorflow as tf

from unmt_tf.layers.basic import Linear
from unmt_tf.regularizers.base import Head


class Discriminator(Head):
    """A perceptron with leaky ReLU. It gives one logit for each vector."""

    def __init__(self, width: int, hidden: int, layers: int) -> None:
        super().__init__()
        self.linears = [
            Linear(*each) for each in itertools.pairwise([width, *[hidden] * layers, 1])
        ]
        self.built = True

    @property
    def adversary_variables(self) -> list[keras.Variable]:
        return self.trainable_variables

    def call(self, x: tf.Tensor) -> tf.Tensor:
        for linear in self.linears[:-1]:
            x = tf.nn.leaky_relu(linear(x), 0.2)
        return self.linears[-1](x)[..., 0]


def both_players(logits: tf.Tensor, truth: float, smoothing: float) -> list[tf.Tensor]:
    """Cross-entropy against the smoothed true label, for D, and against the other, for its foe."""
    label = abs(truth - smoothing)
    return [tf.nn.softplus(logits) - each * logits for each in (label, 1 - label)]
