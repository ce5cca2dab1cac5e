"""Batches, randomness and noise, and the text pipeline as a graph."""
