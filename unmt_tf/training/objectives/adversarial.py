"""The +AL row of Table 1, the local GAN of Yang et al. 2018, which follows Lample et al. 2018."""

import itertools
from collections.abc import Mapping
from typing import NamedTuple

import keras
import tensorflow as tf

from unmt_tf.config.schema import Config
from unmt_tf.model.basic import Linear
from unmt_tf.model.transformer import Transformer
from unmt_tf.regularizers.base import Head, Loss
from unmt_tf.training.objectives.base import Losses, NoBatch, ObjectiveWithoutBatch, Translated


class Discriminator(Head):
    """A perceptron with leaky ReLUs, which maps [..., width] vectors to [...] logits."""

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
    """The losses of the two players of a GAN, each in the shape of the logits."""

    discriminator: tf.Tensor  # cross-entropy against the smoothed true label
    generator: tf.Tensor  # cross-entropy against the opposite label


def gan_losses(logits: tf.Tensor, true_label: int, smoothing: float) -> GanLosses:
    """Returns both players' losses for `logits` of inputs whose true label is 0 or 1.

    `smoothing` moves the label that far towards the other one.
    """
    label = 1 - smoothing if true_label else smoothing
    return GanLosses(
        discriminator=tf.nn.softplus(logits) - label * logits,
        generator=tf.nn.softplus(logits) - (1 - label) * logits,
    )


class EncoderAdversary(ObjectiveWithoutBatch):
    """Trains the encoder to hide the language of its input.

    A discriminator predicts the language from each encoder state of the denoising pass, and the
    encoder learns to mislead it.
    """

    head: Discriminator

    def __init__(self, config: Config, model: Transformer) -> None:
        super().__init__(config, model)
        section = config.adversarial
        self.head = Discriminator(config.model.width, section.hidden, section.layers)

    def losses(self, example: NoBatch, translated: Mapping[str, Translated]) -> Losses:
        encoded = translated["denoising"].encoded
        logits = tf.split(self.head(encoded.states), 2)
        masks = tf.split(tf.cast(encoded.mask, tf.float32), 2)
        smoothing, losses = self._config.adversarial.smoothing, {}
        for index, language in enumerate(self._config.languages):
            gan, mask = gan_losses(logits[index], index, smoothing), masks[index]
            losses[f"adversarial_d/{language}"] = Loss.over(gan.discriminator, mask, adversary=True)
            losses[f"adversarial_encoder/{language}"] = Loss.over(gan.generator, mask)
        return {"adversarial.weight": losses}
