"""The initial lexicon: how often each two words translate each other, as shares of the text.

A lexicon is a sparse matrix of joint frequencies. EDGE stands for no word, like IBM's NULL.
"""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from scipy import sparse

from data_prep.common.id_arrays import Ints
from data_prep.lexicon.contexts.text import BOUNDARY, SPECIAL_FORMS, ClosedVocabularyText

_TEMPERATURE = 0.045  # of the scores; the lower, the fewer translations a word has
_MARGINAL_PENALTY = 0.15  # low, since independent texts use a word differently often
_ITERATIONS = 40
_MIN_SHARE = 0.003  # of the rarer word's frequency, for a pair to be kept
# Only common words may have no counterpart: articles and particles, the commonest most often.
_UNALIGNED_WORDS, _UNALIGNED_SHARE, _FUNCTION_WORD_FREQUENCY = 100, 0.1, 0.01


def initial_lexicon(
    languages: Sequence[ClosedVocabularyText], scores: sparse.coo_array
) -> sparse.csr_array:
    """From the scores of candidate pairs. Both are [first language, second]."""
    first, second = languages
    plan = transport_plan(scores, first.counts, second.counts)
    rarer_frequency = np.minimum(plan.sum(axis=1)[plan.row], plan.sum(axis=0)[plan.col])
    are_words = ~first.is_punctuation[plan.row] & ~second.is_punctuation[plan.col]
    kept = are_words & (plan.data > _MIN_SHARE * rarer_frequency)
    words = sparse.csr_array((plan.data[kept], (plan.row[kept], plan.col[kept])), plan.shape)
    unaligned = _unaligned(first, second.size) + _unaligned(second, first.size).T
    return words + _symbols(first, second) + unaligned


def transport_plan(
    scores: sparse.coo_array,
    row_counts: Ints,
    column_counts: Ints,
    marginal_penalty: float = _MARGINAL_PENALTY,
) -> sparse.coo_array:
    """Joint frequencies of the scored pairs: `lexicon.transport`'s plan, for a sparse matrix."""
    weights = np.exp(scores.data.astype(np.float64) / _TEMPERATURE)
    kernel = sparse.csr_array((weights, scores.coords), scores.shape)
    row_marginals = (row_counts + 1) / row_counts.sum()
    column_marginals = (column_counts + 1) / column_counts.sum()
    power = 1 / (1 + _TEMPERATURE / marginal_penalty)
    v = np.ones(len(column_counts))
    for _ in range(_ITERATIONS):
        u = row_marginals / (kernel @ v + 1e-9) ** power
        v = column_marginals / (u @ kernel + 1e-9) ** power
    plan = u[scores.row] * weights * v[scores.col]
    return sparse.coo_array((plan / plan.sum(), scores.coords), scores.shape)


def _symbol_ids(language: ClosedVocabularyText) -> dict[str, list[int]]:
    """Punctuation and placeholders. A mark has an id for each way of spacing it."""
    ids = defaultdict(list)
    for word, form in enumerate(language.forms):
        if language.is_punctuation[word] or BOUNDARY < word < len(SPECIAL_FORMS):
            ids[form].append(word)
    return ids


def _symbols(first: ClosedVocabularyText, second: ClosedVocabularyText) -> sparse.csr_array:
    """Punctuation and placeholders translate as themselves, even those that a text lacks."""
    first_ids, second_ids = _symbol_ids(first), _symbol_ids(second)
    pairs = sparse.dok_array((first.size, second.size))
    for form in sorted(first_ids.keys() & second_ids.keys()):
        rows, columns = first_ids[form], second_ids[form]
        row_shares = (first.counts[rows] + 1) / first.counts.sum()
        column_shares = (second.counts[columns] + 1) / second.counts.sum()
        frequency = (row_shares.sum() + column_shares.sum()) / 2
        joint = np.outer(row_shares, column_shares)
        pairs[np.ix_(rows, columns)] = frequency * joint / joint.sum()
    return pairs.tocsr()


def _unaligned(language: ClosedVocabularyText, other_size: int) -> sparse.csr_array:
    """[language, other]: its commonest words, paired with no word."""
    words = np.arange(len(SPECIAL_FORMS), language.size)[:_UNALIGNED_WORDS]
    shares = language.counts[words] / language.counts.sum()
    frequencies = _UNALIGNED_SHARE * shares * np.minimum(1, shares / _FUNCTION_WORD_FREQUENCY)
    cells = words, np.full_like(words, BOUNDARY)
    return sparse.csr_array((frequencies, cells), (language.size, other_size))
