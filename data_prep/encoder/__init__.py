"""`--encoder`: word vectors from a public multilingual encoder. It runs in NumPy, on the CPU."""
