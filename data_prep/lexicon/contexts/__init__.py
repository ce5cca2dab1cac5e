"""The teacher's lexicon induction, which is meant for large texts and starts from context counts.

The steps, in order, are `reading`, `counts`, `seed`, `context_vectors`, `smoothing`, `candidates`,
`rescoring` (with `collocations` and `word_forms`), `contractions` and `translation_shares`.
"""
