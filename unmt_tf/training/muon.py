"""Muon (Jordan et al. 2024): momentum, with each matrix's update made nearly orthogonal.

Its size follows Liu et al. (2025), so that it shares Adam's rate and schedule.
"""

from collections import defaultdict
from collections.abc import Sequence

import keras
import tensorflow as tf

MOMENTUM = 0.9
_NEWTON_SCHULZ = [(3.4445, -4.7750, 2.0315)] * 5


def orthogonalised(matrices: tf.Tensor) -> tf.Tensor:
    """[n, rows, columns] with the same singular vectors, and singular values near 1."""
    if matrices.shape[1] > matrices.shape[2]:  # The smaller Gram matrix is the cheaper.
        return tf.linalg.matrix_transpose(orthogonalised(tf.linalg.matrix_transpose(matrices)))
    x = tf.math.l2_normalize(matrices, axis=[1, 2], epsilon=1e-30)
    for a, b, c in _NEWTON_SCHULZ:
        gram = tf.matmul(x, x, transpose_b=True)
        x = a * x + (b * gram + c * gram @ gram) @ x
    return x


class Muon(keras.layers.Layer):
    def __init__(self, size: float, variables: Sequence[keras.Variable]) -> None:
        """`size` is the root mean square of an update, as a multiple of the rate."""
        super().__init__()
        self._size = size
        self.momenta = [self.add_weight(v.shape, "zeros", trainable=False) for v in variables]
        self.built = True

    def apply(
        self,
        variables: Sequence[keras.Variable],
        gradients: Sequence[tf.Tensor],
        rate: tf.Tensor,
        enabled: tf.Tensor,
    ) -> None:
        """As `Adam.apply`."""
        by_shape = defaultdict(list)  # Matrices of one shape go through the products together.
        for variable, gradient, kept in zip(variables, gradients, self.momenta, strict=True):
            momentum = MOMENTUM * kept + gradient
            new = tf.where(enabled, momentum, kept)
            tf.raw_ops.AssignVariableOp(resource=kept.value.handle, value=new)
            by_shape[tuple(variable.shape)].append((variable, gradient + MOMENTUM * momentum))
        for shape, group in by_shape.items():
            updates = orthogonalised(tf.stack([direction for _, direction in group]))
            updates = tf.where(enabled, rate * self._size * max(shape) ** 0.5 * updates, 0.0)
            for (variable, _), update in zip(group, tf.unstack(updates), strict=True):
                tf.raw_ops.AssignSubVariableOp(resource=variable.value.handle, value=update)
