"""The four regularizers of Ai & Fang (2021), one in each file. `alignment.py` is Algorithm 1.

`config/regularizers.py` gives them the names that `--reg` takes, and
`training/objectives/back_translation.py` applies them to the synthetic pairs.
"""
