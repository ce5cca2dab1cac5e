"""Preparation: the cached stages from a corpus to what training reads.

    cleaning -> corpus -> tokens -> vocabulary -> ids -> [vectors -> lexicon -> synthetic]
                                                               -> monolingual embeddings

`prepare.py` chains the stages, and decides which of those in the bracket a recipe needs. To add
one, write a module with a `Stage` and a function that fills a folder, and call it there.
"""
