"""The Transformer, from its layers up to `transformer.py`, and its weights on disk."""
