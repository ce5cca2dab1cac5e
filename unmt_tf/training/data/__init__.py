"""Batches, synthetic pairs, noise and masking: each a function of the seed and the step."""
