"""Greedy and beam search over a next-token function."""
