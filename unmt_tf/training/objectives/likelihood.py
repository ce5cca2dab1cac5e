"""−log P of Eq. 1 and 2, which denoising and back-translation get from one pass."""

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
    row_length: int  # in target tokens, roughly
    means: Sequence[MeanLengths]  # of each example


class _Pass(NamedTuple):
    """What the model makes of a batch of pairs, with one pair in each row."""

    losses: tf.Tensor  # [batch, length]
    is_counted: tf.Tensor  # [batch, length]
    encoded: EncoderOutput


class _Group(NamedTuple):
    """Pairs that may share packed rows."""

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
    parts, ways = list(examples.values()), [directions[name] for name in examples]
    whole = _joined(parts)
    losses_of = functools.partial(
        token_losses,
        model.embeddings,
        smoothing=smoothing,
        sample_size=sample_size,
        keys=whole.keys[:, None],
    )
    if packing is None:
        random = Randomness(whole.keys[:, None], Stream.DROPOUT)
        encoded = model.encode(whole.source, _source_languages(ways, _sizes(parts)), random)
        states = model(encoded, whole.target, languages=(0, 1), random=random)
        losses = losses_of(states, whole.target)
        passes = _split_pass(_Pass(losses, whole.target != PAD, encoded), _sizes(parts))
    elif model.encoder_needs_language:  # Then a row has the pairs of one objective alone.
        groups = []
        for part, way, mean in zip(parts, ways, packing.means, strict=True):
            source = model.marked(part.source, [direction.source for direction in way])
            mean = mean._replace(source=mean.source + source.shape[1] - part.source.shape[1])
            part = part._replace(source=source)
            groups.append(_laid_out(part, _sizes([part]), Packing(packing.row_length, [mean])))
        languages = _source_languages(ways, [group.rows for group in groups])
        passes = _packed_passes(model, groups, languages, losses_of)
    else:
        group = _laid_out(whole, _sizes(parts), packing)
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
    """Each one's pairs of one language."""
    return [example.target.shape[0] // 2 for example in examples]


def _joined(examples: Sequence[Example]) -> Example:
    source = _concatenate([example.source for example in examples])
    target = _concatenate([example.target for example in examples])
    keys = _concatenate([example.keys[:, None] for example in examples])
    return Example(source, target, keys[:, 0], source)


def _source_languages(ways: Sequence[Sequence[Direction]], rows: Sequence[int]) -> list[int]:
    """Of each row of the joined batch."""
    return [
        way[target_language].source
        for target_language in (0, 1)
        for way, count in zip(ways, rows, strict=True)
        for _ in range(count)
    ]


def _laid_out(example: Example, sizes: Sequence[int], packing: Packing) -> _Group:
    longest = example.source.shape[1], example.target.shape[1]
    shape = RowShape.fitting(sizes, packing.means, longest, packing.row_length)
    return _Group(example, shape.rows, *lay_out(example.source, example.target, shape))


def _packed_passes(
    model: Transformer,
    groups: Sequence[_Group],
    source_languages: Sequence[int],
    losses_of: Callable[[tf.Tensor, tf.Tensor], tf.Tensor],
) -> list[_Pass]:
    """One for each group. A pair that finds no room in the rows is not counted."""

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


def _split_pass(whole: _Pass, sizes: Sequence[int]) -> list[_Pass]:
    parts = zip(*(_split(array, sizes) for array in tf.nest.flatten(whole)), strict=True)
    return [tf.nest.pack_sequence_as(whole, list(part)) for part in parts]


def _concatenate(arrays: Sequence[tf.Tensor]) -> tf.Tensor:
    """All their first halves, then all their second halves, padded to one length."""
    length = max(array.shape[1] for array in arrays)
    padded = [tf.pad(array, [(0, 0), (0, length - array.shape[1])]) for array in arrays]
    return merge_languages(tf.concat(list(map(split_languages, padded)), axis=1))


def _split(concatenated: tf.Tensor, sizes: Sequence[int]) -> list[tf.Tensor]:
    """Undoes `_concatenate`, but for the padding."""
    return list(map(merge_languages, tf.split(split_languages(concatenated), sizes, axis=1)))
