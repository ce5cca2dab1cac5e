"""The cross-entropy of a token, over the whole output layer or over a sample of its columns."""

from typing import NamedTuple

import tensorflow as tf

from unmt_tf.model.embeddings import OutputLayer
from unmt_tf.model.randomness import Randomness

_ZIPF_EXPONENT = 0.75  # as in word2vec's negative sampling
_CERTAIN = 1e9  # a weight so high that its column is always drawn


class OutputSample(NamedTuple):
    """Some columns of an output layer, whose weighted sum estimates the sum over all columns."""

    columns: tf.Tensor  # [size]
    log_weights: tf.Tensor  # [size]: −log of each column's probability of being drawn


def draw_sample(targets: tf.Tensor, columns: int, size: int, random: Randomness) -> OutputSample:
    """Draws `size` of the `columns` by priority sampling (Duffield et al. 2007).

    Its weighted sums are unbiased. The batch's `targets` are drawn first, since they are the
    hardest to tell apart. The other columns are weighted by Zipf's law, because a vocabulary lists
    its tokens from common to rare.
    """
    is_target = tf.math.unsorted_segment_sum(tf.ones_like(targets), targets, columns) > 0
    by_rank = (1 + tf.range(columns, dtype=tf.float32)) ** -_ZIPF_EXPONENT
    weights = tf.where(is_target, _CERTAIN, by_rank)
    priorities = weights / (1 - random.uniform(tf.TensorShape([1, columns]))[0])
    top = tf.math.top_k(priorities, size + 1)
    drawn, threshold = top.indices[:size], top.values[size]
    return OutputSample(drawn, tf.math.log(tf.maximum(1.0, threshold / tf.gather(weights, drawn))))


def cross_entropy(
    states: tf.Tensor,
    columns: tf.Tensor,
    output: OutputLayer,
    smoothing: float,
    sample: OutputSample | None = None,
) -> tf.Tensor:
    """Returns the [tokens] label-smoothed cross-entropy of [tokens, width] `states`.

    `columns` holds each token's target, as a column of `output`. The loss is log Σ exp(logits) −
    E[logit], where the expectation is under the smoothed labels. The second term is linear in the
    output layer, so only the first needs all logits, or a `sample` of them.
    """
    uniform = output.allowed / tf.reduce_sum(output.allowed)
    target_kernel, target_bias = tf.gather(output.kernel, columns), tf.gather(output.bias, columns)
    kernel = (1 - smoothing) * target_kernel
    kernel += smoothing * tf.reduce_sum(uniform[:, None] * output.kernel, axis=0)
    bias = (1 - smoothing) * target_bias + smoothing * tf.reduce_sum(uniform * output.bias)
    expected_logit = tf.reduce_sum(states * kernel, axis=1) + bias
    if sample is None:
        return tf.reduce_logsumexp(output.logits(states), axis=1) - expected_logit

    kernel, bias, allowed = (tf.gather(array, sample.columns) for array in output)
    sampled = OutputLayer(kernel, bias + sample.log_weights, allowed)
    log_sum = tf.reduce_logsumexp(sampled.logits(states), axis=1)
    target_logit = tf.reduce_sum(states * target_kernel, axis=1) + target_bias
    # A small sample may miss a target, and the loss must still stay above 0.
    return tf.maximum(log_sum, target_logit) - expected_logit
