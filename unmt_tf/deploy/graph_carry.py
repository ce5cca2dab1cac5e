"""`Codec.decode` and `data_prep.text.carry` in a graph."""

import tensorflow as tf

from data_prep.text.codec import Codec
from data_prep.text.symbols import FIRST_PIECE, FIRST_SLOT, SLOTS
from unmt_tf.deploy import graph_strings as strings

_MARKS = [f"\ufdd1{slot}" for slot in range(SLOTS)]  # No normalised text has that character.


def decode(codec: Codec, ids: tf.Tensor) -> tf.RaggedTensor:
    """Tokens, and a mark where a slot stands."""
    symbols = [""] * FIRST_SLOT + [f" {mark} " for mark in _MARKS]
    texts = [*symbols, *[""] * (codec.first_id - FIRST_PIECE), *codec.pieces]
    return tf.strings.split(tf.strings.reduce_join(tf.gather(texts, ids), axis=1))


def _placed(output: tf.RaggedTensor, carried: tf.RaggedTensor) -> tf.Tensor:
    """Where each carried token's slot stands in its output, or -1. Slots were given in turn."""
    rows = output.value_rowids()
    is_slot = tf.cast(output.values[:, None] == _MARKS, tf.int64)
    before = tf.cumsum(is_slot, exclusive=True)
    before -= tf.gather(before, tf.gather(output.row_starts(), rows))
    number = tf.reduce_sum(is_slot * (before * SLOTS + tf.range(SLOTS, dtype=tf.int64)), axis=1)
    holds = tf.reduce_any(is_slot == 1, axis=1) & (number < tf.gather(carried.row_lengths(), rows))
    which = tf.boolean_mask(tf.gather(carried.row_starts(), rows) + number, holds)
    nowhere = tf.fill(tf.shape(carried.values), tf.constant(-1, tf.int64))
    found = tf.boolean_mask(strings.columns(output), holds)
    return tf.tensor_scatter_nd_max(nowhere, which[:, None], found)


def fill_slots(
    output: tf.RaggedTensor, source_ids: tf.RaggedTensor, carried: tf.RaggedTensor
) -> tf.RaggedTensor:
    def of_row(values: tf.Tensor) -> tf.Tensor:
        return tf.cast(tf.gather(values, carried.value_rowids()), tf.float64)

    index, is_text = strings.columns(output), tf.reduce_all(output.values[:, None] != _MARKS, 1)
    is_word = is_text & strings.is_all(str.isalnum, strings.bare(output.values))
    last_word = tf.maximum(tf.reduce_max(output.with_values(tf.where(is_word, index, 0)), 1), 0)
    place = tf.boolean_mask(strings.columns(source_ids), source_ids.values < FIRST_PIECE)
    place, placed = tf.cast(place, tf.float64), tf.cast(_placed(output, carried), tf.float64)
    written, read = of_row(output.row_lengths()), of_row(source_ids.row_lengths())
    guess = tf.minimum(place * written / read - 0.5, of_row(last_word) + 0.5)
    position = tf.where(placed >= 0, placed, tf.where(place == read - 1, written, guess))
    follows = (strings.columns(carried) > 0) & (strings.previous(place) == place - 1)
    position = strings.latest(position, (placed >= 0) | ~follows)

    own = output.values, output.value_rowids(), tf.cast(index, tf.float64)
    tokens, rows, positions = (
        tf.concat([tf.boolean_mask(first, is_text), second], axis=0)
        for first, second in zip(
            own, (carried.values, carried.value_rowids(), position), strict=True
        )
    )
    order = tf.argsort(positions, stable=True)
    order = tf.gather(order, tf.argsort(tf.gather(rows, order), stable=True))
    tokens, rows = tf.gather(tokens, order), tf.gather(rows, order)
    return tf.RaggedTensor.from_value_rowids(tokens, rows, output.nrows())
