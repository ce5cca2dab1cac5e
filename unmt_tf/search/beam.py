"""Beam search with a length penalty."""

from typing import NamedTuple

import tensorflow as tf

from data_prep.vocabulary.symbols import EOS, PAD
from unmt_tf.search.decoding_loop import decode
from unmt_tf.search.greedy import NextToken, Tensors

_IMPOSSIBLE = -1e30  # the log-probability of a hypothesis that must not be chosen
_GROUP = 32  # columns in a group of `_top_k`; larger groups are fewer, but give more candidates
# A search stops once no hypothesis would win with this many more tokens at no cost. A higher value
# finds more of the long winners, and decodes for longer.
_LOOK_AHEAD = 2


class _Beams(NamedTuple):
    """The state of the search between two decoding steps."""

    position: tf.Tensor
    last: tf.Tensor  # [batch, beam]: the newest token of each hypothesis
    tokens: tf.Tensor  # [batch, beam, length]
    log_probability: tf.Tensor  # [batch, beam]
    state: Tensors  # the state of `next_token`, with batch · beam rows
    output: tf.Tensor  # [batch, kept, length]: the best finished hypotheses, the best first
    best_scores: tf.Tensor  # [batch, kept]: the scores of `output`
    is_live: tf.Tensor  # [batch]: whether the sentence is still being searched
    limits: tf.Tensor  # [batch]: the most tokens that each output may have
    context: tuple[Tensors, ...]


def _top_k(scores: tf.Tensor, k: int) -> tuple[tf.Tensor, tf.Tensor]:
    """Returns each row's `k` highest scores and their columns, faster than `tf.math.top_k`.

    The columns are divided into groups. The k best columns must be in the k groups with the highest
    maxima, so only those groups are sorted.
    """
    groups = scores.shape[1] // _GROUP
    if groups <= k:
        return tuple(tf.math.top_k(scores, k))
    grouped = groups * _GROUP  # The columns after the last full group are always candidates.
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
    """Returns the log-probability, the parent and the token of the best extended hypotheses.

    Each result is [batch, beam]. `so_far` holds the hypotheses' [batch, beam] log-probabilities,
    and `step` those of the next token, as [batch · beam, vocabulary]. Where the [batch] `must_end`
    is true, the only extension is EOS.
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
    state: Tensors,
    bos: tf.Tensor,
    limits: tf.Tensor,
    length: int | tf.Tensor,
    beam: int,
    length_penalty: float,
    context: tuple[Tensors, ...] = (),
    shrinks: bool = False,
    kept: int = 1,
) -> tf.Tensor:
    """Returns the [batch, kept, length] tokens with the best log-probability / length ** penalty.

    The arguments are those of `greedy_search`, except that `state` and the input of `next_token`
    have `beam` adjacent rows for each row of `bos`. The search of a sentence stops early when no
    unfinished hypothesis would be kept, even with two more tokens at no cost. If fewer than `kept`
    hypotheses end, the others are all padding.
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

        # Keep the hypotheses that have just ended, if they beat the best so far.
        count = tf.cast(old.position + 1, tf.float32)
        has_ended = old.is_live[:, None] & (token == EOS) & (total > _IMPOSSIBLE)
        finished = tf.where(has_ended, total / count**length_penalty, _IMPOSSIBLE)
        best_scores, winners = tf.math.top_k(tf.concat([old.best_scores, finished], axis=1), kept)
        best = tf.gather(tf.concat([old.output, tokens], axis=1), winners, batch_dims=1)

        # Take the ended hypotheses out of the beam, and see whether another could still win.
        total = tf.where(token == EOS, _IMPOSSIBLE, total)
        optimistic_score = tf.reduce_max(total, axis=1) / (count + _LOOK_AHEAD) ** length_penalty
        is_live = old.is_live & (optimistic_score > best_scores[:, -1]) & ~must_end
        return old._replace(
            position=old.position + 1,
            last=token,
            tokens=tokens,
            log_probability=total,
            state=state,
            output=best,
            best_scores=best_scores,
            is_live=is_live,
        )

    batch_size = tf.shape(bos)[0]
    first = _Beams(
        position=tf.constant(0),
        last=tf.repeat(bos[:, None], beam, axis=1),
        tokens=tf.fill([batch_size, beam, length], PAD),
        log_probability=tf.tile([[0.0] + [_IMPOSSIBLE] * (beam - 1)], [batch_size, 1]),
        state=state,
        output=tf.fill([batch_size, kept, length], PAD),
        best_scores=tf.fill([batch_size, kept], _IMPOSSIBLE),
        is_live=limits > 0,
        limits=limits,
        context=context,
    )
    return decode(extend, first, shrinks)
