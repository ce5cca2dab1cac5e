"""Reduces a spelling model to the `Lexicon` that a translator stores, which needs no Numba."""

import itertools
from collections import Counter
from collections.abc import Container, Mapping

import numpy as np

from data_prep.lexicon.spelling.choice_tables import build_choice_tables
from data_prep.lexicon.spelling.language import Language
from data_prep.lexicon.spelling.learning import SpellingModel
from data_prep.lexicon.spelling.options import select_options
from data_prep.lexicon.spelling.text import Entry
from data_prep.vocabulary.lexicon import Lexicon, ending_of

_MIN_EXPECTED_PROBABILITY = 0.1  # A lower one gives more unseen words an entry, in a larger file.
# An ending marks a word as no name if this many words have it, and at most this share are names.
_MIN_WORDS_WITH_ENDING, _MAX_SHARE_OF_NAMES = 5, 0.1


def build_lexicon(
    model: SpellingModel,
    entries: Mapping[str, Entry],
    other_entries: Mapping[str, Entry],
    known: Container[str],
) -> Lexicon:
    """Returns each word's best translation, with the letter rules for all other words.

    A rare name that stays as it is gets no entry, since a name without one stays too. It needs one
    only if it ends like a word, and so would be respelled at the start of a sentence.

    Args:
        model: Translates from the lexicon's source language.
        entries: The words of the source's text, with their translations.
        other_entries: Those of the target's text.
        known: The source's words that are not rare.
    """
    source, changes_script = model.evidence.source, bool(model.evidence.transliteration)
    words, word_endings = _expected_words(model, other_entries), _word_endings(source)
    is_word_ending = frozenset(word_endings)
    for form, is_name in zip(
        source.forms[: source.word_count], source.is_capitalised, strict=False
    ):
        best = entries[form].translations[0][0]
        stays_unlisted = is_name and not changes_script and ending_of(form) not in is_word_ending
        if best != form or form in known or not stays_unlisted:
            words[form] = best
    target = model.evidence.target
    precision = model.evidence.source_contexts.precision
    options = select_options(entries, other_entries, _names(source), _names(target), precision)
    return Lexicon(
        words,
        letters=model.letter_rules(),
        respells_names=changes_script,
        word_endings=word_endings,
        choices=build_choice_tables(options, target),
    )


def _expected_words(model: SpellingModel, other_entries: Mapping[str, Entry]) -> dict[str, str]:
    """Returns entries for words that the source's text lacks, but that the target's words suggest.

    The letter rules alone cannot tell which of an unseen word's respellings is a real word. The
    other direction respells each real word, and so shows which unseen words lead to it.
    """
    source, target = model.evidence.source, model.evidence.target
    expected = {
        form: None
        for word in target.words[~target.is_capitalised[target.words]]
        for form, probability in other_entries[target.forms[word]].translations
        if probability >= _MIN_EXPECTED_PROBABILITY and form not in source.id_of
    }
    forms = list(expected)
    translations = model.translations(forms, np.zeros(len(forms), bool))
    return {
        form: best
        for form, regular in zip(forms, model.respellings(forms), strict=True)
        if (best := translations[form][0][0]) != regular and best in target.id_of
    }


def _names(language: Language) -> set[str]:
    return set(itertools.compress(language.forms, language.is_capitalised))


def _word_endings(language: Language) -> list[str]:
    """Returns the endings that many of the language's words have, and few of its names."""
    endings = [ending_of(language.forms[word]) for word in language.words]
    is_name = language.is_capitalised[language.words]
    names = Counter(ending for ending, name in zip(endings, is_name, strict=True) if name)
    return sorted(
        ending
        for ending, count in Counter(endings).items()
        if count >= _MIN_WORDS_WITH_ENDING and names[ending] <= _MAX_SHARE_OF_NAMES * count
    )
