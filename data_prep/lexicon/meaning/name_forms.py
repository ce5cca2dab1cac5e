"""Decides which words are names, and how the other language spells each of them.

All names of a kind have the same contexts, so a name may change only on the evidence of spelling.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from anyascii import anyascii
from rapidfuzz import process
from rapidfuzz.distance import Indel

from data_prep.lexicon.contexts.names import NOUN_SHARE, context_scores
from data_prep.lexicon.words import Words
from data_prep.tokenization.casing import Casing, capitalised
from data_prep.vocabulary.lexicon import Lexicon

_MAX_LOWER_CASE_SHARE = 0.1
# A word this common has enough contexts to be translated, as "Germany" and "Monday" must be.
_COMMON = 25
# The similarity of two spellings of a name. It may be lower if the lexicon pairs them both ways.
_MIN_SIMILARITY, _MIN_SIMILARITY_IF_PAIRED = 0.8, 0.6
_MAX_FREQUENCY_RATIO = 8
_MIN_RESPELLED = 4  # Among rarer names, a near spelling is too often another name.
# Where all nouns have a capital, a name must follow the words that names follow. That need be less
# clear if the other language has a name like it, or the lexicon takes it for one.
_MIN_CONTEXT, _MIN_CONTEXT_IF_SHARED = 0.65, 0.35
_COMPARED = 5000  # Rarer names keep their spelling. Time and memory grow with the square of this.
_SEARCHED_TOKENS = 6_000_000


class NamedText(NamedTuple):
    """What one language knows of its capitals, with the lexicon that translates from it."""

    words: Words
    casing: Casing
    cased_counts: Mapping[str, int]
    lexicon: Lexicon


def name_forms(own: NamedText, other: NamedText) -> dict[str, str]:
    """Returns the other language's form of each name, by its lower-case form in this one."""
    counts, other_counts = _capitalised_words(own), _capitalised_words(other)
    scale = own.words.counts.sum() / other.words.counts.sum()
    spelled_alike = _mutually_nearest(list(counts)[:_COMPARED], list(other_counts)[:_COMPARED])
    name_scores = _name_scores(own, other, counts, other_counts)
    forms = {}
    for word, count in counts.items():
        translation = own.lexicon.translate(word)
        is_paired = other.lexicon.translate(translation) == word
        similarity = Indel.normalized_similarity(anyascii(word), anyascii(translation))
        if is_paired and translation in other_counts and similarity >= _MIN_SIMILARITY_IF_PAIRED:
            has_own = other_counts.get(word, 0) * _MAX_FREQUENCY_RATIO > other_counts[translation]
            partner = word if has_own else translation
        else:
            partner = word if word in other_counts else spelled_alike.get(word, "")
        is_seen_enough = min(count, other_counts.get(partner, 0)) >= _MIN_RESPELLED
        if not is_seen_enough and anyascii(partner) != anyascii(word):
            partner = ""
        ratio = count / (scale * other_counts[partner]) if partner else np.inf
        if ratio > _MAX_FREQUENCY_RATIO or (partner != word and ratio < 1 / _MAX_FREQUENCY_RATIO):
            partner = ""
        is_shared = partner or word in spelled_alike or translation in other_counts
        if name_scores.get(word, 1) < (_MIN_CONTEXT_IF_SHARED if is_shared else _MIN_CONTEXT):
            continue
        if partner:
            forms[word] = other.casing.forms.get(partner, capitalised(partner))
        elif count < _COMMON:
            forms[word] = own.casing.forms.get(word, capitalised(word))
    return forms


def _capitalised_words(text: NamedText) -> dict[str, int]:
    """Returns the counts of the words that hardly occur in lower case, the commonest first."""
    return {
        word: count
        for word, count in zip(text.words.forms, text.words.counts.tolist(), strict=True)
        if word.isalpha()
        and len(word) > 1
        and text.cased_counts.get(word, 0) <= _MAX_LOWER_CASE_SHARE * count
    }


def _mutually_nearest(words: list[str], others: list[str]) -> dict[str, str]:
    """Returns the pairs that are each other's nearest spelling, and are near enough."""
    if not words or not others:
        return {}
    similarities = process.cdist(
        words, others, scorer=Indel.normalized_similarity, processor=anyascii
    )
    nearest, nearest_back = similarities.argmax(axis=1), similarities.argmax(axis=0)
    return {
        words[row]: others[column]
        for row, column in enumerate(nearest.tolist())
        if nearest_back[column] == row and similarities[row, column] >= _MIN_SIMILARITY
    }


def _name_scores(
    own: NamedText, other: NamedText, counts: Mapping[str, int], other_counts: Mapping[str, int]
) -> dict[str, float]:
    """Returns how much each word's contexts are a name's, if all nouns have a capital."""
    forms = own.words.forms

    def is_noun(word: str) -> bool:
        translation = own.lexicon.translate(word)
        return translation not in other_counts and other.lexicon.translate(translation) == word

    is_candidate = np.array([form in counts for form in forms])
    is_sure_noun = np.array([form in counts and is_noun(form) for form in forms])
    if own.words.counts @ is_sure_noun < NOUN_SHARE * own.words.counts.sum():
        return {}
    is_sure_name = is_candidate & np.array([form in other_counts for form in forms]) & ~is_sure_noun
    ids = np.asarray(own.words.lines.ids[:_SEARCHED_TOKENS])
    positions = 1 + np.flatnonzero((ids[1:] >= 0) & (ids[:-1] >= 0) & is_candidate[ids[1:]])
    scores = context_scores(ids[positions], ids[positions - 1], is_sure_name, is_sure_noun)
    return dict(zip(forms, scores.tolist(), strict=True))
