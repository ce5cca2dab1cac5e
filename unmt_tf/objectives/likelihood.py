"""−log P of Eq. 1 and 2, which denoising and back-translation get from one pass."""

from collections.abc import Sequence

import tensorflow as tf

from data_prep.text.symbols import PAD
from unmt_tf.data.randomness import Randomness
from unmt_tf.layers.embeddings import Embeddings, OutputLayer
from unmt_tf.models.stacks import Encoded
from unmt_tf.models.transformer import Transformer
from unmt_tf.objectives.base import DROPOUT, Example, Translated, both_languages
from unmt_tf.regularizers.base import Loss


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


def token_losses(
    embeddings: Embeddings, states: tf.Tensor, target: tf.Tensor, smoothing: float
) -> tf.Tensor:
    """[rows, length], for a `target` whose first half is in the first language."""
    states = tf.unstack(tf.reshape(states, [2, -1, states.shape[-1]]))
    columns = tf.unstack(tf.reshape(embeddings.to_columns(target, (0, 1)), [2, -1]))
    values = [
        cross_entropy(states[each], columns[each], embeddings.output_layer(each), smoothing)
        for each in (0, 1)
    ]
    return tf.reshape(tf.stack(values), target.shape)


def by_half(values: tf.Tensor, counted: tf.Tensor) -> list[Loss]:
    return list(map(Loss.over, tf.split(values, 2), tf.split(tf.cast(counted, tf.float32), 2)))


def translate_together(
    model: Transformer,
    examples: Sequence[Example],
    source_languages: Sequence[tuple[int, int]],
    smoothing: float,
) -> list[Translated]:
    if not examples:
        return []
    source, target = _joined([e.source for e in examples]), _joined([e.target for e in examples])
    random = Randomness(_joined([example.keys[:, None] for example in examples]), DROPOUT)
    rows = [example.target.shape[0] // 2 for example in examples]
    halves = [zip(half, rows, strict=True) for half in zip(*source_languages, strict=True)]
    languages = [language for half in halves for language, count in half for _ in range(count)]
    encoded = model.encode(source, languages, random)
    states = model(encoded, target, languages=(0, 1), random=random)
    values = token_losses(model.embeddings, states, target, smoothing)
    parts = (_parted(each, rows) for each in (values, target, *encoded))
    return [
        Translated(by_half(own, ids != PAD), Encoded(*read))
        for own, ids, *read in zip(*parts, strict=True)
    ]


def _joined(arrays: Sequence[tf.Tensor]) -> tf.Tensor:
    """All rows of the first language, then all of the second, padded to one length."""
    length = max(array.shape[1] for array in arrays)
    padded = [tf.pad(array, [(0, 0), (0, length - array.shape[1])]) for array in arrays]
    return both_languages(tf.concat([tf.reshape(each, [2, -1, length]) for each in padded], 1))


def _parted(joined: tf.Tensor, rows: Sequence[int]) -> list[tf.Tensor]:
    halves = tf.reshape(joined, [2, -1, *joined.shape[1:]])
    return list(map(both_languages, tf.split(halves, rows, axis=1)))
