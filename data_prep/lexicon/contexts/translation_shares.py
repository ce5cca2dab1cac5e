"""Builds the teacher's initial lexicon, which says how often each two words translate each other.

A lexicon is a sparse [first language, second] matrix of shares of the text. The row and column
BOUNDARY stand for "no word", like NULL in the IBM models.
"""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from scipy import sparse

from data_prep.lexicon.contexts.text import BOUNDARY, SPECIAL_FORMS, ClosedVocabularyText
from data_prep.lexicon.transport import sparse_transport_plan
from data_prep.tokenization.tokens import GLUE

# A pair is kept if it has this share of its rarer word's frequency. Less keeps more noise.
_MIN_SHARE = 0.01
# The plan hardly has to meet the words' frequencies. A higher penalty gives a word that is commoner
# in one text, such as "teacher", to strangers that are commoner in the other.
_MARGINAL_PENALTY = 0.03
# With bilingual data it is higher. Otherwise a common stranger could outweigh a dictionary's entry,
# and the raised entry of a rare word could take over a common word.
_PENALTY_WITH_KNOWN_PAIRS = 0.15
# Only the commonest words, such as articles and particles, may have no counterpart. One that makes
# up `_FUNCTION_WORD_FREQUENCY` of the text lacks one in `_UNALIGNED_SHARE` of its uses, and rarer
# words less often. Higher values let the teacher drop and insert more words.
_UNALIGNED_WORDS = 100
_UNALIGNED_SHARE = 0.1
_FUNCTION_WORD_FREQUENCY = 0.01
# A suffix that was cut off its word may have no counterpart, however rare it is. A higher share
# also loses the suffixes that stand for prepositions.
_UNALIGNED_SUFFIX_SHARE = 0.1


def initial_lexicon(
    languages: Sequence[ClosedVocabularyText],
    scores: sparse.coo_array,
    has_known_pairs: bool = False,
) -> sparse.csr_array:
    """Returns the lexicon for the `scores` of candidate pairs, which are [first language, second].

    Words are paired by a transport plan. Punctuation and placeholders are paired with themselves,
    and suffixes and the commonest words also with no word.
    """
    first, second = languages
    penalty = _PENALTY_WITH_KNOWN_PAIRS if has_known_pairs else _MARGINAL_PENALTY
    plan = sparse_transport_plan(scores, first.counts, second.counts, penalty)
    rarer_frequency = np.minimum(plan.sum(axis=1)[plan.row], plan.sum(axis=0)[plan.col])
    are_words = ~first.is_punctuation[plan.row] & ~second.is_punctuation[plan.col]
    kept = are_words & (plan.data > _MIN_SHARE * rarer_frequency)
    words = sparse.csr_array((plan.data[kept], (plan.row[kept], plan.col[kept])), plan.shape)
    unaligned = _unaligned(first, second.size) + _unaligned(second, first.size).T
    return words + _symbols(first, second) + unaligned


def _symbol_ids(language: ClosedVocabularyText) -> dict[str, list[int]]:
    """Returns the ids of each punctuation mark and placeholder. A mark has one for each spacing."""
    ids = defaultdict(list)
    for word, form in enumerate(language.forms):
        if language.is_punctuation[word] or BOUNDARY < word < len(SPECIAL_FORMS):
            ids[form].append(word)
    return ids


def _symbols(first: ClosedVocabularyText, second: ClosedVocabularyText) -> sparse.csr_array:
    """Returns a lexicon that translates punctuation and placeholders as themselves.

    Counts are raised by one, so that a placeholder is included even if a text never has it.
    """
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
    """Returns a [language, other language] lexicon that pairs some words with no word."""
    shares = language.counts / language.counts.sum()
    tokens = language.text.forms[: language.size]
    is_suffix = [token.startswith(GLUE) and token[1:].isalpha() for token in tokens]
    frequencies = _UNALIGNED_SUFFIX_SHARE * shares * is_suffix
    common = slice(len(SPECIAL_FORMS), len(SPECIAL_FORMS) + _UNALIGNED_WORDS)
    commonness = np.minimum(1, shares[common] / _FUNCTION_WORD_FREQUENCY)
    frequencies[common] += _UNALIGNED_SHARE * shares[common] * commonness
    words = np.flatnonzero(frequencies)
    positions = words, np.full_like(words, BOUNDARY)
    return sparse.csr_array((frequencies[words], positions), (language.size, other_size))
