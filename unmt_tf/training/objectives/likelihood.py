"""Computes −log P(target | source) of Eq. 1 and Eq. 2, for all objectives in one forward pass."""

import functools
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import tensorflow as tf

from data_prep.common.direction import Direction
from data_prep.vocabulary.symbols import PAD
from unmt_tf.model.embeddings import Embeddings
from unmt_tf.model.randomness import Randomness
from unmt_tf.model.stacks import EncoderOutput
from unmt_tf.model.transformer import Transformer
from unmt_tf.regularizers.base import Loss
from unmt_tf.training.data.batches import MeanLengths
from unmt_tf.training.data.packed_rows import Layout, RowShape, lay_out
from unmt_tf.training.objectives.base import (
    Example,
    Stream,
    Translated,
    merge_languages,
    split_languages,
)
from unmt_tf.training.objectives.softmax import cross_entropy, draw_sample


class Packing(NamedTuple):
    """The settings for packing several pairs into each row."""

    row_length: int  # the approximate number of target tokens in a row
    means: Sequence[MeanLengths]  # one for each objective's example


class _Pass(NamedTuple):
    """The model's output for a batch of pairs, unpacked so that each row is one pair."""

    losses: tf.Tensor  # [batch, length]
    is_counted: tf.Tensor  # [batch, length]
    encoded: EncoderOutput


class _Group(NamedTuple):
    """Pairs that may share packed rows, and their places in those rows."""

    example: Example
    rows: int  # of each language
    sources: Layout
    targets: Layout


def token_losses(
    embeddings: Embeddings,
    states: tf.Tensor,
    target: tf.Tensor,
    smoothing: float,
    sample_size: int = 0,
    keys: tf.Tensor | None = None,
) -> tf.Tensor:
    """Returns the [batch, length] cross-entropy of each `target` id, given its decoder state.

    Args:
        states: [batch, length, width].
        target: [batch, length] ids. The first half of the rows is in the first language.
        smoothing: The amount of label smoothing.
        sample_size: If above 0, the softmax runs over a sample of this many output columns.
        keys: The batch's random keys, the first of which seeds that sample.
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
    """Returns the mean of the counted `values` for each half of the batch."""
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

    `examples`, `directions` and the result are keyed by objective name. The joint batch is ordered
    by target language and then by objective, so that each half needs only one output layer.
    `smoothing` and `sample_size` are passed to `token_losses`.
    """
    if not examples:
        return {}
    parts, part_directions = list(examples.values()), [directions[name] for name in examples]
    joined = _joined(parts)
    losses_of = functools.partial(
        token_losses,
        model.embeddings,
        smoothing=smoothing,
        sample_size=sample_size,
        keys=joined.keys[:, None],
    )
    if packing is None:
        random = Randomness(joined.keys[:, None], Stream.DROPOUT)
        encoded = model.encode(
            joined.source, _source_languages(part_directions, _sizes(parts)), random
        )
        states = model(encoded, joined.target, languages=(0, 1), random=random)
        losses = losses_of(states, joined.target)
        passes = _split_pass(_Pass(losses, joined.target != PAD, encoded), _sizes(parts))
    elif model.encoder_needs_language:  # A row has one source language, and so one objective.
        groups = []
        for part, both_ways, mean in zip(parts, part_directions, packing.means, strict=True):
            source = model.marked(part.source, [direction.source for direction in both_ways])
            mean = mean._replace(source=mean.source + source.shape[1] - part.source.shape[1])
            part = part._replace(source=source)
            groups.append(_laid_out(part, _sizes([part]), Packing(packing.row_length, [mean])))
        languages = _source_languages(part_directions, [group.rows for group in groups])
        passes = _packed_passes(model, groups, languages, losses_of)
    else:
        group = _laid_out(joined, _sizes(parts), packing)
        passes = _split_pass(_packed_passes(model, [group], (), losses_of)[0], _sizes(parts))
    return {
        name: Translated(
            loss_by_language(part.losses, part.is_counted),
            part.encoded,
            part.losses * tf.cast(part.is_counted, tf.float32),
        )
        for name, part in zip(examples, passes, strict=True)
    }


def _sizes(examples: Sequence[Example]) -> list[int]:
    """Returns the number of pairs that each example has in one direction."""
    return [example.target.shape[0] // 2 for example in examples]


def _joined(examples: Sequence[Example]) -> Example:
    """Concatenates examples into one that is ordered by target language."""
    source = _concatenate([example.source for example in examples])
    target = _concatenate([example.target for example in examples])
    keys = _concatenate([example.keys[:, None] for example in examples])
    return Example(source, target, keys[:, 0], source)


def _source_languages(
    part_directions: Sequence[Sequence[Direction]], rows: Sequence[int]
) -> list[int]:
    """Returns the source language of each row of the joint batch.

    `rows` holds the number of rows that each objective has in one direction.
    """
    return [
        both_ways[target_language].source
        for target_language in (0, 1)
        for both_ways, count in zip(part_directions, rows, strict=True)
        for _ in range(count)
    ]


def _laid_out(example: Example, sizes: Sequence[int], packing: Packing) -> _Group:
    """Assigns the example's pairs to packed rows. `sizes` are those of the objectives in it."""
    longest = example.source.shape[1], example.target.shape[1]
    shape = RowShape.fitting(sizes, packing.means, longest, packing.row_length)
    return _Group(example, shape.rows, *lay_out(example.source, example.target, shape))


def _packed_passes(
    model: Transformer,
    groups: Sequence[_Group],
    source_languages: Sequence[int],
    losses_of: Callable[[tf.Tensor, tf.Tensor], tf.Tensor],
) -> list[_Pass]:
    """Runs the groups' packed rows through the model, and returns the output for each group.

    A pair that did not fit into the rows is not counted.
    """

    def rows_of(group: _Group) -> tuple:
        example, _, sources, targets = group
        first_pairs = tf.maximum(targets.packed.sentences[:, 0] - 1, 0)
        previous = model.with_bos(example.target, (0, 1))[:, :-1]
        inputs = sources.pack(example.source), targets.pack(previous)
        keys = tf.gather(example.keys[:, None], first_pairs)
        return *inputs, sources.packed, targets.packed, targets.pack(example.target), keys

    source, previous, packed_source, packed_target, target, keys = tf.nest.map_structure(
        lambda *arrays: _concatenate(arrays), *map(rows_of, groups)
    )
    random = Randomness(keys, Stream.DROPOUT)
    encoder_states, states = model.run_packed(
        source, previous, packed_source, packed_target, source_languages, random
    )
    rows = [group.rows for group in groups]
    by_group = _split(losses_of(states, target), rows), _split(encoder_states, rows)
    return [
        _Pass(
            targets.unpack(losses),
            targets.is_placed,
            EncoderOutput(sources.unpack(encoded), sources.is_placed),
        )
        for (_, _, sources, targets), losses, encoded in zip(groups, *by_group, strict=True)
    ]


def _split_pass(joined: _Pass, sizes: Sequence[int]) -> list[_Pass]:
    """Splits the output for a joint batch into one for each objective."""
    parts = zip(*(_split(array, sizes) for array in tf.nest.flatten(joined)), strict=True)
    return [tf.nest.pack_sequence_as(joined, list(part)) for part in parts]


def _concatenate(arrays: Sequence[tf.Tensor]) -> tf.Tensor:
    """Joins the arrays' first halves and then their second halves, padded to one length."""
    length = max(array.shape[1] for array in arrays)
    padded = [tf.pad(array, [(0, 0), (0, length - array.shape[1])]) for array in arrays]
    return merge_languages(tf.concat(list(map(split_languages, padded)), axis=1))


def _split(concatenated: tf.Tensor, sizes: Sequence[int]) -> list[tf.Tensor]:
    """Undoes `_concatenate`, except for its padding. `sizes` are the rows of each half."""
    return list(map(merge_languages, tf.split(split_languages(concatenated), sizes, axis=1)))
