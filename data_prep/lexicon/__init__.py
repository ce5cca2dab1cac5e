"""The start of training: a lexicon and word vectors from monolingual text alone."""
