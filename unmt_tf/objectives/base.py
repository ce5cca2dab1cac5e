"""What the step asks of an objective, and the translation loss that objectives share."""

from collections.abc import Sequence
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

    def losses(self, example: Example, translation: Sequence[Loss]) -> Losses:
        """`translation` is this example's part of `translation_losses`."""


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


def translation_losses(
    model: Transformer, examples: Sequence[Example], smoothing: float
) -> list[list[Loss]]:
    """−log P(target | source) a token, by example and then by target language, in one pass."""
    source, target = _joined([e.source for e in examples]), _joined([e.target for e in examples])
    random = Randomness(_joined([example.keys[:, None] for example in examples]), DROPOUT)
    states = model(source, target, languages=(0, 1), random=random)
    states = tf.unstack(tf.reshape(states, [2, -1, states.shape[-1]]))
    sizes = [example.target.shape[0] // 2 * target.shape[1] for example in examples]
    losses = []
    for language, ids in enumerate(tf.unstack(tf.reshape(target, [2, -1]))):
        output, columns = model.embeddings.output_layer(language), model.embeddings.to_columns(ids)
        values = cross_entropy(states[language], columns, output, smoothing)
        mask = tf.cast(ids != PAD, tf.float32)
        losses.append(map(Loss.over, tf.split(values, sizes), tf.split(mask, sizes)))
    return [list(each) for each in zip(*losses, strict=True)]


def _joined(arrays: Sequence[tf.Tensor]) -> tf.Tensor:
    """All rows of the first language, then all of the second, padded to one length."""
    length = max(array.shape[1] for array in arrays)
    padded = [tf.pad(array, [(0, 0), (0, length - array.shape[1])]) for array in arrays]
    return both_languages(tf.concat([tf.reshape(each, [2, -1, length]) for each in padded], 1))
