"""Learns how the words of two close languages correspond, from their two texts alone.

`learning.learn` is the entry point. It alternates between learning what each letter becomes
(`letter_model.py`), comparing the contexts of words (`context_features.py` and `contexts.py`), and
ranking each word's possible translations (`candidates.py`, `features.py` and `ranking.py`).
`stored_lexicon.py` reduces the result to what a translator keeps.
"""
