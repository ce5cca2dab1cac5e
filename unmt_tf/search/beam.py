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
    best: tf.Tensor  # [rows, length]: the best finished hypothesis
    best_score: tf.Tensor  # [rows]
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
) -> tf.Tensor:
    """As `greedy_search`, for the best log-probability / length ** `length_penalty`.

    `state` and `next_token` have `beam` neighbouring rows for each row of `start`. A row stops
    when no unfinished hypothesis could win even by ending at once, two tokens on.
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
        finished = tf.where(token == END, total / count**length_penalty, _IMPOSSIBLE)
        score = tf.reduce_max(finished, axis=1)
        better = old.live & (score > old.best_score)
        winner = tf.gather(tokens, tf.argmax(finished, axis=1), batch_dims=1)
        best = tf.where(better[:, None], winner, old.best)
        best_score = tf.where(better, score, old.best_score)

        total = tf.where(token == END, _IMPOSSIBLE, total)
        hope = tf.reduce_max(total, axis=1) / (count + 2) ** length_penalty
        live = old.live & (hope > best_score) & (old.position + 1 < limits)
        return (_Beams(old.position + 1, token, tokens, total, state, best, best_score, live),)

    first = _Beams(
        position=tf.constant(0),
        last=tf.repeat(start[:, None], beam, axis=1),
        tokens=tf.fill([rows, beam, length], PAD),
        log_probability=tf.tile([[0.0] + [_IMPOSSIBLE] * (beam - 1)], [rows, 1]),
        state=state,
        best=tf.fill([rows, length], PAD),
        best_score=tf.fill([rows], _IMPOSSIBLE),
        live=limits > 0,
    )
    return tf.while_loop(lambda beams: tf.reduce_any(beams.live), extend, (first,))[0].best
