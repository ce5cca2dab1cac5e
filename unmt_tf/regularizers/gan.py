"""The GAN regularizer of Ai & Fang (Eq. 12)."""

import keras
import tensorflow as tf

from unmt_tf.config.schema import RegularizerConfig
from unmt_tf.model.basic import FeedForward, Linear
from unmt_tf.regularizers.alignment import WordWise
from unmt_tf.regularizers.base import Loss, Pair


class Gan(WordWise):
    """Trains a linear map W to make synthetic words look like the real words aligned with them.

    Each direction has its own W, and its own discriminator D that tells Wx̃ from y.
    """

    def __init__(self, config: RegularizerConfig, vocabulary_size: int, width: int) -> None:
        super().__init__(config, vocabulary_size)
        self.generators = [Linear(width, width, "identity", bias=False) for _ in range(2)]
        self.discriminators = [FeedForward(width, width, 1) for _ in range(2)]
        self.built = True

    @property
    def adversary_variables(self) -> list[keras.Variable]:
        return [variable for d in self.discriminators for variable in d.trainable_variables]

    def call(self, pair: Pair) -> dict[str, Loss]:
        """Returns L_D and L_G of Eq. 12.

        D outputs a logit l, so −log D = softplus(−l) and −log(1 − D) = softplus(l).
        """
        x, y, mask = self.aligned_embeddings(pair)
        generator = self.generators[pair.direction]
        discriminator = self.discriminators[pair.direction]
        fake, real = discriminator(generator(x))[..., 0], discriminator(y)[..., 0]
        loss_d = tf.nn.softplus(fake) + tf.nn.softplus(-real)
        loss_g = tf.nn.softplus(-fake) + tf.nn.softplus(real)
        return {"gan_d": Loss.over(loss_d, mask, adversary=True), "gan_g": Loss.over(loss_g, mask)}
