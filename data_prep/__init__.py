"""From raw text to arrays on disk. Nothing here imports TensorFlow."""
