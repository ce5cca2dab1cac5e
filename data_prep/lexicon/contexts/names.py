"""Finds proper names without a list, even in a language that capitalises every noun.

A name is capitalised inside sentences, occurs in only a few parts of the text, and follows the same
words as other names do.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from data_prep.common.id_arrays import Floats, Ints
from data_prep.lexicon.words import Words
from data_prep.tokenization.casing import Casing

# Looser limits here find more names, but also take more ordinary words for names, which are then
# copied instead of translated.
_MIN_CAPITALISED_SHARE = 0.8  # A name has a capital in this share of its uses inside sentences.
_PARTS = 100  # The text is cut into this many parts: about a book each, in a collection of novels.
_MIN_USES = 20  # With fewer uses, a word's spread over the parts says little.
_NAME_BURSTINESS = 0.4  # A word with a higher burstiness is surely a name.
_NOUN_BURSTINESS = 0.04  # A word with a lower burstiness is surely an ordinary word.
_NEIGHBOURS = 200  # Words are compared with names on this many of the names' commonest neighbours.
_MIN_LIKENESS = 0.86  # "God" and "King" stay just below this likeness to names.
# If capitalised ordinary words make up more of the text than this, the language capitalises nouns.
NOUN_SHARE = 0.04
# These keep words such as "Herr" and "Madame", which the other language's novels quote, out of the
# shared names: such a word is among the commonest in one text, or far commoner there.
_COMMONEST_WORDS = 300
_MAX_FREQUENCY_RATIO = 30


def find_names(
    ids: Ints, is_capitalised: NDArray[np.bool_], is_inside: NDArray[np.bool_], size: int
) -> NDArray[np.bool_]:
    """Returns whether each of the `size` lower-case forms is a name.

    The three arrays have an item for each token of the text. `is_inside` marks the tokens after a
    word or a comma, where a capital letter is informative.
    """
    inside_counts = np.bincount(ids[is_inside], minlength=size)
    capital_counts = np.bincount(ids[is_inside & is_capitalised], minlength=size)
    is_candidate = capital_counts > _MIN_CAPITALISED_SHARE * np.maximum(inside_counts, 1)
    is_counted = is_candidate[ids] & is_capitalised & is_inside
    words, previous_words = ids[is_counted], np.roll(ids, 1)[is_counted]
    bursts = burstiness(ids, is_counted, size)

    is_rare = capital_counts < _MIN_USES
    is_sure_name = ~is_rare & (bursts > _NAME_BURSTINESS)
    is_sure_common = ~is_rare & (bursts < _NOUN_BURSTINESS)

    context_score = context_scores(words, previous_words, is_sure_name, is_sure_common)

    capitalises_nouns = is_sure_common[words].sum() >= NOUN_SHARE * len(ids)
    if capitalises_nouns:
        # A capital says little here, so the context decides, helped by burstiness. That is
        # discounted for words with few uses, and capped so that it cannot decide alone.
        burstiness_score = np.minimum(bursts * capital_counts / (capital_counts + 5), 0.6)
        return is_candidate & ~is_sure_common & (context_score + 0.3 * burstiness_score > 0.62)
    # Elsewhere a capitalised word is a name unless it is common, evenly spread, and unlike names.
    is_bursty = bursts > 1.5 * _NOUN_BURSTINESS
    is_name = is_candidate & (is_rare | is_bursty | (context_score > 0.55))
    return is_name | is_candidate & (_likeness_to_names(ids, is_name) > _MIN_LIKENESS)


def shared_names(words: Sequence[Words], casings: Sequence[Casing]) -> set[str]:
    """Returns the words that both texts capitalise and use about equally often, such as places.

    They occur throughout a text, so `find_names` misses them, and all of a kind have the same
    contexts, so "Paris" could be translated as "Italy". Both arguments have an item for each
    language.
    """
    first, second = (
        dict(zip(side.forms, (side.counts / side.counts.sum()).tolist(), strict=True))
        for side in words
    )
    common = {word for side in words for word in side.forms[:_COMMONEST_WORDS]}
    return {
        word
        for word in casings[0].forms.keys() & casings[1].forms.keys() - common
        if word.isalpha()
        and 1 / _MAX_FREQUENCY_RATIO < first[word] / second[word] < _MAX_FREQUENCY_RATIO
    }


def context_scores(
    words: Ints,
    previous_words: Ints,
    is_sure_name: NDArray[np.bool_],
    is_sure_common: NDArray[np.bool_],
) -> Floats:
    """Returns, for each form, the mean probability that the word before it announces a name.

    Articles and adjectives precede nouns, whereas titles and verbs of saying precede names.
    `words` are the capitalised tokens of the text, and `previous_words` the tokens before them.
    """
    size = len(is_sure_name)
    before_names = np.bincount(previous_words[is_sure_name[words]], minlength=size) + 1
    before_nouns = np.bincount(previous_words[is_sure_common[words]], minlength=size)
    name_total = max(1, is_sure_name[words].sum())
    name_rate = before_names / name_total
    noun_rate = before_nouns / max(1, before_nouns.sum()) + 1 / name_total
    predicts_name = name_rate / (name_rate + noun_rate)
    totals = np.bincount(words, predicts_name[previous_words], size)
    # Each form gets one imaginary use that leans slightly towards a noun.
    return (totals + 0.4) / (np.bincount(words, minlength=size) + 1)


def _likeness_to_names(ids: Ints, is_name: NDArray[np.bool_]) -> Floats:
    """Returns how similar each form's neighbours are to those of names, from 0 to 1.

    The measure is the Bhattacharyya coefficient. It finds names such as "Mary", which are too
    common to be limited to a few books.
    """
    size, likeness = len(is_name), np.zeros(len(is_name))
    for shift in (1, -1):
        counts = sparse.csr_array((np.ones(len(ids)), (ids, np.roll(ids, shift))), (size, size))
        name_neighbours = is_name @ counts
        common = np.argsort(-name_neighbours)[:_NEIGHBOURS]
        counts, name_neighbours = counts[:, common], name_neighbours[common]
        totals = counts.sum(axis=1) * name_neighbours.sum()
        likeness += counts.sqrt() @ np.sqrt(name_neighbours) / np.sqrt(np.maximum(totals, 1)) / 2
    return likeness


def burstiness(ids: Ints, is_counted: NDArray[np.bool_], size: int) -> Floats:
    """Returns, for each of `size` forms, the probability that two uses lie in one part of the text.

    `ids` is the text, and only the tokens marked by `is_counted` are considered.
    """
    words, parts = ids[is_counted], np.flatnonzero(is_counted) * _PARTS // len(ids)
    word_and_part, in_part = np.unique(words.astype(np.int64) * _PARTS + parts, return_counts=True)
    counts = np.bincount(words, minlength=size).astype(float)
    same_part = np.bincount(word_and_part // _PARTS, in_part * (in_part - 1.0), size)
    return same_part / np.maximum(counts * (counts - 1), 1)
