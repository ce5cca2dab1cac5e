"""Small parts that the Transformer and the regularizers share. All are built on creation."""

import keras
import tensorflow as tf


def dense(inputs: int, outputs: int, **options: object) -> keras.layers.Dense:
    layer = keras.layers.Dense(outputs, **options)
    layer.build((None, inputs))
    return layer


def layer_norm(width: int) -> keras.layers.LayerNormalization:
    layer = keras.layers.LayerNormalization(epsilon=1e-5)
    layer.build((None, None, width))
    return layer


def sinusoids(positions: tf.Tensor, width: int) -> tf.Tensor:
    """[positions, width]: Vaswani's position encoding, the sines first and then the cosines."""
    rates = 10_000.0 ** (-tf.range(0, width, 2, dtype=tf.float32) / width)
    angles = tf.cast(positions, tf.float32)[:, None] * rates
    return tf.concat([tf.sin(angles), tf.cos(angles)], axis=1)


class FeedForward(keras.layers.Layer):
    """Vaswani's position-wise network of two layers."""

    def __init__(self, inputs: int, hidden: int, outputs: int) -> None:
        super().__init__()
        self.expand = dense(inputs, hidden, activation="relu")
        self.contract = dense(hidden, outputs)
        self.built = True

    def call(self, x: tf.Tensor) -> tf.Tensor:
        return self.contract(self.expand(x))
