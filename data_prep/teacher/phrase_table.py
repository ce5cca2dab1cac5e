"""The phrase table as the decoder reads it: each source phrase's best translation options."""

from typing import NamedTuple

import numpy as np

from data_prep.teacher.compiled import NO_KEY, Keys, Records, compiled, find_entry, hash_table
from data_prep.teacher.features import ScoredPhrases
from data_prep.teacher.language_model import LanguageModel, score_phrases
from data_prep.teacher.phrases import MAX_PHRASE, phrase_keys

_TABLE_LIMIT = 12  # options of a source phrase

_SOURCE = np.dtype([("key", np.uint64), ("first", np.int32), ("end", np.int32)])
_OPTION = np.dtype(
    [
        ("words", np.int32, MAX_PHRASE),  # all PADDING to delete the source phrase
        ("masks", np.uint8, MAX_PHRASE),
        ("score", np.float32),
        ("estimate", np.float32),  # the score plus the language model's, out of context
    ],
    align=True,
)


class PhraseTable(NamedTuple):
    sources: Records  # a hash table of `_SOURCE`, whose options are `options[first:end]`
    options: Records  # of `_OPTION`, the best estimate first


def build_table(scored: ScoredPhrases, model: LanguageModel) -> PhraseTable:
    """`model` is the target language's."""
    options = np.zeros(len(scored.scores), _OPTION)
    options["words"] = scored.pairs.targets
    options["masks"] = scored.pairs.masks
    options["score"] = scored.scores
    options["estimate"] = scored.scores + score_phrases(model, scored.pairs.targets)
    keys = phrase_keys(scored.pairs.sources)
    order = np.lexsort((-options["estimate"], keys))
    keys = keys[order]
    sources = hash_table(int(np.count_nonzero(np.diff(keys))) + 1, _SOURCE)
    _index_options(sources, keys)
    return PhraseTable(sources, options[order])


@compiled
def _index_options(sources: Records, sorted_keys: Keys) -> None:
    for option, key in enumerate(sorted_keys):
        entry = find_entry(sources, key)
        if entry.key == NO_KEY:
            entry.key, entry.first = key, option
        entry.end = min(option + 1, entry.first + _TABLE_LIMIT)
