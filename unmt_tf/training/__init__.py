"""The step, the loop, and what a run keeps on disk."""
