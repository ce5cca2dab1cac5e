"""The initialization of training: a lexicon and word vectors from monolingual text alone.

`induction.py` puts the parts together.
"""
