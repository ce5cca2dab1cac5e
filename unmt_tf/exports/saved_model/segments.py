"""Cuts lines into segments, as `data_prep.tokenization.segments` does.

A "start" is the index of a segment's first token in the flat vector of all tokens of a batch.
"""

import regex
import tensorflow as tf

from data_prep.tokenization.segments import ABBREVIATION, CLAUSE_END, SENTENCE_END, TOO_SHORT
from data_prep.tokenization.tokens import GLUE
from unmt_tf.exports.saved_model import strings

_IS_SENTENCE_END = regex.compile(SENTENCE_END).match
_IS_CLAUSE_END = regex.compile(CLAUSE_END).match


def ends_sentence(tokens: tf.Tensor) -> tf.Tensor:
    """Returns whether each token is a mark that ends a sentence."""
    return strings.is_one_character(_IS_SENTENCE_END, strings.without_glue(tokens))


def split(lines: tf.RaggedTensor, max_tokens: int) -> tf.RaggedTensor:
    """Cuts [lines, (tokens)] into [lines, (segments), (tokens)] of at most `max_tokens` tokens.

    It cuts at sentence ends, and in long sentences at clause ends. At least one line must have a
    token.
    """
    sentences = _cut_after(lines, _IS_SENTENCE_END)
    clauses = _cut_after(sentences, _IS_CLAUSE_END)
    # A clause joins the segment before it, unless that would grow beyond `max_tokens`.
    starts = _select_starts(sentences, clauses.row_starts(), clauses.row_limits(), max_tokens)

    # Segments that are still too long are cut into equal parts.
    lengths = tf.RaggedTensor.from_row_starts(lines.values, starts).row_lengths()[:, None]
    parts = (lengths + max_tokens - 1) // max_tokens
    starts = (starts[:, None] + tf.ragged.range(parts[:, 0]) * lengths // parts).values

    segments = tf.RaggedTensor.from_row_starts(lines.values, starts)
    line_of_segment = tf.gather(lines.value_rowids(), starts)
    return tf.RaggedTensor.from_value_rowids(segments, line_of_segment, lines.nrows())


def _cut_after(rows: tf.RaggedTensor, is_end_mark: strings.CharacterTest) -> tf.RaggedTensor:
    """Returns the rows cut after each end mark and the closing quotes that follow it."""
    tokens, matches = rows.values, tf.strings.regex_full_match
    opens_row = strings.positions_in_row(rows) == 0
    is_closing = ~strings.is_word(tokens) & matches(tokens, f"{GLUE}.*|»")
    is_mark = strings.is_one_character(is_end_mark, strings.without_glue(tokens))
    is_inside_word = matches(tokens, rf".*\.{GLUE}")  # Such as the stop in "example.org".
    is_abbreviation = matches(strings.without_glue(tokens), ABBREVIATION.pattern)
    abbreviates = (tokens == f"{GLUE}.") & ~opens_row & strings.previous(is_abbreviation)

    cut_is_due = strings.fill_forward(
        is_mark & ~is_inside_word & ~abbreviates,
        is_set=is_mark | is_inside_word | ~is_closing | opens_row,
    )
    starts = tf.where(opens_row | (strings.previous(cut_is_due) & ~is_closing))[:, 0]
    return tf.RaggedTensor.from_row_starts(tokens, _select_starts(rows, starts, starts, TOO_SHORT))


def _select_starts(
    rows: tf.RaggedTensor, starts: tf.Tensor, ends: tf.Tensor, distance: int
) -> tf.Tensor:
    """Returns the `starts` at which to cut, going from left to right.

    A start is kept if it opens one of the `rows`, or if its entry in `ends` lies more than
    `distance` tokens after the last start that was kept.
    """

    def keep(last_kept: tf.Tensor, candidate: tuple[tf.Tensor, ...]) -> tf.Tensor:
        start, end, opens_row = candidate
        return tf.where(opens_row | (end - last_kept > distance), start, last_kept)

    opens_row = tf.gather(strings.positions_in_row(rows) == 0, starts)
    last_kept = tf.scan(keep, (starts, ends, opens_row), tf.constant(0, tf.int64))
    return tf.unique(last_kept).y
