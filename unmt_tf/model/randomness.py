"""Random draws that depend on a row's key alone, and not on its batch, padding or device."""

import copy
import itertools

import tensorflow as tf


def _mix(x: tf.Tensor) -> tf.Tensor:
    """MurmurHash3's finaliser. XLA fuses it into the op that uses it, unlike a stateless RNG."""
    for shift, factor in ((16, 0x85EBCA6B), (13, 0xC2B2AE35)):
        x = (x ^ tf.bitwise.right_shift(x, shift)) * tf.constant(factor, tf.uint32)
    return x ^ tf.bitwise.right_shift(x, 16)


class Randomness:
    """Each draw is independent of the earlier ones, and so is each `stream` of the others."""

    def __init__(self, keys: tf.Tensor, stream: int = 0) -> None:
        self.keys = tf.reshape(keys, [-1, 1])  # uint32, one a row
        self._draws = itertools.count(1 + (stream << 16))

    def with_keys(self, keys: tf.Tensor) -> "Randomness":
        """The same stream for other rows, such as a part of these."""
        other = copy.copy(self)
        other.keys = keys
        return other

    def uniform(self, shape: tf.TensorShape) -> tf.Tensor:
        """Draws from [0, 1), for a static shape whose first axis is the batch."""
        draw = _mix(self.keys ^ _mix(tf.constant(next(self._draws), tf.uint32)))
        position = tf.cast(tf.range(tf.TensorShape(shape[1:]).num_elements()), tf.uint32)
        bits = _mix(draw + position * tf.constant(0x9E3779B9, tf.uint32))
        top = tf.cast(tf.bitwise.right_shift(bits, 8), tf.int32)
        return tf.reshape(tf.cast(top, tf.float32) * 2.0**-24, shape)


def dropout(x: tf.Tensor, rate: float, random: Randomness | None) -> tf.Tensor:
    """Off without `random`."""
    if random is None or rate == 0:
        return x
    return tf.where(random.uniform(x.shape) < rate, tf.zeros_like(x), x / (1 - rate))
