"""The translation model: which phrase pairs are kept, and the log-linear score of each."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from data_prep.common.compiled import (
    NO_KEY,
    Csr,
    Ids,
    Keys,
    Records,
    compiled,
    compiled_inner,
    find_entry,
    hash_table,
)
from data_prep.common.id_arrays import Floats
from data_prep.lexicon.contexts.text import BOUNDARY, NAME, NUMBER, UNKNOWN
from data_prep.synthetic.phrase_based.language_model import LanguageModel, score_phrases
from data_prep.synthetic.phrase_based.phrase_extraction import (
    MAX_PHRASE,
    PADDING,
    PhrasePairs,
    phrase_keys,
)

# Weights, against the language model's 1. Direct is p(target | source), and inverse the reverse.
_PHRASE_WEIGHT = 0.4  # in both directions
_DIRECT_LEXICAL_WEIGHT, _INVERSE_LEXICAL_WEIGHT = 0.15, 0.3
_INITIAL_LEXICAL_WEIGHT = 0.025  # in both directions, by the initial lexicon
_WORD_BONUS = 1.8  # The language model alone prefers short output.
_PHRASE_PENALTY = 0.3  # prefers few, long phrases
_DELETION_PENALTY = 1.0
_LOST_WORD_WEIGHT, _ADDED_WORD_WEIGHT = 1.5, 0.5  # Losing a word changes the meaning more.

_MIN_DIRECT, _MIN_INVERSE = -7, -3  # log probabilities; see `_is_useful`
_NULL_WEIGHT = 0.1  # Otherwise function words would be explained by no word too easily.
_MIN_LEXICAL = 1e-6
_MIN_UNALIGNED = 0.02  # Any word may be part of an idiom.


class ScoredPhrases(NamedTuple):
    pairs: PhrasePairs
    scores: Floats


def score_pairs(
    pairs: PhrasePairs, lexicon: sparse.csr_array, initial: sparse.csr_array, smoothing: float
) -> ScoredPhrases:
    """Both lexicons are [source words, target words]. `smoothing` adds to each phrase's count."""
    direct = _log_relative_frequencies(pairs.sources, pairs.counts, smoothing)
    inverse = _log_relative_frequencies(pairs.targets, pairs.counts, smoothing)
    kept = _is_useful(pairs, direct, inverse)
    pairs, direct, inverse = pairs.select(kept), direct[kept], inverse[kept]

    def lexical(table: sparse.csr_array) -> tuple[Floats, Floats]:
        return (
            lexical_weights(pairs.sources, pairs.targets, table),
            lexical_weights(pairs.targets, pairs.sources, table.T),
        )

    direct_lexical, inverse_lexical = lexical(lexicon)
    lengths = (pairs.targets != PADDING).sum(axis=1)
    is_deletion = lengths == 0
    inverse[is_deletion] = inverse_lexical[is_deletion]
    scores = (
        _PHRASE_WEIGHT * (direct + inverse)
        + _DIRECT_LEXICAL_WEIGHT * direct_lexical
        + _INVERSE_LEXICAL_WEIGHT * inverse_lexical
        + _INITIAL_LEXICAL_WEIGHT * np.add(*lexical(initial))
        + _WORD_BONUS * lengths
        - _PHRASE_PENALTY
    )
    scores[is_deletion] -= _DELETION_PENALTY
    return ScoredPhrases(pairs, scores)


def penalise_unaligned(scored: ScoredPhrases, lexicon: sparse.csr_array) -> ScoredPhrases:
    """Marks down pairs that lose or add a word that usually has a counterpart, such as "not"."""
    lost = _log_unaligned(scored.pairs.reversed(), lexicon.T)
    added = _log_unaligned(scored.pairs, lexicon)
    penalty = _LOST_WORD_WEIGHT * lost + _ADDED_WORD_WEIGHT * added
    return scored._replace(scores=scored.scores + penalty)


def lexical_weights(given: Ids, phrases: Ids, lexicon: sparse.sparray) -> Floats:
    """log p(phrase | given phrase), with each word explained by its likeliest given word."""
    counts = lexicon.tocsr().sorted_indices()
    totals = np.repeat(counts.sum(axis=1), np.diff(counts.indptr))
    conditionals = Csr(counts.indptr, counts.indices, counts.data / totals)
    return _lexical_weights(given, phrases, conditionals)


def _log_unaligned(pairs: PhrasePairs, lexicon: sparse.sparray) -> Floats:
    """The log probability that each target's unaligned words have no counterpart."""
    shares = lexicon.tocsr()[BOUNDARY].toarray() / (lexicon.sum(axis=0) + 1e-9)
    by_word = np.log(np.minimum(shares + _MIN_UNALIGNED, 1))
    is_unaligned = (pairs.masks == 0) & (pairs.targets != PADDING)
    return by_word[pairs.targets].sum(axis=1, where=is_unaligned)


def _log_relative_frequencies(given: Ids, counts: Floats, smoothing: float) -> Floats:
    _, groups = np.unique(phrase_keys(given), return_inverse=True)
    return np.log(counts / (np.bincount(groups, counts)[groups] + smoothing))


def _is_useful(pairs: PhrasePairs, direct: Floats, inverse: Floats) -> NDArray[np.bool_]:
    """It is likely, or the main source of a rare target; and it keeps every placeholder."""
    source_lengths = (pairs.sources != PADDING).sum(axis=1)
    is_useful = (direct > _MIN_DIRECT) | ((source_lengths == 1) & (inverse > _MIN_INVERSE))
    for placeholder in (UNKNOWN, NAME, NUMBER):
        in_source = (pairs.sources == placeholder).sum(axis=1)
        is_useful &= in_source == (pairs.targets == placeholder).sum(axis=1)
    return is_useful & (source_lengths > 0)


@compiled
def _lexical_weights(given: Ids, phrases: Ids, conditionals: Csr) -> Floats:
    weights = np.zeros(len(phrases), np.float32)
    for number, phrase in enumerate(phrases):
        for word in phrase:
            if word == PADDING:
                break
            best = _NULL_WEIGHT * _probability(conditionals, BOUNDARY, word)
            for given_word in given[number]:
                if given_word != PADDING:
                    best = max(best, _probability(conditionals, given_word, word))
            weights[number] += np.log(best + _MIN_LEXICAL)
    return weights


@compiled_inner
def _probability(conditionals: Csr, row: int, column: int) -> float:
    start, end = conditionals.pointers[row], conditionals.pointers[row + 1]
    index = start + np.searchsorted(conditionals.columns[start:end], column)
    if index < end and conditionals.columns[index] == column:
        return conditionals.values[index]
    return 0.0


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


class DecoderPhraseTable(NamedTuple):
    sources: Records  # a hash table of `_SOURCE`, whose options are `options[first:end]`
    options: Records  # of `_OPTION`, the best estimate first


def build_table(scored: ScoredPhrases, model: LanguageModel) -> DecoderPhraseTable:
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
    return DecoderPhraseTable(sources, options[order])


@compiled
def _index_options(sources: Records, sorted_keys: Keys) -> None:
    for option, key in enumerate(sorted_keys):
        entry = find_entry(sources, key)
        if entry.key == NO_KEY:
            entry.key, entry.first = key, option
        entry.end = min(option + 1, entry.first + _TABLE_LIMIT)
