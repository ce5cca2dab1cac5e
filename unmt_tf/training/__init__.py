"""Training. `step.py` is Eq. 6, `objectives/` has its terms, and `data/` their batches."""
