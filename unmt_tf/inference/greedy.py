"""Greedy search."""

from collections.abc import Callable
from typing import Any, NamedTuple

import tensorflow as tf

from data_prep.text.symbols import EOS, PAD

# (last tokens [batch], position, state) -> (logits [batch, vocabulary], state)
NextToken = Callable[[tf.Tensor, tf.Tensor, Any], tuple[tf.Tensor, Any]]


class _Search(NamedTuple):
    position: tf.Tensor
    last: tf.Tensor  # [batch]
    is_live: tf.Tensor  # [batch]
    tokens: tf.Tensor  # [batch, length]
    state: Any


def _argmax(logits: tf.Tensor) -> tf.Tensor:
    """Two plain reductions, which XLA vectorises on a CPU; it does not vectorise `tf.argmax`."""
    size = logits.shape[1]
    is_best = logits == tf.reduce_max(logits, axis=1, keepdims=True)
    negated_columns = tf.where(is_best, -tf.range(size, dtype=tf.float32), 1.0 - size)
    return tf.cast(-tf.reduce_max(negated_columns, axis=1), tf.int32)


def greedy_search(
    next_token: NextToken, state: Any, bos: tf.Tensor, limits: tf.Tensor, length: int | tf.Tensor
) -> tf.Tensor:
    """[batch, length] tokens. A row has at most its limit of them, EOS included, and then PAD."""

    def extend(old: _Search) -> tuple[_Search]:
        logits, state = next_token(old.last, old.position, old.state)
        token = tf.where(old.position + 1 < limits, _argmax(logits), EOS)
        token = tf.where(old.is_live, token, PAD)
        tokens = tf.where(tf.range(length) == old.position, token[:, None], old.tokens)
        return (_Search(old.position + 1, token, old.is_live & (token != EOS), tokens, state),)

    first = _Search(
        tf.constant(0), bos, limits > 0, tf.fill([tf.shape(bos)[0], length], PAD), state
    )
    (last,) = tf.while_loop(lambda search: tf.reduce_any(search.is_live), extend, (first,))
    return last.tokens
