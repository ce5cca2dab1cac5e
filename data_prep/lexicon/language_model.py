"""An n-gram language model with interpolated modified Kneser-Ney smoothing, in one hash table."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from data_prep.common.compiled import (
    NO_KEY,
    Ids,
    Keys,
    Record,
    Records,
    compiled,
    compiled_inner,
    extend_key,
    find_entry,
    hash_table,
    number_keys,
)
from data_prep.common.id_arrays import Floats, Ints
from data_prep.lexicon.contexts.text import BOUNDARY

ORDER = 4  # The longest n-gram. A higher order is more fluent, but larger and slower.
_PRUNED_FROM_ORDER = 3  # From this order on, n-grams that occur once are left out to save memory.
_UNIGRAM_PSEUDOCOUNT = 0.5  # It gives a probability to words that the text lacks.

LanguageModel = Records  # A hash table of `_ENTRY`. It is like an ARPA file, in natural logarithms.
_ENTRY = np.dtype([("key", np.uint64), ("log_probability", np.float32), ("backoff", np.float32)])
# The keys and backoff weights of the last 1, 2, ... words. A history that no n-gram continues has
# the key NO_KEY, so a state of all zeros means that there is no history.
STATE = np.dtype(
    [("keys", np.uint64, ORDER - 1), ("backoffs", np.float32, ORDER - 1)],
    align=True,
)


class _Ngrams(NamedTuple):
    """The distinct n-grams of one order. Each array has an item for each n-gram."""

    keys: Keys
    counts: Ints
    prefixes: Ints  # The number of the (n-1)-gram that lacks the last word.
    suffixes: Ints  # The number of the (n-1)-gram that lacks the first word.
    opens_sentence: NDArray[np.bool_]


def estimate(ids: Ids, size: int) -> LanguageModel:
    """Estimates a model from a flat array of sentences, over a vocabulary of `size` words."""
    orders = _count_ngrams(ids, size)
    counts = [
        _continuation_counts(ngrams, longer)
        for ngrams, longer in zip(orders, orders[1:], strict=False)
    ]
    counts.append(orders[-1].counts)

    unigram_counts = counts[0] + _UNIGRAM_PSEUDOCOUNT
    probabilities = [unigram_counts / unigram_counts.sum()]
    is_kept = [np.ones(size, bool)]
    backoffs: list[NDArray] = []
    for n in range(1, ORDER):
        ngrams, lower = orders[n], probabilities[-1]
        is_kept.append(ngrams.counts >= (2 if n + 1 >= _PRUNED_FROM_ORDER else 1))
        totals = np.bincount(ngrams.prefixes, counts[n], minlength=len(lower))
        discounted = np.where(is_kept[n], counts[n] - _discounts(counts[n]), 0)
        shares = discounted / totals[ngrams.prefixes]
        backoffs.append(1 - np.bincount(ngrams.prefixes, shares, minlength=len(lower)))
        probabilities.append(shares + backoffs[-1][ngrams.prefixes] * lower[ngrams.suffixes])
    backoffs.append(np.ones(len(probabilities[-1])))

    model = hash_table(sum(kept.sum() for kept in is_kept), _ENTRY)
    for n, kept in enumerate(is_kept):
        logs = np.log(probabilities[n][kept]), np.log(backoffs[n][kept])
        _insert(model, orders[n].keys[kept], *logs)
    return model


@compiled_inner
def advance(model: LanguageModel, state: Record, word: int) -> float:
    """Returns the log probability of `word` after the history in `state`, and appends it to that.

    It uses the longest n-gram that the model has, plus the backoff weights of the longer histories.
    """
    score = 0.0
    history, history_backoff = NO_KEY, 0.0
    is_found = True
    for n in range(ORDER):
        key, backoff = NO_KEY, 0.0
        is_found = is_found and (n == 0 or history != NO_KEY)
        if is_found:
            entry = find_entry(model, extend_key(history, word))
            is_found = entry.key != NO_KEY
        if is_found:
            score, backoff = entry.log_probability, entry.backoff
            if backoff != 0:
                key = entry.key
        else:
            score += history_backoff
        if n < ORDER - 1:
            history, history_backoff = state.keys[n], state.backoffs[n]
            state.keys[n], state.backoffs[n] = key, backoff
    return score


@compiled
def score_phrases(model: LanguageModel, phrases: Ids) -> Floats:
    """Returns the log probability of each row of `phrases` alone. Negative ids are padding."""
    scores = np.zeros(len(phrases), np.float32)
    states = np.zeros(len(phrases), STATE)
    for number, phrase in enumerate(phrases):
        for word in phrase:
            if word >= 0:
                scores[number] += advance(model, states[number], word)
    return scores


def _count_ngrams(ids: Ids, size: int) -> list[_Ngrams]:
    """Returns the n-grams of each order from 1 up. BOUNDARY may only start or end an n-gram."""
    word_keys, none = _unigram_keys(size), np.zeros(size, np.int32)
    orders = [_Ngrams(word_keys, np.bincount(ids, minlength=size), none, none, none > 0)]
    # The key and the number of the n-gram that ends at each position.
    keys, numbers = word_keys[ids], ids
    for n in range(2, ORDER + 1):
        keys = _extended_keys(keys, ids)
        shorter = numbers
        numbers, ends = number_keys(keys)
        counts = np.bincount(numbers[numbers >= 0])
        opens_sentence = ids[ends - n + 1] == BOUNDARY
        orders.append(_Ngrams(keys[ends], counts, shorter[ends - 1], shorter[ends], opens_sentence))
        keys[ids == BOUNDARY] = NO_KEY
    return orders


def _continuation_counts(ngrams: _Ngrams, longer: _Ngrams) -> Ints:
    """Returns the number of distinct words that precede each n-gram, as Kneser-Ney requires.

    An n-gram that starts a sentence has no word before it, so it keeps its own count.
    """
    preceding = np.bincount(longer.suffixes, minlength=len(ngrams.counts))
    return np.where(ngrams.opens_sentence, ngrams.counts, preceding)


def _discounts(counts: Ints) -> Floats:
    """Returns the discount for each count (Chen and Goodman 1998), bounded to suit tiny texts."""
    n = np.bincount(np.minimum(counts, 5), minlength=6) + 1.0
    y = n[1] / (n[1] + 2 * n[2])
    by_count = [np.clip(k - (k + 1) * y * n[k + 1] / n[k], 0.1, k - 0.05) for k in (1, 2, 3)]
    return np.array([0, *by_count])[np.minimum(counts, 3)]


@compiled
def _unigram_keys(size: int) -> Keys:
    """Returns the hash key of each of the `size` words."""
    return np.array([extend_key(NO_KEY, word) for word in range(size)])


@compiled
def _extended_keys(keys: Keys, ids: Ids) -> Keys:
    """Returns the key of the n-gram that ends at each position, given those of the (n-1)-grams."""
    extended = np.zeros(len(ids), np.uint64)
    for position in range(1, len(ids)):
        if keys[position - 1] != NO_KEY:
            extended[position] = extend_key(keys[position - 1], ids[position])
    return extended


@compiled
def _insert(model: LanguageModel, keys: Keys, log_probabilities: Floats, backoffs: Floats) -> None:
    """Stores n-grams in the model's hash table."""
    for number, key in enumerate(keys):
        entry = find_entry(model, key)
        entry.key = key
        entry.log_probability = log_probabilities[number]
        entry.backoff = backoffs[number]
