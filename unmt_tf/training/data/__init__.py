"""Batches, synthetic pairs, noise and masking. Each is a function of the seed and the step."""
