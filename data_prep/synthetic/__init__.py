"""Makes the first synthetic source sentences, before the model can translate.

`word_by_word.py` samples them from a lexicon, and `phrase_based/` translates with the teacher.
"""
