"""What the step asks of an objective, and the translation loss that objectives share."""

from typing import NamedTuple, Protocol

import tensorflow as tf

from data_prep.text.symbols import PAD
from unmt_tf.data.batches import Batch
from unmt_tf.data.randomness import Randomness
from unmt_tf.layers.embeddings import OutputLayer
from unmt_tf.models.transformer import Transformer
from unmt_tf.regularizers.base import Loss

Scheduled = dict[str, tf.Tensor]  # this step's value of each schedule, by config key
Losses = dict[str, dict[str, Loss]]  # by the config key of their weight, then by name
NOISE, DROPOUT, CHOICE, HEAD = range(4)  # streams of randomness


class Example(NamedTuple):
    """The first half of the rows has its target in the first language."""

    source: tf.Tensor  # [2 · rows, source length]
    target: tf.Tensor  # [2 · rows, length]
    keys: tf.Tensor  # [2 · rows]
    clean_source: tf.Tensor  # `source` before noise


class Objective(Protocol):
    def example(self, batch: Batch, scheduled: Scheduled) -> Example:
        """Runs outside the gradient tape."""

    def losses(self, example: Example) -> Losses: ...


def both_languages(array: tf.Tensor) -> tf.Tensor:
    """[2, rows, ...] to [2 · rows, ...]."""
    return tf.reshape(array, [-1, *array.shape[2:]])


def cross_entropy(
    states: tf.Tensor, columns: tf.Tensor, output: OutputLayer, smoothing: float
) -> tf.Tensor:
    """Label-smoothed cross-entropy of [tokens, width] states.

    The expected logit is linear in the output layer, so only the normaliser needs all logits.
    """
    uniform = output.allowed / tf.reduce_sum(output.allowed)
    kernel = (1 - smoothing) * tf.gather(output.kernel, columns)
    kernel += smoothing * tf.reduce_sum(uniform[:, None] * output.kernel, axis=0)
    bias = (1 - smoothing) * tf.gather(output.bias, columns)
    bias += smoothing * tf.reduce_sum(uniform * output.bias)
    expected = tf.reduce_sum(states * kernel, axis=1) + bias
    return tf.reduce_logsumexp(output.logits(states), axis=1) - expected


def translation_losses(model: Transformer, example: Example, smoothing: float) -> list[Loss]:
    """−log P(target | source) a token, for the targets of each language."""
    random = Randomness(example.keys, DROPOUT)
    states = model(example.source, example.target, languages=(0, 1), random=random)
    states = tf.unstack(tf.reshape(states, [2, -1, states.shape[-1]]))
    losses = []
    for language, target in enumerate(tf.unstack(tf.reshape(example.target, [2, -1]))):
        output, columns = (
            model.embeddings.output_layer(language),
            model.embeddings.to_columns(target),
        )
        values = cross_entropy(states[language], columns, output, smoothing)
        losses.append(Loss.over(values, tf.cast(target != PAD, tf.float32)))
    return losses
