"""The training step's matrix products, in bfloat16 or float32.

Weights, norms and losses always stay in float32. The gradient of a product is written out by hand,
in the form that XLA computes fastest on a CPU.
"""

import contextlib
import contextvars
import math
from collections.abc import Callable, Iterator

import tensorflow as tf
from tensorflow.compiler.tf2xla.python import xla

_PRECISION: contextvars.ContextVar[str | None] = contextvars.ContextVar("precision", default=None)
# From this width on, the faster product repays the cost of a transposed copy in float32 too.
_WIDE = 256
_STRIP = 16  # the number of float32 columns that fill a cache line


@contextlib.contextmanager
def precision(name: str) -> Iterator[None]:
    """Sets the type of every `product` that is traced in the block. XLA must compile those."""
    token = _PRECISION.set(name)
    try:
        yield
    finally:
        _PRECISION.reset(token)


def product(x: tf.Tensor, kernel: tf.Tensor) -> tf.Tensor:
    """Returns the float32 product of [rows, inputs] `x` and an [inputs, outputs] `kernel`."""
    name = _PRECISION.get()
    if name is None or (name == "float32" and min(kernel.shape) < _WIDE):
        return tf.matmul(x, kernel)
    kernel = tf.convert_to_tensor(kernel)
    return tf.cast(_product(tf.cast(x, name), tf.cast(kernel, name)), tf.float32)


@tf.custom_gradient
def _product(x: tf.Tensor, kernel: tf.Tensor) -> tuple[tf.Tensor, Callable]:
    def gradient(upstream: tf.Tensor) -> list[tf.Tensor]:
        return [tf.matmul(upstream, kernel, transpose_b=True), _kernel_gradient(x, upstream)]

    return tf.matmul(x, kernel), gradient


def _kernel_gradient(x: tf.Tensor, upstream: tf.Tensor) -> tf.Tensor:
    """Returns xᵀ · upstream.

    On a CPU, XLA's fast kernels accept no transposed left operand. So the narrower of the two
    matrices is transposed into a copy first.
    """
    if tf.config.get_visible_devices("GPU"):
        return tf.matmul(x, upstream, transpose_a=True)
    if x.shape[1] > upstream.shape[1]:
        return _transposed_copy(_copy(tf.matmul(_transposed_copy(upstream), x)))
    return tf.matmul(_transposed_copy(x), upstream)


def _transposed_copy(x: tf.Tensor) -> tf.Tensor:
    """Transposes `x` in strips that fit the CPU's cache, which is three times as fast."""
    rows, columns = x.shape
    strips = tf.reshape(x, [rows, -1, math.gcd(columns, _STRIP)])
    strips = _copy(tf.transpose(strips, [1, 0, 2]))
    return tf.reshape(_copy(tf.transpose(strips, [0, 2, 1])), [columns, rows])


def _copy(x: tf.Tensor) -> tf.Tensor:
    """Returns `x` stored in row-major order. XLA would otherwise keep a transpose as a view."""
    return tf.reshape(xla.optimization_barrier(tf.reshape(x, [-1]))[0], x.shape)
