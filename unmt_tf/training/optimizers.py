"""Adam and Muon, for a step that sums and clips its own gradients.

Keras's optimizers do not fit that step. They clip before they sum over devices, and they would sum
the gradients a second time.
"""

from collections import defaultdict
from collections.abc import Sequence

import keras
import tensorflow as tf

from unmt_tf.config.schema import OptimizerConfig


class Adam(keras.layers.Layer):
    """Adam (Kingma & Ba 2015). It is a layer so that Keras saves its moments in checkpoints."""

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
        """Updates this device's copy of `variables` by their `gradients`, at the learning `rate`.

        If the boolean scalar `enabled` is false, nothing changes. That is done by choosing neutral
        settings, since the compiled step has no branches.
        """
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


MOMENTUM = 0.9  # Muon's
# The coefficients of each Newton-Schulz iteration. More iterations cost more, and bring small
# singular values closer to 1.
_NEWTON_SCHULZ = [(3.4445, -4.7750, 2.0315)] * 5


def orthogonalised(matrices: tf.Tensor) -> tf.Tensor:
    """Returns [n, rows, columns] matrices with the same singular vectors, and values near 1."""
    if matrices.shape[1] > matrices.shape[2]:  # The transpose has a smaller Gram matrix.
        return tf.linalg.matrix_transpose(orthogonalised(tf.linalg.matrix_transpose(matrices)))
    x = tf.math.l2_normalize(matrices, axis=[1, 2], epsilon=1e-30)
    for a, b, c in _NEWTON_SCHULZ:
        gram = tf.matmul(x, x, transpose_b=True)
        x = a * x + (b * gram + c * gram @ gram) @ x
    return x


class Muon(keras.layers.Layer):
    """Muon (Jordan et al. 2024): Nesterov momentum, with each matrix's update orthogonalised."""

    def __init__(self, size: float, variables: Sequence[keras.Variable]) -> None:
        """Creates the momenta. `size` is an update's root mean square, relative to the rate."""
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
        """Updates this device's copy of the matrices `variables`, unless `enabled` is false."""
        by_shape = defaultdict(list)  # Matrices of one shape are orthogonalised together.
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
