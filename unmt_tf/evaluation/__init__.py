"""Scores translations, compares them with baselines, and names the faults that scores hide.

Nothing here imports TensorFlow.
"""
