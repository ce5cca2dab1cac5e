"""The bag-of-words regularizer of Ai & Fang (Eq. 9 and 10)."""

import tensorflow as tf

from unmt_tf.config.schema import RegularizerConfig
from unmt_tf.model.basic import FeedForward
from unmt_tf.model.embeddings import OutputLayer
from unmt_tf.regularizers.base import Loss, Pair, Regularizer


def summed_logits(words: tf.Tensor, mask: tf.Tensor, voc: OutputLayer) -> tf.Tensor:
    """Returns Eq. 9's Σ_i Voc(word_i) as [batch, columns], for [batch, length, width] `words`.

    `Voc` is linear, so the words are summed first and projected once.
    """
    total = tf.reduce_sum(words * mask[..., None], axis=1)
    count = tf.reduce_sum(mask, axis=1, keepdims=True)
    return tf.matmul(total, voc.kernel, transpose_b=True) + count * voc.bias


class BagOfWords(Regularizer):
    """Trains a synthetic sentence to predict the same bag of words as its real sentence does."""

    def __init__(self, config: RegularizerConfig, vocabulary_size: int, width: int) -> None:
        super().__init__()
        self.feed_forward = FeedForward(width, width, width)
        self.built = True

    def scores(self, pair: Pair) -> tuple[tf.Tensor, tf.Tensor]:
        """Returns Eq. 9's [batch, columns] scores: X̃_s before its sigmoid, and Y_s."""
        synthetic, real, voc = pair.synthetic, pair.real, pair.voc
        logits = summed_logits(self.feed_forward(synthetic.embeddings), synthetic.mask, voc)
        return logits, tf.sigmoid(summed_logits(real.embeddings, real.mask, voc))

    def call(self, pair: Pair) -> dict[str, Loss]:
        """Returns Eq. 10: the cross-entropy of the synthetic scores against the real ones."""
        logits, target = self.scores(pair)
        allowed = pair.voc.allowed
        entropy = tf.nn.sigmoid_cross_entropy_with_logits(tf.stop_gradient(target), logits)
        mean = tf.reduce_sum(entropy * allowed, axis=1) / tf.reduce_sum(allowed)
        return {"bow": Loss.over(mean, pair.mask)}
