"""What runs, models and synthetic corpora keep on disk. Nothing here imports TensorFlow."""
