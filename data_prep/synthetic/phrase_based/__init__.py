"""The teacher: an unsupervised phrase-based translation system, made from counts alone."""
