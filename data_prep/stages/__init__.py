"""The cached stages that turn a corpus into what training reads.

    cleaning -> corpus -> tokens -> [bilingual, vectors] -> lexicon -> vocabulary -> pairs
    -> [parallel]

`prepare.py` calls them in this order. From `tokens` on, each module has a function `run`, which
returns the stage's folder in the cache and fills that folder first if it is missing.
"""
