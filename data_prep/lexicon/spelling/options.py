"""Selects the translations among which a word's neighbours may choose.

Neighbours favour whatever is fluent. They cannot tell one month from another, nor notice that a
possessive or a negation has gone. So an option needs more evidence than a candidate does.
"""

import math
from collections.abc import Container, Mapping

from anyascii import anyascii
from rapidfuzz.distance import Levenshtein

from data_prep.lexicon.spelling.text import SPLIT, Entry
from data_prep.vocabulary.word_choice import Options

_MIN_PROBABILITY = 0.02  # Neighbours would hardly ever make a less likely translation win.
# An option must be this similar to the word or its best translation, or this probable, unless the
# word is among the commonest.
_MIN_SIMILARITY, _MIN_PROBABILITY_IF_UNLIKE, _COMMON_WORDS = 0.5, 0.3, 100
# Two words stand for one only if that word becomes the two with this probability.
_MIN_PHRASE_PROBABILITY = 0.1
# A longer word must be more similar to count as a contraction, since many are half alike by chance.
_SHORT_WORD, _MIN_CONTRACTION_SIMILARITY = 4, 0.7
_HIGH_PRECISION = 0.85  # Contexts reach it only if the two texts share their topics.
_MIN_SPLIT_PROBABILITY = 0.003  # A phrase can always be translated word by word.


def select_options(
    entries: Mapping[str, Entry],
    other_entries: Mapping[str, Entry],
    names: Container[str],
    other_names: Container[str],
    precision: float,
) -> dict[str, Options]:
    """Returns `ChoiceTables["options"]`. A name has no options, and is no other word's option.

    Args:
        entries: The source's words, the commonest first, and then its phrases.
        other_entries: Those of the target.
        names: The source's words that usually have a capital.
        other_names: Those of the target.
        precision: How often contexts alone find the partner of a word whose translation is known.
    """
    options = {}
    for rank, (form, entry) in enumerate(entries.items()):
        if " " in form:
            if found := _phrase_options(form, entries, other_entries, precision >= _HIGH_PRECISION):
                options[form] = found
        elif form not in names:
            best, *others = entry.translations
            others = [
                (word, probability)
                for word, probability in others
                if word not in other_names
                and _is_plausible(word, probability, (form, best[0]), rank < _COMMON_WORDS)
            ]
            if others:
                options[form] = [(word, _rounded_log(p)) for word, p in (best, *others)]
    return options


def _is_plausible(word: str, probability: float, models: tuple[str, str], is_common: bool) -> bool:
    """Returns whether `word` is an option. `models` are the source and its best translation."""
    if probability < (_MIN_PHRASE_PROBABILITY if " " in word else _MIN_PROBABILITY):
        return False
    if is_common or probability >= _MIN_PROBABILITY_IF_UNLIKE:
        return True
    return _similarity(word, models) >= _MIN_SIMILARITY


def _phrase_options(
    phrase: str,
    entries: Mapping[str, Entry],
    other_entries: Mapping[str, Entry],
    trusts_contexts: bool,
) -> Options:
    """Returns the plausible translations of a phrase that the other direction confirms."""
    translations, words = entries[phrase].translations, phrase.split(" ")
    split = dict(translations).get(SPLIT, _MIN_SPLIT_PROBABILITY)
    joined = "".join(words), "".join(entries[word].translations[0][0] for word in words)

    def is_plausible(option: str, probability: float) -> bool:
        if " " in option:  # Without good contexts, each word must translate its own source.
            pairs = zip(words, option.split(" "), strict=True)
            return trusts_contexts or all(
                new in dict(entries[word].translations) for word, new in pairs
            )
        needed = _MIN_SIMILARITY if len(option) <= _SHORT_WORD else _MIN_CONTRACTION_SIMILARITY
        return probability >= _MIN_PROBABILITY_IF_UNLIKE or _similarity(option, joined) >= needed

    return [
        (option, _rounded_log(probability / split))
        for option, probability in translations
        if option != SPLIT
        and probability >= _MIN_PROBABILITY
        and is_plausible(option, probability)
        and dict(other_entries[option].translations).get(phrase, 0) >= _MIN_PHRASE_PROBABILITY
    ]


def _similarity(word: str, models: tuple[str, str]) -> float:
    """Returns the word's highest similarity to one of the models, whatever their scripts."""
    return max(Levenshtein.normalized_similarity(anyascii(word), anyascii(m)) for m in models)


def _rounded_log(value: float) -> float:
    return round(math.log(value), 2)
