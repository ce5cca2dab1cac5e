"""The auto-encoder regularizer of Ai & Fang (Eq. 7 and 8)."""

import tensorflow as tf

from unmt_tf.config.schema import RegularizerConfig
from unmt_tf.model.basic import FeedForward, Linear, sinusoids
from unmt_tf.model.randomness import dropout
from unmt_tf.regularizers.base import Loss, Pair, Regularizer, Side, cosine

DROPOUT = 0.1  # the noise on the auto-encoder's input


class AutoEncoder(Regularizer):
    """Pulls the two sentences of a pair together in the bottleneck of an auto-encoder.

    Both languages share one denoising auto-encoder of three layers.
    """

    def __init__(self, config: RegularizerConfig, vocabulary_size: int, width: int) -> None:
        super().__init__()
        self.width = width
        self.feed_forward = FeedForward(width, width, width)
        self.encode = FeedForward(width, width, width // 2)
        self.decode = Linear(width // 2, width)
        self.built = True

    def sentence(self, side: Side) -> tf.Tensor:
        """Returns Eq. 7's [batch, width] sentence vectors: the mean of FFN(x_i + P_i).

        The embeddings x are scaled by √width, as in the encoder, and P are the position encodings.
        """
        positions = sinusoids(tf.range(side.ids.shape[1]), self.width)
        words = self.feed_forward(side.embeddings * self.width**0.5 + positions)
        mask = side.mask[..., None]
        return tf.reduce_sum(words * mask, axis=1) / tf.maximum(tf.reduce_sum(mask, axis=1), 1)

    def call(self, pair: Pair) -> dict[str, Loss]:
        """Returns Eq. 8, 1 − the cosine of the two bottlenecks, and a reconstruction loss.

        Without the second loss, a constant bottleneck would minimise Eq. 8.
        """
        clean = [self.sentence(pair.synthetic), self.sentence(pair.real)]
        bottlenecks = [self.encode(dropout(vector, DROPOUT, pair.random)) for vector in clean]
        errors = tf.square(self.decode(tf.stack(bottlenecks)) - tf.stop_gradient(tf.stack(clean)))
        return {
            "autoencoder": Loss.over(1 - cosine(*bottlenecks), pair.mask),
            "reconstruction": Loss.over(tf.reduce_mean(errors, axis=[0, 2]), pair.mask),
        }
