"""Greedy search."""

from collections.abc import Callable
from typing import Any, NamedTuple

import tensorflow as tf

from data_prep.vocabulary.symbols import EOS, PAD
from unmt_tf.search.decoding_loop import decode

# (last tokens [batch], position, state, *context) -> (logits [batch, vocabulary], state)
NextToken = Callable[..., tuple[tf.Tensor, Any]]


class _Search(NamedTuple):
    position: tf.Tensor
    last: tf.Tensor  # [batch]
    is_live: tf.Tensor  # [batch]
    output: tf.Tensor  # [batch, length]
    limits: tf.Tensor  # [batch]
    state: Any
    context: tuple[Any, ...]


def _argmax(logits: tf.Tensor) -> tf.Tensor:
    """Two plain reductions, which XLA vectorises on a CPU; it does not vectorise `tf.argmax`."""
    size = logits.shape[1]
    is_best = logits == tf.reduce_max(logits, axis=1, keepdims=True)
    negated_columns = tf.where(is_best, -tf.range(size, dtype=tf.float32), 1.0 - size)
    return tf.cast(-tf.reduce_max(negated_columns, axis=1), tf.int32)


def greedy_search(
    next_token: NextToken,
    state: Any,
    bos: tf.Tensor,
    limits: tf.Tensor,
    length: int | tf.Tensor,
    context: tuple[Any, ...] = (),
    shrinks: bool = False,
) -> tf.Tensor:
    """[batch, length] tokens. A row has at most its limit of them, EOS included, and then PAD.

    `context` has any further arguments of `next_token`, with a row for each sentence. If the
    search `shrinks`, it drops finished rows from them and from `state`.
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
