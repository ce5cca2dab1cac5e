"""Greedy search."""

from collections.abc import Callable
from typing import Any

import tensorflow as tf

from data_prep.text.symbols import END, PAD

# (last tokens [rows], position, state) -> (logits [rows, vocabulary], state)
NextToken = Callable[[tf.Tensor, tf.Tensor, Any], tuple[tf.Tensor, Any]]


def _argmax(logits: tf.Tensor) -> tf.Tensor:
    """Two plain reductions, which XLA vectorises on a CPU; it does not vectorise `tf.argmax`."""
    size = logits.shape[1]
    is_best = logits == tf.reduce_max(logits, axis=1, keepdims=True)
    return tf.cast(
        -tf.reduce_max(tf.where(is_best, -tf.range(size, dtype=tf.float32), 1.0 - size), axis=1),
        tf.int32,
    )


def greedy_search(
    next_token: NextToken, state: Any, start: tf.Tensor, limits: tf.Tensor, length: int | tf.Tensor
) -> tf.Tensor:
    """[rows, length] tokens. A row has at most its limit of them, END included, and then PAD."""

    def extend(
        position: tf.Tensor, last: tf.Tensor, live: tf.Tensor, output: tf.Tensor, state: Any
    ) -> tuple[Any, ...]:
        logits, state = next_token(last, position, state)
        token = tf.where(position + 1 < limits, _argmax(logits), END)
        token = tf.where(live, token, PAD)
        output = tf.where(tf.range(length) == position, token[:, None], output)
        return position + 1, token, live & (token != END), output, state

    output = tf.fill([tf.shape(start)[0], length], PAD)
    return tf.while_loop(
        lambda position, last, live, output, state: tf.reduce_any(live),
        extend,
        (tf.constant(0), start, limits > 0, output, state),
    )[3]
