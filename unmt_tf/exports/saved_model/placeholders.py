"""Decodes output ids and fills their placeholders, as `Codec.decode` and `fill_placeholders` do."""

import tensorflow as tf

from data_prep.vocabulary.codec import Codec
from data_prep.vocabulary.symbols import FIRST_PLACEHOLDER, FIRST_SUBWORD, PLACEHOLDERS
from unmt_tf.exports.saved_model import strings

# The strings that represent placeholders among tokens. Normalised text never contains U+FDD1.
_MARKS = [f"\ufdd1{number}" for number in range(PLACEHOLDERS)]
_MISSING = -1


def decode(codec: Codec, ids: tf.Tensor) -> tf.RaggedTensor:
    """Returns the [batch, (tokens)] of padded [batch, ids], with a mark for each placeholder."""
    texts = [""] * FIRST_PLACEHOLDER + [f" {mark} " for mark in _MARKS]
    texts += [""] * (codec.first_id - FIRST_SUBWORD) + list(codec.subwords)
    return tf.strings.split(tf.strings.reduce_join(tf.gather(texts, ids), axis=1))


def fill_placeholders(
    output: tf.RaggedTensor, source_ids: tf.RaggedTensor, copied: tf.RaggedTensor
) -> tf.RaggedTensor:
    """Returns each row of `output` without its marks, and with each `copied` token exactly once.

    Args:
        output: [batch, (tokens)], as `decode` returns it.
        source_ids: [batch, (ids)] that the model read.
        copied: [batch, (tokens)], with one token for each placeholder among `source_ids`.
    """
    is_text = tf.reduce_all(output.values[:, None] != _MARKS, axis=1)

    def text_then_copied(for_output: tf.Tensor, for_copied: tf.Tensor) -> tf.Tensor:
        return tf.concat([tf.boolean_mask(for_output, is_text), for_copied], axis=0)

    tokens = text_then_copied(output.values, copied.values)
    rows = text_then_copied(output.value_rowids(), copied.value_rowids())
    positions = text_then_copied(
        tf.cast(strings.positions_in_row(output), tf.float64),
        _output_positions(output, is_text, source_ids, copied),
    )
    # Two stable sorts order the tokens by row, and by position within a row.
    order = tf.argsort(positions, stable=True)
    order = tf.gather(order, tf.argsort(tf.gather(rows, order), stable=True))
    return tf.RaggedTensor.from_value_rowids(
        tf.gather(tokens, order), tf.gather(rows, order), output.nrows()
    )


def _output_positions(
    output: tf.RaggedTensor,
    is_text: tf.Tensor,
    source_ids: tf.RaggedTensor,
    copied: tf.RaggedTensor,
) -> tf.Tensor:
    """Returns the position in its output row of each copied token, as a flat float vector.

    That is the position of its placeholder. If the model dropped the placeholder, the token goes
    to the same relative position as in the source, but not after the closing punctuation.
    """

    def per_copied_token(by_row: tf.Tensor) -> tf.Tensor:
        return tf.cast(tf.gather(by_row, copied.value_rowids()), tf.float64)

    is_word = is_text & strings.all_characters(str.isalnum, strings.without_glue(output.values))
    word_positions = output.with_values(tf.where(is_word, strings.positions_in_row(output), 0))
    last_word = per_copied_token(tf.maximum(tf.reduce_max(word_positions, axis=1), 0))
    output_length = per_copied_token(output.row_lengths())
    source_length = per_copied_token(source_ids.row_lengths())
    is_placeholder = source_ids.values < FIRST_SUBWORD
    in_source = tf.boolean_mask(strings.positions_in_row(source_ids), is_placeholder)
    in_source = tf.cast(in_source, tf.float64)

    relative = tf.minimum(in_source * output_length / source_length - 0.5, last_word + 0.5)
    guessed = tf.where(in_source == source_length - 1, output_length, relative)
    written = tf.cast(_placeholder_positions(output, copied), tf.float64)
    position = tf.where(written != _MISSING, written, guessed)
    # A token that lost its placeholder stays with the copied token just before it in the source.
    is_first_in_row = strings.positions_in_row(copied) == 0
    follows = ~is_first_in_row & (strings.previous(in_source) == in_source - 1)
    return strings.fill_forward(position, (written != _MISSING) | ~follows)


def _placeholder_positions(output: tf.RaggedTensor, copied: tf.RaggedTensor) -> tf.Tensor:
    """Returns the position of each copied token's placeholder in its output row, or _MISSING.

    Placeholders are assigned in rotation, so use number n of mark m stands for the copied token
    number n · PLACEHOLDERS + m.
    """
    rows = output.value_rowids()
    is_mark = tf.cast(output.values[:, None] == _MARKS, tf.int64)  # [tokens, marks]
    earlier_uses = tf.cumsum(is_mark, exclusive=True)
    earlier_uses -= tf.gather(earlier_uses, tf.gather(output.row_starts(), rows))
    numbers = earlier_uses * PLACEHOLDERS + tf.range(PLACEHOLDERS, dtype=tf.int64)
    number = tf.reduce_sum(is_mark * numbers, axis=1)
    has_token = number < tf.gather(copied.row_lengths(), rows)
    holds_token = tf.reduce_any(is_mark == 1, axis=1) & has_token
    held = tf.boolean_mask(tf.gather(copied.row_starts(), rows) + number, holds_token)
    positions = tf.boolean_mask(strings.positions_in_row(output), holds_token)
    missing = tf.fill(tf.shape(copied.values), tf.constant(_MISSING, tf.int64))
    return tf.tensor_scatter_nd_max(missing, held[:, None], positions)
