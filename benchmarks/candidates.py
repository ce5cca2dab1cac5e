"""Regularizers of our own, which reach the encoder. docs/results.md has their results.

python -m unmt_tf.train --reg benchmarks/candidates.py:Contrastive
"""

import keras
import tensorflow as tf

from unmt_tf import api
from unmt_tf.config.schema import RegularizerConfig
from unmt_tf.regularizers.alignment import double_cos

TEMPERATURE = 0.1
SPREAD = 0.5  # of the pairs' weights, whose mean is 1
_NEVER = -1e4


def _mean(values: tf.Tensor, mask: tf.Tensor, axis: int) -> tf.Tensor:
    return tf.reduce_sum(values * mask, axis) / tf.maximum(tf.reduce_sum(mask, axis), 1)


class Contrastive(api.Regularizer):
    """In the batch, each side's mean encoder state must pick out the other's (Pan et al. 2021)."""

    def __init__(self, width: int) -> None:
        super().__init__()

    def call(self, pair: api.Pair) -> dict[str, api.Loss]:
        x = _mean(pair.synthetic_states, pair.synthetic.mask[..., None], axis=1)
        y = _mean(pair.real_states, pair.real.mask[..., None], axis=1)
        cosines = tf.matmul(
            tf.math.l2_normalize(x, 1), tf.math.l2_normalize(y, 1), transpose_b=True
        )
        logits = tf.where(pair.mask[:, None] * pair.mask > 0, cosines / TEMPERATURE, _NEVER)
        both_ways = tf.nn.log_softmax(logits, axis=0) + tf.nn.log_softmax(logits, axis=1)
        return {"contrastive": api.Loss.over(-tf.linalg.diag_part(both_ways) / 2, pair.mask)}


class EncoderBagOfWords(api.Regularizer):
    """The synthetic sentence's mean encoder state predicts the real words (Weng et al. 2017)."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.map = keras.layers.Dense(width)

    def call(self, pair: api.Pair) -> dict[str, api.Loss]:
        sentence = _mean(pair.synthetic_states, pair.synthetic.mask[..., None], axis=1)
        log_probabilities = tf.nn.log_softmax(pair.voc.logits(self.map(sentence)))
        of_real = tf.gather(log_probabilities, pair.real_columns, batch_dims=1)
        return {"encoder_bow": api.Loss.over(-of_real, pair.real.mask * pair.mask[:, None])}


class AlignmentWeights(api.Regularizer):
    """Eq. 2 counts a pair from 0 to 2 times, by how well Algorithm 1 aligns it."""

    def __init__(self, width: int) -> None:
        super().__init__()

    def call(self, pair: api.Pair) -> dict[str, api.Loss]:
        cosines = double_cos(pair.synthetic, pair.real, RegularizerConfig().csls_k)
        best = tf.reduce_max(tf.where(pair.real.mask[:, None] > 0, cosines, _NEVER), axis=2)
        scores = tf.stop_gradient(_mean(best, pair.synthetic.mask, axis=1)) * pair.mask
        centred = (scores - _mean(scores, pair.mask, axis=0)) * pair.mask
        standard = centred * tf.math.rsqrt(_mean(centred**2, pair.mask, axis=0) + 1e-8)
        # Eq. 2 already counts each pair once, so this adds only the difference.
        change = tf.clip_by_value(SPREAD * standard, -1, 1)
        losses = pair.translation_losses
        is_counted = tf.cast(losses > 0, tf.float32)
        return {"reweighting": api.Loss.over(change[:, None] * losses, is_counted)}
