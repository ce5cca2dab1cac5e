"""A SavedModel that takes and gives raw strings, and so `data_prep.text` again as TensorFlow ops.

Each module mirrors its namesake there. A test holds the two to the same output for any text.
Spans, pairs, repairs and glossaries have no counterpart here.
"""
