"""Matrix products in bfloat16. Weights, softmax, norms and losses stay in float32."""

import contextlib
import contextvars
from collections.abc import Callable, Iterator

import tensorflow as tf
from tensorflow.compiler.tf2xla.python import xla

_PRECISION = contextvars.ContextVar("precision", default="float32")


@contextlib.contextmanager
def precision(name: str) -> Iterator[None]:
    """Sets the type of each `product` traced inside. bfloat16 works only under XLA."""
    token = _PRECISION.set(name)
    try:
        yield
    finally:
        _PRECISION.reset(token)


def product(x: tf.Tensor, kernel: tf.Tensor) -> tf.Tensor:
    """[rows, inputs] times [inputs, outputs], as float32."""
    if _PRECISION.get() == "float32":
        return tf.matmul(x, kernel)
    return _bfloat16_product(x, tf.convert_to_tensor(kernel))


def _transposed(x: tf.Tensor) -> tf.Tensor:
    """A real copy: on a CPU, XLA multiplies in float32 if the left side is a transposed view."""
    if tf.config.get_visible_devices("GPU"):
        return tf.transpose(x)
    flat = xla.optimization_barrier(tf.reshape(tf.transpose(x), [-1]))[0]
    return tf.reshape(flat, x.shape[::-1])


@tf.custom_gradient
def _bfloat16_product(x: tf.Tensor, kernel: tf.Tensor) -> tuple[tf.Tensor, Callable]:
    x, kernel = tf.cast(x, tf.bfloat16), tf.cast(kernel, tf.bfloat16)

    def gradient(upstream: tf.Tensor) -> list[tf.Tensor]:
        upstream = tf.cast(upstream, tf.bfloat16)
        halves = tf.matmul(upstream, kernel, transpose_b=True), tf.matmul(_transposed(x), upstream)
        return [tf.cast(half, tf.float32) for half in halves]

    return tf.cast(tf.matmul(x, kernel), tf.float32), gradient
