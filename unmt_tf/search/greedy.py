"""Greedy search, which takes the most probable token at each step."""

from collections.abc import Callable
from typing import Any, NamedTuple, TypeAlias

import tensorflow as tf

from data_prep.vocabulary.symbols import EOS, PAD
from unmt_tf.search.decoding_loop import decode

Tensors: TypeAlias = Any  # any nested structure of tensors that `tf.nest` accepts
# (last tokens [batch], position, state, *context) -> (logits [batch, vocabulary], state)
NextToken = Callable[..., tuple[tf.Tensor, Tensors]]


class _Search(NamedTuple):
    """The state of the search between two decoding steps."""

    position: tf.Tensor
    last: tf.Tensor  # [batch]: the newest token
    is_live: tf.Tensor  # [batch]: whether the sentence has not ended yet
    output: tf.Tensor  # [batch, length]
    limits: tf.Tensor  # [batch]: the most tokens that each output may have
    state: Tensors
    context: tuple[Tensors, ...]


def _argmax(logits: tf.Tensor) -> tf.Tensor:
    """Returns the first best column of each row of `logits`.

    It uses two plain reductions, which XLA vectorises on a CPU. It does not vectorise `tf.argmax`.
    """
    size = logits.shape[1]
    is_best = logits == tf.reduce_max(logits, axis=1, keepdims=True)
    negated_columns = tf.where(is_best, -tf.range(size, dtype=tf.float32), 1.0 - size)
    return tf.cast(-tf.reduce_max(negated_columns, axis=1), tf.int32)


def greedy_search(
    next_token: NextToken,
    state: Tensors,
    bos: tf.Tensor,
    limits: tf.Tensor,
    length: int | tf.Tensor,
    context: tuple[Tensors, ...] = (),
    shrinks: bool = False,
) -> tf.Tensor:
    """Returns [batch, length] tokens. Each row ends with EOS and is then padded.

    Args:
        next_token: Scores the next token, given the last one.
        state: The first state of `next_token`, such as an empty cache.
        bos: [batch]: the token that starts each sentence.
        limits: [batch]: the most tokens of each row, with its EOS. A limit of 0 gives only padding.
        length: The width of the result, which no limit may exceed.
        context: Further arguments of `next_token`, with a row for each sentence.
        shrinks: Whether finished rows are dropped from `state` and `context` during the search.
    """

    def extend(old: _Search) -> _Search:
        logits, state = next_token(old.last, old.position, old.state, *old.context)
        token = tf.where(old.position + 1 < old.limits, _argmax(logits), EOS)
        token = tf.where(old.is_live, token, PAD)
        return old._replace(
            position=old.position + 1,
            last=token,
            is_live=old.is_live & (token != EOS),
            output=tf.where(tf.range(length) == old.position, token[:, None], old.output),
            state=state,
        )

    nothing = tf.fill([tf.shape(bos)[0], length], PAD)
    first = _Search(tf.constant(0), bos, limits > 0, nothing, limits, state, context)
    return decode(extend, first, shrinks)
