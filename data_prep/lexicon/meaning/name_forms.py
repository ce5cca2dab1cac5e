"""Decides which words are names, and how the other language spells each of them.

All names of a kind have the same contexts, so a name may change only on the evidence of spelling.
"""

import itertools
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
# A word this common has enough contexts to be translated, as "Germany" and "Monday" must be. It
# must be commoner still if the two lexicons disagree about it.
_COMMON, _VERY_COMMON = 25, 60
# The similarity of two spellings of a name. It may be lower if the lexicon pairs them both ways.
_MIN_SIMILARITY, _MIN_SIMILARITY_IF_PAIRED = 0.8, 0.6
_MAX_FREQUENCY_RATIO = 8
_MIN_RESPELLED = 4  # Among rarer names, a near spelling is too often another name.
# Where all nouns have a capital, a name must follow the words that names follow. That need be less
# clear if the word is too rare to be translated well, if the other language has the same name, or
# if the lexicon takes it for one.
_MIN_CONTEXT, _MIN_CONTEXT_IF_RARE, _MIN_CONTEXT_IF_SHARED = 0.65, 0.45, 0.3
_COMPARED = 5000  # Rarer names keep their spelling. Time and memory grow with the square of this.
_SEARCHED_TOKENS = 6_000_000


class NamedText(NamedTuple):
    """What one language knows of its capitals, with the lexicon that translates from it."""

    words: Words
    casing: Casing
    cased_counts: Mapping[str, int]
    lexicon: Lexicon


def name_forms(own: NamedText, other: NamedText, keeps_others: bool = True) -> dict[str, str]:
    """Returns the other language's form of each name, by its lower-case form in this one.

    With `keeps_others`, a rare name for which the other text has no form is its own form.
    """
    counts, other_counts = _capitalised_words(own), _capitalised_words(other)
    scale = own.words.counts.sum() / other.words.counts.sum()
    names = _without_nouns(own, other, counts, other_counts)
    other_names = _without_nouns(other, own, other_counts, counts)
    spelled_alike = _mutually_nearest(names[:_COMPARED], other_names[:_COMPARED])

    def is_form_of(word: str, partner: str) -> bool:
        count, partner_count = counts[word], other_counts.get(partner, 0)
        if not partner_count or count > _MAX_FREQUENCY_RATIO * scale * partner_count:
            return False
        is_seen_enough = min(count, partner_count) >= _MIN_RESPELLED
        is_as_common = scale * partner_count <= _MAX_FREQUENCY_RATIO * count
        return anyascii(partner) == anyascii(word) or (is_seen_enough and is_as_common)

    forms = {}
    for word in names:
        translation = own.lexicon.translate(word)
        is_paired = other.lexicon.translate(translation) == word
        similarity = Indel.normalized_similarity(anyascii(word), anyascii(translation))
        is_acronym = _is_acronym(own, word)
        candidates = [word] if is_acronym else [word, spelled_alike.get(word, "")]
        candidates += [translation] * (is_paired and similarity >= _MIN_SIMILARITY_IF_PAIRED)
        is_rare = counts[word] < (_COMMON if is_paired else _VERY_COMMON)
        if partner := next((form for form in candidates if is_form_of(word, form)), ""):
            forms[word] = other.casing.forms.get(partner, capitalised(partner))
        elif keeps_others and (is_rare or (is_acronym and not is_paired)):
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


def _is_acronym(text: NamedText, word: str) -> bool:
    """Returns whether a word is usually written with several capitals, which no noun is."""
    return sum(map(str.isupper, text.casing.forms.get(word, word))) > 1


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


def _without_nouns(
    own: NamedText, other: NamedText, counts: Mapping[str, int], other_counts: Mapping[str, int]
) -> list[str]:
    """Returns the words of `counts`, less the nouns if the language gives all nouns a capital."""
    forms, translate = own.words.forms, own.lexicon.translate

    def is_noun(word: str) -> bool:
        is_sure = counts[word] >= _COMMON or other.lexicon.translate(translate(word)) == word
        return is_sure and word in own.lexicon.words and translate(word) not in other_counts

    is_candidate = np.array([form in counts for form in forms])
    is_sure_noun = np.array([form in counts and is_noun(form) for form in forms])
    if own.words.counts @ is_sure_noun < NOUN_SHARE * own.words.counts.sum():
        return list(counts)
    is_sure_name = is_candidate & np.array([form in other_counts for form in forms]) & ~is_sure_noun
    ids = np.asarray(own.words.lines.ids[:_SEARCHED_TOKENS])
    positions = 1 + np.flatnonzero((ids[1:] >= 0) & (ids[:-1] >= 0) & is_candidate[ids[1:]])
    scores = context_scores(ids[positions], ids[positions - 1], is_sure_name, is_sure_noun)
    has_named_translation = np.array([translate(form) in other_counts for form in forms])
    needed = np.where(own.words.counts < _MIN_RESPELLED, _MIN_CONTEXT_IF_RARE, _MIN_CONTEXT)
    is_shared = has_named_translation | is_sure_name
    needed[is_shared] = np.where(own.words.counts < _COMMON, 0, _MIN_CONTEXT_IF_SHARED)[is_shared]
    is_acronym = np.array([form in counts and _is_acronym(own, form) for form in forms])
    is_name = is_acronym | (~is_sure_noun & (scores >= needed))
    return list(itertools.compress(forms, is_candidate & is_name))
