"""Training. `step.py` is Eq. 6, `objectives/` holds its terms, and `data/` makes their batches.

`learner.py` builds those from a config, and `loop.py` runs the steps with checkpoints.
"""
