"""Adam for a step that reduces and clips its own gradients.

Keras optimizers clip before they sum over replicas, and would sum ours a second time.
"""

from collections import defaultdict
from collections.abc import Sequence

import keras
import tensorflow as tf

from unmt_tf.config.schema import OptimizerConfig


class Adam(keras.layers.Layer):
    def __init__(self, config: OptimizerConfig, variables: Sequence[keras.Variable]) -> None:
        super().__init__()
        self._config = config
        self.updates = self.add_weight((), "zeros", "int64", trainable=False)
        self.moments = [
            [self.add_weight(variable.shape, "zeros", trainable=False) for _ in range(2)]
            for variable in variables
        ]
        self.built = True

    def apply(
        self,
        variables: Sequence[keras.Variable],
        gradients: Sequence[tf.Tensor],
        rate: tf.Tensor,
        enabled: tf.Tensor,
    ) -> None:
        """Updates this replica's copy of the variables. Changes nothing unless `enabled`."""
        beta1, beta2 = self._config.beta1, self._config.beta2
        count = tf.cast(self.updates, tf.float32) + 1
        settings = {
            "beta1_power": beta1**count,
            "beta2_power": beta2**count,
            "lr": tf.where(enabled, rate, 0.0),
            "beta1": tf.where(enabled, beta1, 1.0),
            "beta2": tf.where(enabled, beta2, 1.0),
            "epsilon": self._config.epsilon,
        }
        for variable, gradient, (m, v) in zip(variables, gradients, self.moments, strict=True):
            tf.raw_ops.ResourceApplyAdam(
                var=variable.value.handle,
                m=m.value.handle,
                v=v.value.handle,
                grad=tf.where(enabled, gradient, 0.0),
                **settings,
            )
        increment = tf.cast(enabled, tf.int64)
        tf.raw_ops.AssignAddVariableOp(resource=self.updates.value.handle, value=increment)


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
