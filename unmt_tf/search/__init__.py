"""Greedy and beam search over a Transformer's outputs."""
