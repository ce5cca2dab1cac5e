"""Auto-encoder regularization."""

import tensorflow as tf

from unmt_tf.config.schema import RegularizerConfig
from unmt_tf.model.basic import FeedForward, Linear, sinusoids
from unmt_tf.model.randomness import dropout
from unmt_tf.regularizers.base import Loss, Pair, Regularizer, Side, cosine

DROPOUT = 0.1


class AutoEncoder(Regularizer):
    """One denoising auto-encoder of three layers, for both languages."""

    def __init__(self, config: RegularizerConfig, vocabulary_size: int, width: int) -> None:
        super().__init__()
        self.width = width
        self.feed_forward = FeedForward(width, width, width)
        self.encode = FeedForward(width, width, width // 2)
        self.decode = Linear(width // 2, width)
        self.built = True

    def sentence(self, side: Side) -> tf.Tensor:
        """Eq. 7: the mean of FFN(x_i + P_i), with x scaled as the encoder scales it."""
        positions = sinusoids(tf.range(side.ids.shape[1]), self.width)
        words = self.feed_forward(side.embeddings * self.width**0.5 + positions)
        mask = side.mask[..., None]
        return tf.reduce_sum(words * mask, axis=1) / tf.maximum(tf.reduce_sum(mask, axis=1), 1)

    def call(self, pair: Pair) -> dict[str, Loss]:
        """Eq. 8, and the reconstruction without which a constant bottleneck would be best."""
        clean = [self.sentence(pair.synthetic), self.sentence(pair.real)]
        bottlenecks = [self.encode(dropout(vector, DROPOUT, pair.random)) for vector in clean]
        errors = tf.square(self.decode(tf.stack(bottlenecks)) - tf.stop_gradient(tf.stack(clean)))
        return {
            "autoencoder": Loss.over(1 - cosine(*bottlenecks), pair.mask),
            "reconstruction": Loss.over(tf.reduce_mean(errors, axis=[0, 2]), pair.mask),
        }
