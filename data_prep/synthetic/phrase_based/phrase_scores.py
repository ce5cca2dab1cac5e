"""The teacher's translation model: chooses which phrase pairs to keep, and scores each of them."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from data_prep.common.compiled import Csr, Ids, compiled, compiled_inner
from data_prep.common.id_arrays import Floats
from data_prep.lexicon.contexts.text import BOUNDARY, NAME, NUMBER, UNKNOWN
from data_prep.synthetic.phrase_based.phrase_extraction import PADDING, PhrasePairs, phrase_keys

# The weights of the features, where the language model has the weight 1. Higher weights favour
# faithfulness over fluency. "Direct" is P(target | source), and "inverse" is P(source | target).
_PHRASE_WEIGHT = 0.36  # For the phrase's direct and inverse probability.
_DIRECT_LEXICAL_WEIGHT = 0.1
_INVERSE_LEXICAL_WEIGHT = 0.22
_INITIAL_LEXICAL_WEIGHT = 0.025  # For both lexical weights according to the initial lexicon.
_WORD_BONUS = 1.7  # It offsets the language model's preference for short output.
_PHRASE_PENALTY = 0.3  # It favours few long phrases over many short ones.
_DELETION_PENALTY = 1.0  # For translating a word as nothing.
_LOST_WORD_WEIGHT = 1.5  # Losing a word changes the meaning more than adding one does.
_ADDED_WORD_WEIGHT = 0.5

# The log probabilities below which `_is_useful` drops a pair. Lower limits keep a larger table.
_MIN_DIRECT = -7
_MIN_INVERSE = -3
_NULL_WEIGHT = 0.1  # Without this discount, "no word" would explain function words too easily.
_MIN_LEXICAL = 1e-6  # It keeps the logarithm finite for a word that nothing explains.
_MIN_UNALIGNED = 0.02  # Any word may lack a counterpart, for example inside an idiom.


class ScoredPhrases(NamedTuple):
    """Phrase pairs with a log-linear score each, which leaves out the language model."""

    pairs: PhrasePairs
    scores: Floats


def score_pairs(
    pairs: PhrasePairs, lexicon: sparse.csr_array, initial: sparse.csr_array, smoothing: float
) -> ScoredPhrases:
    """Drops the unlikely phrase pairs, and scores the rest.

    `lexicon` holds the current word link counts and `initial` the initial lexicon, both as [source
    words, target words]. `smoothing` is added to each phrase's total count.
    """
    direct = _log_relative_frequencies(pairs.sources, pairs.counts, smoothing)
    inverse = _log_relative_frequencies(pairs.targets, pairs.counts, smoothing)
    kept = _is_useful(pairs, direct, inverse)
    pairs, direct, inverse = pairs.select(kept), direct[kept], inverse[kept]

    def both_lexical_weights(table: sparse.csr_array) -> tuple[Floats, Floats]:
        """Returns the pairs' direct and inverse lexical weights according to a lexicon."""
        return (
            lexical_weights(pairs.sources, pairs.targets, table),
            lexical_weights(pairs.targets, pairs.sources, table.T),
        )

    direct_lexical, inverse_lexical = both_lexical_weights(lexicon)
    lengths = (pairs.targets != PADDING).sum(axis=1)
    is_deletion = lengths == 0
    inverse[is_deletion] = inverse_lexical[is_deletion]
    scores = (
        _PHRASE_WEIGHT * (direct + inverse)
        + _DIRECT_LEXICAL_WEIGHT * direct_lexical
        + _INVERSE_LEXICAL_WEIGHT * inverse_lexical
        + _INITIAL_LEXICAL_WEIGHT * np.add(*both_lexical_weights(initial))
        + _WORD_BONUS * lengths
        - _PHRASE_PENALTY
    )
    scores[is_deletion] -= _DELETION_PENALTY
    return ScoredPhrases(pairs, scores)


def penalise_unaligned(scored: ScoredPhrases, lexicon: sparse.csr_array) -> ScoredPhrases:
    """Lowers the scores of pairs that lose or add a word that usually has a counterpart.

    `lexicon` is [source words, target words]. By its counts, losing "not" costs more than "the".
    """
    lost = _log_unaligned(scored.pairs.reversed(), lexicon.T)
    added = _log_unaligned(scored.pairs, lexicon)
    penalty = _LOST_WORD_WEIGHT * lost + _ADDED_WORD_WEIGHT * added
    return scored._replace(scores=scored.scores + penalty)


def lexical_weights(given: Ids, phrases: Ids, lexicon: sparse.sparray) -> Floats:
    """Returns log P(phrase | given phrase), with each word explained by its likeliest given word.

    `given` and `phrases` are [pairs, MAX_PHRASE], and `lexicon` is [given's words, phrases' words].
    """
    counts = lexicon.tocsr().sorted_indices()
    totals = np.repeat(counts.sum(axis=1), np.diff(counts.indptr))
    conditionals = Csr(counts.indptr, counts.indices, counts.data / totals)
    return _lexical_weights(given, phrases, conditionals)


def _log_unaligned(pairs: PhrasePairs, lexicon: sparse.sparray) -> Floats:
    """Returns the log probability that each target phrase's unaligned words have no counterpart."""
    shares = lexicon.tocsr()[BOUNDARY].toarray() / (lexicon.sum(axis=0) + 1e-9)
    by_word = np.log(np.minimum(shares + _MIN_UNALIGNED, 1))
    is_unaligned = (pairs.masks == 0) & (pairs.targets != PADDING)
    return by_word[pairs.targets].sum(axis=1, where=is_unaligned)


def _log_relative_frequencies(given: Ids, counts: Floats, smoothing: float) -> Floats:
    """Returns the log of each pair's share of the counts of all pairs with its `given` phrase."""
    _, groups = np.unique(phrase_keys(given), return_inverse=True)
    return np.log(counts / (np.bincount(groups, counts)[groups] + smoothing))


def _is_useful(pairs: PhrasePairs, direct: Floats, inverse: Floats) -> NDArray[np.bool_]:
    """Returns whether each pair is worth keeping.

    It must be a likely translation, or else a single word that is the main source of a rare target.
    It must also have a source, and the same placeholders on both sides.
    """
    source_lengths = (pairs.sources != PADDING).sum(axis=1)
    is_useful = (direct > _MIN_DIRECT) | ((source_lengths == 1) & (inverse > _MIN_INVERSE))
    for placeholder in (UNKNOWN, NAME, NUMBER):
        in_source = (pairs.sources == placeholder).sum(axis=1)
        is_useful &= in_source == (pairs.targets == placeholder).sum(axis=1)
    return is_useful & (source_lengths > 0)


@compiled
def _lexical_weights(given: Ids, phrases: Ids, conditionals: Csr) -> Floats:
    """Does the work of `lexical_weights`, with P(word | given word) in `conditionals`."""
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
    """Returns one item of a sparse matrix whose columns are sorted, or 0 if it is not stored."""
    start, end = conditionals.pointers[row], conditionals.pointers[row + 1]
    index = start + np.searchsorted(conditionals.columns[start:end], column)
    if index < end and conditionals.columns[index] == column:
        return conditionals.values[index]
    return 0.0
