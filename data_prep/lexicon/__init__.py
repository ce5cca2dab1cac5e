"""Learns a bilingual lexicon and word vectors from monolingual text, to initialize training.

`induction.py` runs the methods `cooccurrence` and `vecmap`. The teacher's method is in `contexts/`.
All of them share `similarity.py`, `self_learning.py`, `shortlists.py` and `transport.py`.
"""
