"""Preparation: the cached stages from a corpus to what training reads.

    corpus -> tokens -> vocabulary -> ids -> [vectors -> lexicon -> synthetic]

The bracket runs only as far as the recipe needs it. `prepare.py` chains the stages. To add one,
write a module with a `Stage` and a function that fills a folder, and call it there.
"""
