"""Scores of translations. Nothing here imports TensorFlow."""
