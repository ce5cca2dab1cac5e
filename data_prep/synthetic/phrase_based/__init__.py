"""The teacher: an unsupervised phrase-based translation system, built from counts alone.

Start reading at `teacher.py`. Text is passed around as flat arrays of sentences, which hold word
ids with BOUNDARY before the first sentence and after every sentence.
"""
