"""Packs several sentence pairs into each row of a batch, so that little work goes to padding.

Packing happens inside the compiled step, since noise and generation decide the lengths there.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import tensorflow as tf

from data_prep.vocabulary.symbols import PAD
from unmt_tf.model.batch_layout import PackedLayout
from unmt_tf.training.data.batches import MeanLengths

# The size of the rows relative to an average batch. More room leaves out fewer pairs and adds
# padding. Sources need more, since only the targets are drawn evenly from all lengths.
_TARGET_ROOM, _SOURCE_ROOM = 1.015, 1.05


class RowShape(NamedTuple):
    """The number and the lengths of the packed rows."""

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
        """Returns a shape with just enough room for an average batch.

        Args:
            sentences: The number of pairs that each objective has in one direction.
            means: The mean lengths of each objective's pairs.
            longest: The lengths of the longest possible source and target.
            row_length: The approximate number of target tokens in a row.
        """
        source = sum(count * mean.source for count, mean in zip(sentences, means, strict=True))
        target = sum(count * mean.target for count, mean in zip(sentences, means, strict=True))
        rows = max(1, round(target / max(row_length, longest[1])))
        return cls(
            rows,
            max(longest[0], math.ceil((_SOURCE_ROOM * source + longest[0]) / rows)),
            max(longest[1], math.ceil((_TARGET_ROOM * target + longest[1]) / rows)),
        )


class Layout(NamedTuple):
    """Where the tokens of one side of the pairs, the sources or the targets, are in the rows."""

    packed: PackedLayout
    slots: tf.Tensor  # [batch, length]: each token's index in the flattened rows
    is_placed: tf.Tensor  # [batch, length]: false for padding, and for a pair that did not fit

    def pack(self, values: tf.Tensor) -> tf.Tensor:
        """Moves [batch, length] integers into [rows, row length], and fills the rest with PAD."""
        return _scatter(values, self.slots, self.is_placed, self.packed.positions.shape)

    def unpack(self, values: tf.Tensor) -> tf.Tensor:
        """Moves [rows, row length or more, ...] values back to [batch, length, ...].

        The result is meaningful only where `is_placed` is true.
        """
        values = values[:, : self.packed.positions.shape[1]]
        return tf.gather(tf.reshape(values, [-1, *values.shape[2:]]), self.slots)


def lay_out(source: tf.Tensor, target: tf.Tensor, shape: RowShape) -> tuple[Layout, Layout]:
    """Assigns the pairs to rows, and returns the layouts of the sources and of the targets.

    `source` and `target` are [batch, length] ids. A pair has the same row on both sides. The first
    half of the batch goes into the first half of the rows, so a row has one target language.
    """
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
    """The place of each pair in the rows."""

    rows: tf.Tensor  # [pairs]
    starts: tf.Tensor  # [pairs, 2]: the first column of its source and of its target
    fits: tf.Tensor  # [pairs]: false if no row had room for it


def _place(lengths: tf.Tensor, rows: int, row_lengths: Sequence[int]) -> _Places:
    """Places the pairs from long to short, each in the row with the most room left.

    `lengths` is [pairs, 2], and `row_lengths` has the two capacities: for sources and for targets.
    """
    order = tf.argsort(tf.reduce_sum(lengths, axis=1), direction="DESCENDING", stable=True)
    pairs = lengths.shape[0]

    def place_next(turn: tf.Tensor, used: tf.Tensor, places: _Places) -> tuple:
        # This gathers, since XLA would compile again for each value of a slice's index.
        pair = tf.gather(order, turn)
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
    """Returns an array of `shape` with the placed `values` at their flat `slots`, and else 0."""
    placed = tf.where(is_placed, values, tf.zeros_like(values))
    return tf.reshape(tf.math.unsorted_segment_sum(placed, slots, math.prod(shape)), shape)
