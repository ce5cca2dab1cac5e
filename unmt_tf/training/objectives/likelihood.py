"""−log P of Eq. 1 and 2, which denoising and back-translation get from one pass."""

from collections.abc import Mapping, Sequence

import tensorflow as tf

from data_prep.text.direction import Direction
from data_prep.text.symbols import PAD
from unmt_tf.model.embeddings import Embeddings, OutputLayer
from unmt_tf.model.randomness import Randomness
from unmt_tf.model.stacks import EncoderOutput
from unmt_tf.model.transformer import Transformer
from unmt_tf.regularizers.base import Loss
from unmt_tf.training.objectives.base import (
    Example,
    Stream,
    Translated,
    merge_languages,
    split_languages,
)


def cross_entropy(
    states: tf.Tensor, columns: tf.Tensor, output: OutputLayer, smoothing: float
) -> tf.Tensor:
    """[tokens]: the label-smoothed cross-entropy of [tokens, width] states and their targets.

    It is log Σ exp(logits) − E[logit], the expectation being under the smoothed labels. That is
    linear in the output layer, so only the first term needs all logits.
    """
    uniform = output.allowed / tf.reduce_sum(output.allowed)
    kernel = (1 - smoothing) * tf.gather(output.kernel, columns)
    kernel += smoothing * tf.reduce_sum(uniform[:, None] * output.kernel, axis=0)
    bias = (1 - smoothing) * tf.gather(output.bias, columns)
    bias += smoothing * tf.reduce_sum(uniform * output.bias)
    expected_logit = tf.reduce_sum(states * kernel, axis=1) + bias
    return tf.reduce_logsumexp(output.logits(states), axis=1) - expected_logit


def token_losses(
    embeddings: Embeddings, states: tf.Tensor, target: tf.Tensor, smoothing: float
) -> tf.Tensor:
    """[batch, length], for a `target` whose first half is in the first language."""
    states = tf.unstack(tf.reshape(states, [2, -1, states.shape[-1]]))
    columns = tf.unstack(tf.reshape(embeddings.to_columns(target, (0, 1)), [2, -1]))
    losses = []
    for language in (0, 1):
        output = embeddings.output_layer(language)
        losses.append(cross_entropy(states[language], columns[language], output, smoothing))
    return tf.reshape(tf.stack(losses), target.shape)


def loss_by_language(values: tf.Tensor, is_counted: tf.Tensor) -> list[Loss]:
    """Of each half of the batch."""
    masks = tf.split(tf.cast(is_counted, tf.float32), 2)
    return [Loss.over(half, mask) for half, mask in zip(tf.split(values, 2), masks, strict=True)]


def translate_together(
    model: Transformer,
    examples: Mapping[str, Example],
    directions: Mapping[str, Sequence[Direction]],
    smoothing: float,
) -> dict[str, Translated]:
    """Runs several objectives' examples through the model as one batch, which is faster.

    All three mappings go by the objectives' names. The batch is ordered by target language, and
    within that by objective, so that each half has one output layer.
    """
    if not examples:
        return {}
    sizes = [example.target.shape[0] // 2 for example in examples.values()]  # of each language
    source = _concatenate([example.source for example in examples.values()])
    target = _concatenate([example.target for example in examples.values()])
    keys = _concatenate([example.keys[:, None] for example in examples.values()])
    source_languages = []  # of each sentence
    for target_language in (0, 1):
        for name, size in zip(examples, sizes, strict=True):
            source_languages += [directions[name][target_language].source] * size

    random = Randomness(keys, Stream.DROPOUT)
    encoded = model.encode(source, source_languages, random)
    states = model(encoded, target, languages=(0, 1), random=random)
    losses = token_losses(model.embeddings, states, target, smoothing)

    losses, target = _split(losses, sizes), _split(target, sizes)
    encoder_states, encoder_mask = _split(encoded.states, sizes), _split(encoded.mask, sizes)
    return {
        name: Translated(
            loss_by_language(losses[index], target[index] != PAD),
            EncoderOutput(encoder_states[index], encoder_mask[index]),
        )
        for index, name in enumerate(examples)
    }


def _concatenate(arrays: Sequence[tf.Tensor]) -> tf.Tensor:
    """All their first halves, then all their second halves, padded to one length."""
    length = max(array.shape[1] for array in arrays)
    padded = [tf.pad(array, [(0, 0), (0, length - array.shape[1])]) for array in arrays]
    return merge_languages(tf.concat(list(map(split_languages, padded)), axis=1))


def _split(concatenated: tf.Tensor, sizes: Sequence[int]) -> list[tf.Tensor]:
    """Undoes `_concatenate`, but for the padding."""
    return list(map(merge_languages, tf.split(split_languages(concatenated), sizes, axis=1)))
