"""Finds the words that a translation must not get wrong: negations, answers, numbers and names."""
