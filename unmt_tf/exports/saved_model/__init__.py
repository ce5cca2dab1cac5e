"""A SavedModel that takes and returns raw strings, with the text pipeline as TensorFlow ops.

Each module repeats the Python code of `data_prep.tokenization` or `data_prep.vocabulary` that its
docstrings name, and a test checks that both give the same output for any text. Nothing from
`unmt_tf.translation.markup` is repeated, so a SavedModel keeps no layout and takes no glossary.
"""
