"""Greedy search and beam search. `generation.py` runs them with a Transformer."""
