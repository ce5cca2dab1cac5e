"""Small layers that the Transformer and the regularizers share. They are built on creation."""

import keras
import tensorflow as tf

from unmt_tf.config.schema import ModelConfig
from unmt_tf.model.precision import product


class Linear(keras.layers.Layer):
    """A dense layer from [..., inputs] to [..., outputs], in the training step's precision."""

    def __init__(
        self, inputs: int, outputs: int, initializer: str = "glorot_uniform", bias: bool = True
    ) -> None:
        super().__init__()
        self.kernel = self.add_weight((inputs, outputs), initializer, name="kernel")
        self.bias = self.add_weight((outputs,), "zeros", name="bias") if bias else None
        self.built = True

    def call(self, x: tf.Tensor) -> tf.Tensor:
        inputs, outputs = self.kernel.shape
        y = product(tf.reshape(x, [-1, inputs]), self.kernel)
        y = y if self.bias is None else y + self.bias
        return tf.reshape(y, [*shape_of(x)[:-1], outputs])


def shape_of(x: tf.Tensor) -> list[int | tf.Tensor]:
    """Returns the shape of `x`, with plain integers where known, which keeps the graph small."""
    return [tf.shape(x)[axis] if size is None else size for axis, size in enumerate(x.shape)]


def layer_norm(config: ModelConfig) -> keras.layers.LayerNormalization:
    """Returns a built layer normalization for states of the model's width."""
    layer = keras.layers.LayerNormalization(epsilon=config.norm_epsilon)
    layer.build((None, None, config.width))
    return layer


def add_embedding_matrix(layer: keras.Layer, config: ModelConfig, rows: int) -> keras.Variable:
    """Adds a randomly initialised [rows, width] weight to `layer`, and returns it."""
    normal = keras.initializers.RandomNormal(stddev=config.width**-0.5)
    initializer = "glorot_uniform" if config.embedding_init == "xavier" else normal
    return layer.add_weight((rows, config.width), initializer)


def sinusoids(positions: tf.Tensor, width: int) -> tf.Tensor:
    """Returns Vaswani's [..., width] position encodings: all the sines, and then the cosines."""
    rates = 10_000.0 ** (-tf.range(0, width, 2, dtype=tf.float32) / width)
    angles = tf.cast(positions, tf.float32)[..., None] * rates
    return tf.concat([tf.sin(angles), tf.cos(angles)], axis=-1)


class FeedForward(keras.layers.Layer):
    """Vaswani's position-wise network of two layers."""

    def __init__(self, inputs: int, hidden: int, outputs: int, activation: str = "relu") -> None:
        super().__init__()
        self._activation = {"relu": tf.nn.relu, "gelu": tf.nn.gelu}[activation]
        self.expand = Linear(inputs, hidden)
        self.contract = Linear(hidden, outputs)
        self.built = True

    def call(self, x: tf.Tensor) -> tf.Tensor:
        return self.contract(self._activation(self.expand(x)))
