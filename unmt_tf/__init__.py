"""Unsupervised neural machine translation in TensorFlow. `unmt_tf.api` is the public interface."""

__version__ = "0.3.0"
