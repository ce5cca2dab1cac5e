"""Finding proper names without a list, also in a language that capitalises every noun.

A name is capitalised inside sentences, keeps to a few parts of the text, and follows the words that
other names follow.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from data_prep.common.id_arrays import Floats, Ints
from data_prep.lexicon.words import Words
from data_prep.tokenization.casing import Casing

_CAPITALISED = 0.8  # share of a word's uses inside sentences
_PARTS = 100  # of the text; about a book each in a collection of novels
_ENOUGH = 20  # uses, from which a word's spread over the text tells something
_SURELY_NAME, _SURELY_COMMON = 0.4, 0.04  # burstiness
_NEIGHBOURS, _LIKE_A_NAME = 200, 0.86  # "God" and "King" stay just below it.
_NO_NAMES, _MAX_RATIO = 300, 30  # Novels quote the other language's "Herr" and "Madame".
_NOUN_SHARE = 0.04  # of the text; with more common words capitalised, all nouns must be


def find_names(
    ids: Ints, is_capitalised: NDArray[np.bool_], is_inside: NDArray[np.bool_], size: int
) -> NDArray[np.bool_]:
    """[size]: whether each lower-case form is a name.

    The arrays have an entry for each token of the text. `is_inside` marks those after a word or
    a comma, where a capital means something.
    """
    inside_counts = np.bincount(ids[is_inside], minlength=size)
    capital_counts = np.bincount(ids[is_inside & is_capitalised], minlength=size)
    is_candidate = capital_counts > _CAPITALISED * np.maximum(inside_counts, 1)
    is_counted = is_candidate[ids] & is_capitalised & is_inside
    words, previous_words = ids[is_counted], np.roll(ids, 1)[is_counted]
    bursts = burstiness(ids, is_counted, size)

    is_rare = capital_counts < _ENOUGH
    is_sure_name = ~is_rare & (bursts > _SURELY_NAME)
    is_sure_common = ~is_rare & (bursts < _SURELY_COMMON)

    # Articles and adjectives precede nouns, whereas titles and verbs of saying precede names.
    before_names = np.bincount(previous_words[is_sure_name[words]], minlength=size) + 1
    before_nouns = np.bincount(previous_words[is_sure_common[words]], minlength=size)
    name_total = max(1, is_sure_name[words].sum())
    name_rate = before_names / name_total
    noun_rate = before_nouns / max(1, before_nouns.sum()) + 1 / name_total
    predicts_name = name_rate / (name_rate + noun_rate)
    by_context = (np.bincount(words, predicts_name[previous_words], size) + 0.4) / (
        capital_counts + 1
    )
    if is_sure_common[words].sum() < _NOUN_SHARE * len(ids):
        is_bursty = bursts > 1.5 * _SURELY_COMMON
        is_name = is_candidate & (is_rare | is_bursty | (by_context > 0.55))
        return is_name | is_candidate & (_likeness_to_names(ids, is_name) > _LIKE_A_NAME)
    by_burstiness = np.minimum(bursts * capital_counts / (capital_counts + 5), 0.6)
    return is_candidate & ~is_sure_common & (by_context + 0.3 * by_burstiness > 0.62)


def shared_names(words: Sequence[Words], casings: Sequence[Casing]) -> set[str]:
    """Words that both texts capitalise, and use about as often: places, months and the like.

    They are in every book, and have the contexts of their kind, so "Paris" would become "Italy".
    """
    first, second = (
        dict(zip(side.forms, (side.counts / side.counts.sum()).tolist(), strict=True))
        for side in words
    )
    common = {word for side in words for word in side.forms[:_NO_NAMES]}
    return {
        word
        for word in casings[0].forms.keys() & casings[1].forms.keys() - common
        if word.isalpha() and 1 / _MAX_RATIO < first[word] / second[word] < _MAX_RATIO
    }


def _likeness_to_names(ids: Ints, is_name: NDArray[np.bool_]) -> Floats:
    """How far each word has the neighbours that names have, by the Bhattacharyya coefficient.

    It finds the names that are too common to keep to a few books, such as "Mary".
    """
    size, likeness = len(is_name), np.zeros(len(is_name))
    for shift in (1, -1):
        counts = sparse.csr_array((np.ones(len(ids)), (ids, np.roll(ids, shift))), (size, size))
        of_names = is_name @ counts
        common = np.argsort(-of_names)[:_NEIGHBOURS]
        counts, of_names = counts[:, common], of_names[common]
        totals = counts.sum(axis=1) * of_names.sum()
        likeness += counts.sqrt() @ np.sqrt(of_names) / np.sqrt(np.maximum(totals, 1)) / 2
    return likeness


def burstiness(ids: Ints, is_counted: NDArray[np.bool_], size: int) -> Floats:
    """[size]: the probability that two counted uses of a word lie in the same part of the text."""
    words, parts = ids[is_counted], np.flatnonzero(is_counted) * _PARTS // len(ids)
    cells, in_part = np.unique(words.astype(np.int64) * _PARTS + parts, return_counts=True)
    counts = np.bincount(words, minlength=size).astype(float)
    same_part = np.bincount(cells // _PARTS, in_part * (in_part - 1.0), size)
    return same_part / np.maximum(counts * (counts - 1), 1)
