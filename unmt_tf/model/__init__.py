"""The Transformer and its files on disk. Start at `transformer.py`, which joins the layers."""
