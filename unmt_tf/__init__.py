"""Unsupervised neural machine translation in TensorFlow."""
