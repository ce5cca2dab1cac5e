"""Adam for a step that reduces and clips its own gradients.

Keras optimizers clip before they sum over replicas, and would sum ours a second time.
"""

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
