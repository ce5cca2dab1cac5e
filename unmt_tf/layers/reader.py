"""RWTH's ways to turn a table's rows into word vectors: the gate, and weight normalisation."""

import keras
import tensorflow as tf

from unmt_tf.config.schema import ModelConfig
from unmt_tf.layers.basic import Linear, add_table


def rows_of(table: keras.Variable, ids: tf.Tensor | None) -> tf.Tensor:
    return tf.convert_to_tensor(table) if ids is None else tf.gather(table, ids)


class Reader(keras.layers.Layer):
    def __init__(self, config: ModelConfig, size: int) -> None:
        super().__init__()
        self.learned = add_table(self, config, size) if config.gate else None
        self.gate = Linear(2 * config.width, config.width) if config.gate else None
        self.length = self.add_weight((), "ones") if config.weight_norm else None
        self.built = True

    def call(self, rows: tf.Tensor, ids: tf.Tensor | None) -> tf.Tensor:
        """g ⊙ E_pre + (1 − g) ⊙ E_random with g = σ(b + W·[E_pre, E_random]); then s · v / ‖v‖."""
        if self.gate is not None:
            learned = rows_of(self.learned, ids)
            g = tf.sigmoid(self.gate(tf.concat([rows, learned], axis=-1)))
            rows = g * rows + (1 - g) * learned
        return rows if self.length is None else self.length * tf.math.l2_normalize(rows, -1)
