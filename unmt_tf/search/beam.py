"""Beam search with a length penalty."""

from typing import Any, NamedTuple

import tensorflow as tf

from data_prep.vocabulary.symbols import EOS, PAD
from unmt_tf.search.decoding_loop import decode
from unmt_tf.search.greedy import NextToken

_IMPOSSIBLE = -1e30
_GROUP = 32  # columns
_LOOK_AHEAD = 2  # tokens


class _Beams(NamedTuple):
    position: tf.Tensor
    last: tf.Tensor  # [batch, beam]
    tokens: tf.Tensor  # [batch, beam, length]
    log_probability: tf.Tensor  # [batch, beam]
    state: Any  # batch · beam on the first axis
    output: tf.Tensor  # [batch, length]: the best finished hypothesis
    best_score: tf.Tensor  # [batch]
    is_live: tf.Tensor  # [batch]
    limits: tf.Tensor  # [batch]
    context: tuple[Any, ...]


def _top_k(scores: tf.Tensor, k: int) -> tuple[tf.Tensor, tf.Tensor]:
    """As `tf.math.top_k`, which is slow on a CPU. The k best lie in the k best groups."""
    groups = scores.shape[1] // _GROUP
    if groups <= k:
        return tuple(tf.math.top_k(scores, k))
    grouped = groups * _GROUP  # The columns beyond are always candidates.
    highest = tf.reduce_max(tf.reshape(scores[:, :grouped], [-1, groups, _GROUP]), axis=2)
    best_groups = tf.math.top_k(highest, k).indices
    members = tf.reshape(_GROUP * best_groups[:, :, None] + tf.range(_GROUP), [-1, k * _GROUP])
    rest = tf.tile(tf.range(grouped, scores.shape[1])[None], [tf.shape(scores)[0], 1])
    columns = tf.concat([members, rest], axis=1)
    top = tf.math.top_k(tf.gather(scores, columns, batch_dims=1), k)
    return top.values, tf.gather(columns, top.indices, batch_dims=1)


def _best_extensions(
    so_far: tf.Tensor, step: tf.Tensor, must_end: tf.Tensor, beam: int
) -> tuple[tf.Tensor, tf.Tensor, tf.Tensor]:
    """[batch, beam] each: the log-probability, the parent and the token of the best extensions.

    `so_far` is [batch, beam], and `step` [batch · beam, vocabulary].
    """
    k = min(beam, step.shape[1])
    best, tokens = _top_k(step, k)
    best = tf.reshape(best, [-1, beam, k])
    only_eos = tf.where(tf.range(k) == 0, tf.reshape(step[:, EOS], [-1, beam, 1]), _IMPOSSIBLE)
    total = so_far[:, :, None] + tf.where(must_end[:, None, None], only_eos, best)
    total, choice = tf.math.top_k(tf.reshape(total, [-1, beam * k]), beam)
    token = tf.gather(tf.reshape(tokens, [-1, beam * k]), choice, batch_dims=1)
    return total, choice // k, tf.where(must_end[:, None], EOS, token)


def beam_search(
    next_token: NextToken,
    state: Any,
    bos: tf.Tensor,
    limits: tf.Tensor,
    length: int | tf.Tensor,
    beam: int,
    length_penalty: float,
    context: tuple[Any, ...] = (),
    shrinks: bool = False,
) -> tf.Tensor:
    """As `greedy_search`, for the best log-probability / length ** `length_penalty`.

    `state` and `next_token` have `beam` neighbouring rows for each row of `bos`. By a heuristic,
    a row stops when no unfinished hypothesis would win even with two more tokens at no cost.
    """

    def extend(old: _Beams) -> _Beams:
        batch_size, must_end = tf.shape(old.last)[0], old.position + 1 >= old.limits
        logits, state = next_token(
            tf.reshape(old.last, [-1]), old.position, old.state, *old.context
        )
        total, parent, token = _best_extensions(
            old.log_probability, tf.nn.log_softmax(logits), must_end, beam
        )
        tokens = tf.gather(old.tokens, parent, batch_dims=1)
        tokens = tf.where(tf.range(length) == old.position, token[:, :, None], tokens)
        parent_row = tf.reshape(parent + beam * tf.range(batch_size)[:, None], [-1])
        state = tf.nest.map_structure(lambda array: tf.gather(array, parent_row), state)

        count = tf.cast(old.position + 1, tf.float32)
        finished = tf.where(token == EOS, total / count**length_penalty, _IMPOSSIBLE)
        score = tf.reduce_max(finished, axis=1)
        better = old.is_live & (score > old.best_score)
        winner = tf.gather(tokens, tf.argmax(finished, axis=1), batch_dims=1)
        best = tf.where(better[:, None], winner, old.output)
        best_score = tf.where(better, score, old.best_score)

        total = tf.where(token == EOS, _IMPOSSIBLE, total)
        optimistic_score = tf.reduce_max(total, axis=1) / (count + _LOOK_AHEAD) ** length_penalty
        is_live = old.is_live & (optimistic_score > best_score) & ~must_end
        return old._replace(
            position=old.position + 1,
            last=token,
            tokens=tokens,
            log_probability=total,
            state=state,
            output=best,
            best_score=best_score,
            is_live=is_live,
        )

    batch_size = tf.shape(bos)[0]
    first = _Beams(
        position=tf.constant(0),
        last=tf.repeat(bos[:, None], beam, axis=1),
        tokens=tf.fill([batch_size, beam, length], PAD),
        log_probability=tf.tile([[0.0] + [_IMPOSSIBLE] * (beam - 1)], [batch_size, 1]),
        state=state,
        output=tf.fill([batch_size, length], PAD),
        best_score=tf.fill([batch_size], _IMPOSSIBLE),
        is_live=limits > 0,
        limits=limits,
        context=context,
    )
    return decode(extend, first, shrinks)
