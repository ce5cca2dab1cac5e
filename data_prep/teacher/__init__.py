"""The teacher: an unsupervised phrase-based translation system, made from counts alone.

`training.py` puts the parts together. Numba keeps compiled code in `__pycache__`, and notices
changes only in a function's own file: delete that folder after changing code that others call.
"""
