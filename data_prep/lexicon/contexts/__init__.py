"""Lexicon induction for large texts, from the counts of each word's contexts."""
