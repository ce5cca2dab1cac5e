"""Arranges scored phrase pairs so that the decoder can look them up by their source phrase."""

from typing import NamedTuple

import numpy as np

from data_prep.common.compiled import NO_KEY, Keys, Records, compiled, find_entry, hash_table
from data_prep.lexicon.language_model import LanguageModel, score_phrases
from data_prep.synthetic.phrase_based.phrase_extraction import MAX_PHRASE, phrase_keys
from data_prep.synthetic.phrase_based.phrase_scores import ScoredPhrases

_TABLE_LIMIT = 12  # The options per source phrase. More find better translations, but slowly.

_SOURCE = np.dtype([("key", np.uint64), ("first", np.int32), ("end", np.int32)])
_OPTION = np.dtype(
    [
        ("words", np.int32, MAX_PHRASE),  # All PADDING if the source phrase is deleted.
        ("masks", np.uint8, MAX_PHRASE),
        ("score", np.float32),
        ("estimate", np.float32),  # The score plus the language model's, without context.
    ],
    align=True,
)


class DecoderPhraseTable(NamedTuple):
    """A phrase table in a form that Numba can read. An option is one translation of a phrase."""

    sources: Records  # A hash table of `_SOURCE`. A phrase's options are `options[first:end]`.
    options: Records  # Records of `_OPTION`. Each phrase's best estimate comes first.


def build_table(scored: ScoredPhrases, model: LanguageModel) -> DecoderPhraseTable:
    """Builds the decoder's table. The target language's `model` helps to rank the options."""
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
    return DecoderPhraseTable(sources, options[order])


@compiled
def _index_options(sources: Records, sorted_keys: Keys) -> None:
    """Fills the hash table `sources`, given the source phrase's key for each sorted option."""
    for option, key in enumerate(sorted_keys):
        entry = find_entry(sources, key)
        if entry.key == NO_KEY:
            entry.key, entry.first = key, option
        entry.end = min(option + 1, entry.first + _TABLE_LIMIT)
