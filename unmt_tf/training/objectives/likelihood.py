"""−log P of Eq. 1 and 2, which denoising and back-translation get from one pass."""

import functools
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import tensorflow as tf

from data_prep.text.direction import Direction
from data_prep.text.symbols import PAD
from unmt_tf.model.embeddings import Embeddings
from unmt_tf.model.randomness import Randomness
from unmt_tf.model.stacks import EncoderOutput
from unmt_tf.model.transformer import Transformer
from unmt_tf.regularizers.base import Loss
from unmt_tf.training.data.batches import MeanLengths
from unmt_tf.training.data.packed_rows import RowShape, lay_out
from unmt_tf.training.objectives.base import (
    Example,
    Stream,
    Translated,
    merge_languages,
    split_languages,
)
from unmt_tf.training.objectives.softmax import cross_entropy, draw_sample


class Packing(NamedTuple):
    row_length: int  # in target tokens, roughly
    means: Sequence[MeanLengths]  # of each example


class _Pass(NamedTuple):
    """What the model makes of a batch of pairs, with one pair in each row."""

    losses: tf.Tensor  # [batch, length]
    is_counted: tf.Tensor  # [batch, length]
    encoded: EncoderOutput


def token_losses(
    embeddings: Embeddings,
    states: tf.Tensor,
    target: tf.Tensor,
    smoothing: float,
    sample_size: int = 0,
    keys: tf.Tensor | None = None,
) -> tf.Tensor:
    """[batch, length], for a `target` whose first half is in the first language.

    With a `sample_size`, the softmax is sampled, by the first of the batch's `keys`.
    """
    states = tf.unstack(tf.reshape(states, [2, -1, states.shape[-1]]))
    columns = tf.unstack(tf.reshape(embeddings.to_columns(target, (0, 1)), [2, -1]))
    random = None if keys is None else Randomness(keys[:1], Stream.SOFTMAX_SAMPLE)
    losses = []
    for language in (0, 1):
        output, sample = embeddings.output_layer(language), None
        if random is not None and 0 < sample_size < output.bias.shape[0]:
            sample = draw_sample(columns[language], output.bias.shape[0], sample_size, random)
        losses.append(cross_entropy(states[language], columns[language], output, smoothing, sample))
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
    packing: Packing | None = None,
    sample_size: int = 0,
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
    losses_of = functools.partial(
        token_losses, model.embeddings, smoothing=smoothing, sample_size=sample_size, keys=keys
    )
    if packing is None:
        source_languages = []  # of each sentence
        for target_language in (0, 1):
            for name, size in zip(examples, sizes, strict=True):
                source_languages += [directions[name][target_language].source] * size
        random = Randomness(keys, Stream.DROPOUT)
        encoded = model.encode(source, source_languages, random)
        states = model(encoded, target, languages=(0, 1), random=random)
        whole = _Pass(losses_of(states, target), target != PAD, encoded)
    else:
        longest = source.shape[1], target.shape[1]
        shape = RowShape.fitting(sizes, packing.means, longest, packing.row_length)
        whole = _packed_pass(model, source, target, keys, shape, losses_of)

    parts = zip(*(_split(array, sizes) for array in tf.nest.flatten(whole)), strict=True)
    passes = [tf.nest.pack_sequence_as(whole, list(part)) for part in parts]
    return {
        name: Translated(loss_by_language(part.losses, part.is_counted), part.encoded)
        for name, part in zip(examples, passes, strict=True)
    }


def _packed_pass(
    model: Transformer,
    source: tf.Tensor,
    target: tf.Tensor,
    keys: tf.Tensor,
    shape: RowShape,
    losses_of: Callable[[tf.Tensor, tf.Tensor], tf.Tensor],
) -> _Pass:
    """A pair that finds no room in the rows is not counted."""
    sources, targets = lay_out(source, target, shape)
    first_pairs = tf.maximum(targets.packed.sentences[:, 0] - 1, 0)
    random = Randomness(tf.gather(keys, first_pairs), Stream.DROPOUT)
    previous = model.with_bos(target, (0, 1))[:, :-1]
    encoder_states, states = model.run_packed(
        sources.pack(source), targets.pack(previous), sources.packed, targets.packed, random
    )
    losses = targets.unpack(losses_of(states, targets.pack(target)))
    encoded = EncoderOutput(sources.unpack(encoder_states), sources.is_placed)
    return _Pass(losses, targets.is_placed, encoded)


def _concatenate(arrays: Sequence[tf.Tensor]) -> tf.Tensor:
    """All their first halves, then all their second halves, padded to one length."""
    length = max(array.shape[1] for array in arrays)
    padded = [tf.pad(array, [(0, 0), (0, length - array.shape[1])]) for array in arrays]
    return merge_languages(tf.concat(list(map(split_languages, padded)), axis=1))


def _split(concatenated: tf.Tensor, sizes: Sequence[int]) -> list[tf.Tensor]:
    """Undoes `_concatenate`, but for the padding."""
    return list(map(merge_languages, tf.split(split_languages(concatenated), sizes, axis=1)))
