"""Beam search with a length penalty."""

from typing import Any, NamedTuple

import tensorflow as tf

from data_prep.text.symbols import END, PAD
from unmt_tf.search.greedy import NextToken

_IMPOSSIBLE = -1e30


class _Beams(NamedTuple):
    position: tf.Tensor
    last: tf.Tensor  # [rows, beam]
    tokens: tf.Tensor  # [rows, beam, length]
    log_probability: tf.Tensor  # [rows, beam]
    state: Any  # rows · beam on the first axis
    best: tf.Tensor  # [rows, kept, length]: the best finished hypotheses, in order
    best_scores: tf.Tensor  # [rows, kept]
    live: tf.Tensor  # [rows]


def _best_extensions(
    so_far: tf.Tensor, step: tf.Tensor, must_end: tf.Tensor, beam: int
) -> tuple[tf.Tensor, tf.Tensor, tf.Tensor]:
    """The log-probability, parent and token of each row's best. `step` is [rows · beam, tokens]."""
    k = min(beam, step.shape[1])
    best, tokens = (tf.reshape(each, [-1, beam, k]) for each in tf.math.top_k(step, k))
    ending = tf.where(tf.range(k) == 0, tf.reshape(step[:, END], [-1, beam, 1]), _IMPOSSIBLE)
    total = so_far[:, :, None] + tf.where(must_end[:, None, None], ending, best)
    total, choice = tf.math.top_k(tf.reshape(total, [-1, beam * k]), beam)
    token = tf.gather(tf.reshape(tokens, [-1, beam * k]), choice, batch_dims=1)
    return total, choice // k, tf.where(must_end[:, None], END, token)


def beam_search(
    next_token: NextToken,
    state: Any,
    start: tf.Tensor,
    limits: tf.Tensor,
    length: int | tf.Tensor,
    beam: int,
    length_penalty: float,
    kept: int = 1,
) -> tuple[tf.Tensor, tf.Tensor]:
    """[rows, kept, length] tokens as `greedy_search` gives, and their scores, the best first.

    A score is the log-probability / length ** `length_penalty`.
    `state` and `next_token` have `beam` neighbouring rows for each row of `start`. A row stops
    when no unfinished hypothesis could be kept even by ending at once, two tokens on.
    """
    rows = tf.shape(start)[0]

    def extend(old: _Beams) -> tuple[_Beams]:
        logits, state = next_token(tf.reshape(old.last, [-1]), old.position, old.state)
        total, parent, token = _best_extensions(
            old.log_probability, tf.nn.log_softmax(logits), old.position + 1 >= limits, beam
        )
        tokens = tf.gather(old.tokens, parent, batch_dims=1)
        tokens = tf.where(tf.range(length) == old.position, token[:, :, None], tokens)
        parent_row = tf.reshape(parent + beam * tf.range(rows)[:, None], [-1])
        state = tf.nest.map_structure(lambda each: tf.gather(each, parent_row), state)

        count = tf.cast(old.position + 1, tf.float32)
        ends = old.live[:, None] & (token == END) & (total > _IMPOSSIBLE)
        finished = tf.where(ends, total / count**length_penalty, _IMPOSSIBLE)
        best_scores, choice = tf.math.top_k(tf.concat([old.best_scores, finished], 1), kept)
        best = tf.gather(tf.concat([old.best, tokens], 1), choice, batch_dims=1)

        total = tf.where(token == END, _IMPOSSIBLE, total)
        hope = tf.reduce_max(total, axis=1) / (count + 2) ** length_penalty
        live = old.live & (hope > best_scores[:, -1]) & (old.position + 1 < limits)
        return (_Beams(old.position + 1, token, tokens, total, state, best, best_scores, live),)

    first = _Beams(
        position=tf.constant(0),
        last=tf.repeat(start[:, None], beam, axis=1),
        tokens=tf.fill([rows, beam, length], PAD),
        log_probability=tf.tile([[0.0] + [_IMPOSSIBLE] * (beam - 1)], [rows, 1]),
        state=state,
        best=tf.fill([rows, kept, length], PAD),
        best_scores=tf.fill([rows, kept], _IMPOSSIBLE),
        live=limits > 0,
    )
    last = tf.while_loop(lambda beams: tf.reduce_any(beams.live), extend, (first,))[0]
    return last.best, last.best_scores
