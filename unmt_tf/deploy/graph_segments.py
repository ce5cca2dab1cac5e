"""`data_prep.text.segments` in a graph."""

import regex
import tensorflow as tf

from data_prep.text.segments import ABBREVIATION, CLAUSE_END, SENTENCE_END, SHORTEST
from data_prep.text.tokens import GLUE
from unmt_tf.deploy import graph_strings as strings

_SENTENCE_END, _CLAUSE_END = (regex.compile(each).match for each in (SENTENCE_END, CLAUSE_END))


def ends_sentence(tokens: tf.Tensor) -> tf.Tensor:
    return strings.is_one(_SENTENCE_END, strings.bare(tokens))


def _greedy(rows: tf.RaggedTensor, starts: tf.Tensor, reach: tf.Tensor, most: int) -> tf.Tensor:
    """Keeps the `starts` that open a row, or whose `reach` is over `most` past the last kept."""

    def last_kept(last: tf.Tensor, own: tuple[tf.Tensor, ...]) -> tf.Tensor:
        return tf.where(own[2] | (own[1] - last > most), own[0], last)

    opens = tf.gather(strings.columns(rows) == 0, starts)
    return tf.unique(tf.scan(last_kept, (starts, reach, opens), tf.constant(0, tf.int64))).y


def _cut_after(rows: tf.RaggedTensor, mark: strings.Test) -> tf.RaggedTensor:
    tokens, opens = rows.values, strings.columns(rows) == 0
    matches = tf.strings.regex_full_match
    closes = ~strings.is_word(tokens) & matches(tokens, f"{GLUE}.*|»")
    is_mark, is_inside = strings.is_one(mark, strings.bare(tokens)), matches(tokens, rf".*\.{GLUE}")
    abbreviates = strings.previous(matches(strings.bare(tokens), ABBREVIATION.pattern))
    ends = is_mark & ~is_inside & ~((tokens == f"{GLUE}.") & ~opens & abbreviates)
    is_due = strings.latest(ends, is_mark | is_inside | ~closes | opens)
    starts = strings.places(opens | (strings.previous(is_due) & ~closes))
    return tf.RaggedTensor.from_row_starts(tokens, _greedy(rows, starts, starts, SHORTEST))


def split(lines: tf.RaggedTensor, longest: int) -> tf.RaggedTensor:
    """[lines, stretches, tokens]. At least one line must have a token."""
    sentences = _cut_after(lines, _SENTENCE_END)
    clauses = _cut_after(sentences, _CLAUSE_END)
    starts = _greedy(sentences, clauses.row_starts(), clauses.row_limits(), longest)
    lengths = tf.RaggedTensor.from_row_starts(lines.values, starts).row_lengths()[:, None]
    parts = -(-lengths // longest)
    starts = (starts[:, None] + tf.ragged.range(parts[:, 0]) * lengths // parts).values
    stretches = tf.RaggedTensor.from_row_starts(lines.values, starts)
    owners = tf.gather(lines.value_rowids(), starts)
    return tf.RaggedTensor.from_value_rowids(stretches, owners, lines.nrows())
