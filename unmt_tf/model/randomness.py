"""Random draws that depend only on a row's key, and not on its batch, its padding or its device."""

import copy
import itertools

import tensorflow as tf


def _mix(x: tf.Tensor) -> tf.Tensor:
    """Hashes uint32 values with MurmurHash3's finaliser.

    XLA fuses this into the op that uses it, which it does not do for a stateless random op.
    """
    for shift, factor in ((16, 0x85EBCA6B), (13, 0xC2B2AE35)):
        x = (x ^ tf.bitwise.right_shift(x, shift)) * tf.constant(factor, tf.uint32)
    return x ^ tf.bitwise.right_shift(x, 16)


class Randomness:
    """A stream of random draws for each row of a batch, seeded by the row's uint32 key.

    Each draw is independent of the earlier ones. Different values of `stream` give independent
    draws from the same keys.
    """

    def __init__(self, keys: tf.Tensor, stream: int = 0) -> None:
        self.keys = tf.reshape(keys, [-1, 1])
        self._draws = itertools.count(1 + (stream << 16))

    def with_keys(self, keys: tf.Tensor) -> "Randomness":
        """Returns a view of the same stream for other rows, such as a subset of these."""
        other = copy.copy(self)
        other.keys = keys
        return other

    def uniform(self, shape: tf.TensorShape) -> tf.Tensor:
        """Returns uniform draws from [0, 1) in a static `shape`, whose first axis is the batch."""
        draw = _mix(self.keys ^ _mix(tf.constant(next(self._draws), tf.uint32)))
        position = tf.cast(tf.range(tf.TensorShape(shape[1:]).num_elements()), tf.uint32)
        bits = _mix(draw + position * tf.constant(0x9E3779B9, tf.uint32))
        top = tf.cast(tf.bitwise.right_shift(bits, 8), tf.int32)
        return tf.reshape(tf.cast(top, tf.float32) * 2.0**-24, shape)


def dropout(x: tf.Tensor, rate: float, random: Randomness | None) -> tf.Tensor:
    """Zeroes the share `rate` of `x` and scales up the rest. Does nothing without `random`."""
    if random is None or rate == 0:
        return x
    return tf.where(random.uniform(x.shape) < rate, tf.zeros_like(x), x / (1 - rate))
