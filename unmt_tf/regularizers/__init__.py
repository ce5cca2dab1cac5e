"""The four regularizers of Ai & Fang (2021), a file each. `alignment.py` is Algorithm 1.

`config/registry.py` gives them the names that `--reg` takes, and
`training/objectives/back_translation.py` applies them to each synthetic pair.
"""
