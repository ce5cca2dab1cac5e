"""Several pairs in each row of a batch, so that next to no work goes to padding.

Packing happens inside the compiled step, since noise and generation decide the lengths there.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import tensorflow as tf

from data_prep.vocabulary.symbols import PAD
from unmt_tf.model.batch_layout import PackedLayout
from unmt_tf.training.data.batches import MeanLengths

# Room beyond the mean. A batch's targets are drawn evenly from all lengths; its sources are not.
_TARGET_ROOM, _SOURCE_ROOM = 1.015, 1.05


class RowShape(NamedTuple):
    rows: int  # of each language
    source_length: int
    target_length: int

    @classmethod
    def fitting(
        cls,
        sentences: Sequence[int],
        means: Sequence[MeanLengths],
        longest: tuple[int, int],
        row_length: int,
    ) -> "RowShape":
        """For that many pairs of each kind. `longest` is of a source and of a target."""
        source = sum(count * mean.source for count, mean in zip(sentences, means, strict=True))
        target = sum(count * mean.target for count, mean in zip(sentences, means, strict=True))
        rows = max(1, round(target / max(row_length, longest[1])))
        return cls(
            rows,
            max(longest[0], math.ceil((_SOURCE_ROOM * source + longest[0]) / rows)),
            max(longest[1], math.ceil((_TARGET_ROOM * target + longest[1]) / rows)),
        )


class Layout(NamedTuple):
    """Where one side of the pairs lies in the rows."""

    packed: PackedLayout
    slots: tf.Tensor  # [batch, length]: each token's place in the flattened rows
    is_placed: tf.Tensor  # [batch, length]: false for padding, and for a pair that found no room

    def pack(self, values: tf.Tensor) -> tf.Tensor:
        """[batch, length] integers as [rows, row length], with PAD where nothing lies."""
        return _scatter(values, self.slots, self.is_placed, self.packed.positions.shape)

    def unpack(self, values: tf.Tensor) -> tf.Tensor:
        """[rows, row length or more, ...] as [batch, length, ...]. It holds where `is_placed`."""
        values = values[:, : self.packed.positions.shape[1]]
        return tf.gather(tf.reshape(values, [-1, *values.shape[2:]]), self.slots)


def lay_out(source: tf.Tensor, target: tf.Tensor, shape: RowShape) -> tuple[Layout, Layout]:
    """Of the sources and of the targets. Each half of the batch goes to its half of the rows."""
    lengths = tf.stack([_lengths(source), _lengths(target)], axis=1)
    row_lengths = [shape.source_length, shape.target_length]
    first, second = (_place(half, shape.rows, row_lengths) for half in tf.split(lengths, 2))
    rows = tf.concat([first.rows, shape.rows + second.rows], axis=0)
    starts = tf.concat([first.starts, second.starts], axis=0)
    fits = tf.concat([first.fits, second.fits], axis=0)

    def layout(ids: tf.Tensor, side: int) -> Layout:
        packed_shape = (2 * shape.rows, row_lengths[side])
        positions = tf.broadcast_to(tf.range(ids.shape[1]), ids.shape)
        sentences = tf.broadcast_to(1 + tf.range(ids.shape[0])[:, None], ids.shape)
        is_placed = fits[:, None] & (ids != PAD)
        first_slots = rows * row_lengths[side] + starts[:, side]
        slots = tf.where(is_placed, first_slots[:, None] + positions, 0)
        packed = PackedLayout(
            _scatter(sentences, slots, is_placed, packed_shape),
            _scatter(positions, slots, is_placed, packed_shape),
        )
        return Layout(packed, slots, is_placed)

    return layout(source, 0), layout(target, 1)


class _Places(NamedTuple):
    rows: tf.Tensor  # [pairs]
    starts: tf.Tensor  # [pairs, 2]: in the source's row and in the target's
    fits: tf.Tensor  # [pairs]


def _place(lengths: tf.Tensor, rows: int, row_lengths: Sequence[int]) -> _Places:
    """From long to short, each pair takes the row with the most room. `lengths` is [pairs, 2]."""
    order = tf.argsort(tf.reduce_sum(lengths, axis=1), direction="DESCENDING", stable=True)
    pairs = lengths.shape[0]

    def place_next(turn: tf.Tensor, used: tf.Tensor, places: _Places) -> tuple:
        pair = tf.gather(order, turn)  # XLA would compile again for each value of a slice's index.
        grown = used + tf.gather(lengths, pair)
        room_left = tf.reduce_min(row_lengths - grown, axis=1)
        row, fits = tf.argmax(room_left, output_type=tf.int32), tf.reduce_max(room_left) >= 0
        is_pair = tf.range(pairs) == pair
        places = _Places(
            tf.where(is_pair, row, places.rows),
            tf.where(is_pair[:, None], tf.gather(used, row), places.starts),
            tf.where(is_pair, fits, places.fits),
        )
        grows = fits & (tf.range(rows) == row)
        return turn + 1, tf.where(grows[:, None], grown, used), places

    nowhere = _Places(tf.zeros(pairs, tf.int32), tf.zeros_like(lengths), tf.zeros(pairs, tf.bool))
    start = tf.constant(0), tf.zeros([rows, 2], tf.int32), nowhere
    return tf.while_loop(lambda turn, *_: turn < pairs, place_next, start)[2]


def _lengths(ids: tf.Tensor) -> tf.Tensor:
    return tf.reduce_sum(tf.cast(ids != PAD, tf.int32), axis=1)


def _scatter(
    values: tf.Tensor, slots: tf.Tensor, is_placed: tf.Tensor, shape: Sequence[int]
) -> tf.Tensor:
    placed = tf.where(is_placed, values, tf.zeros_like(values))
    return tf.reshape(tf.math.unsorted_segment_sum(placed, slots, math.prod(shape)), shape)
