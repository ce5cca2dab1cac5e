"""Gives number words their values: from Unicode CLDR, or else through the other language.

Number words all have the same contexts, so a lexicon that is induced from contexts confuses them.
"""

import dataclasses
import functools
from collections import Counter, defaultdict
from collections.abc import Mapping

import numpy as np
import regex
from unicode_rbnf import FormatPurpose, RbnfEngine
from unicode_rbnf.engine import RbnfError

from data_prep.lexicon.words import Words
from data_prep.vocabulary.lexicon import Lexicon
from data_prep.vocabulary.meaning_words import ORDINAL, MeaningWords, number_key

# Larger numbers are mostly written as several of these, or in digits.
_CARDINALS = (*range(1, 1000), *range(1000, 200_001, 1000), 1_000_000)
_INFLECTED = 100  # Up to this value, a number's forms for all genders and cases are listed.
# A number word is also another word if it is this much commoner than the other language's.
_AMBIGUOUS_RATIO, _MIN_AMBIGUOUS_SHARE = 3.0, 1e-5
_MIN_JOINS = 5
_ALWAYS_AMBIGUOUS = (f"1{ORDINAL}", f"2{ORDINAL}")  # They also mean "at first" and "the other".

Shares = Mapping[str, float]  # each word's share of its text


def from_cldr(label: str, shares: Shares) -> MeaningWords:
    """Returns the number words that CLDR has for a label, or none if the text does not use them.

    A user may have chosen a label that is the code of another language.
    """
    forms = _cldr_forms(regex.split("[-_]", label.lower())[0])
    small = [forms.get(str(value), []) for value in range(2, 11)]
    if 2 * sum(any(form in shares for form in spellings) for spellings in small) < len(small):
        return MeaningWords()
    values = {number_key(form): value for value in reversed(forms) for form in forms[value]}
    spellings = {value: max(forms[value], key=lambda form: shares.get(form, 0)) for value in forms}
    return MeaningWords(number_values=values, number_spellings=spellings)


@functools.cache
def _cldr_forms(language: str) -> dict[str, list[str]]:
    """Returns the spellings of each value, with the standard one first."""
    if language not in RbnfEngine.get_supported_languages():
        return {}
    engine, forms = RbnfEngine.for_language(language), {}

    def spelled(value: int, purpose: FormatPurpose) -> list[str]:
        try:
            result = engine.format_number(value, purpose)
        except (RbnfError, ValueError):  # The language has no rules for these numbers.
            return []
        others = result.text_by_ruleset.values() if value <= _INFLECTED else []
        return [text.lower() for text in (result.text, *others) if not regex.search(r"\d", text)]

    for value in _CARDINALS:
        forms[str(value)] = spelled(value, FormatPurpose.CARDINAL)
    for value in range(1, _INFLECTED + 1):
        forms[f"{value}{ORDINAL}"] = spelled(value, FormatPurpose.ORDINAL)
    for value in (
        *range(100, 200),
        1000,
        1_000_000,
    ):  # People leave out the "one" of "one hundred".
        shortened = [form.removeprefix(one) for form in forms[str(value)] for one in forms["1"]]
        forms[str(value)] += [form.strip() for form in shortened]
    return {value: list(dict.fromkeys(found)) for value, found in forms.items() if found}


def through_lexicon(
    known: MeaningWords, shares: Shares, forward: Lexicon, backward: Lexicon, is_reliable: bool
) -> MeaningWords:
    """Returns the number words of a language that CLDR lacks, from those `known` in the other.

    `forward` translates from this language. A lexicon from spelling or from parallel text
    `is_reliable`, and shows a word's value. Any other shows only that it is a number word.
    """
    values, unknown, forms = {}, [], defaultdict(list)
    for word, translation in forward.words.items():
        value = known.number_values.get(number_key(translation))
        if value is None or word not in shares or not word.isalpha():
            continue
        if is_reliable and backward.translate(translation)[:3] == word[:3]:
            values[number_key(word)] = value
            forms[value].append(word)
        elif not is_reliable and value not in ("1", *_ALWAYS_AMBIGUOUS):
            unknown.append(word)
    spellings = {value: max(words, key=shares.__getitem__) for value, words in forms.items()}
    return MeaningWords(number_values=values, number_spellings=spellings, unknown_numbers=unknown)


def with_joiner(words: MeaningWords, text: Words) -> MeaningWords:
    """Returns `words` with the word that mostly stands between hundreds and a smaller part."""
    values = [words.number_values.get(form, "") for form in text.forms]
    by_token = np.array([int(value) if value.isdigit() else 0 for value in [*values, ""]], np.int32)
    ids = np.asarray(text.lines.ids)
    starts = np.flatnonzero(
        np.isin(ids[:-2], np.flatnonzero((by_token > 0) & (by_token % 100 == 0)))
    )
    smaller = by_token[ids[starts + 2]]
    between = ids[starts + 1][(smaller > 1) & (smaller < 100)]
    counts = Counter(text.forms[word] for word in between if word >= 0 and not by_token[word])
    found = [
        word for word, count in counts.most_common(1) if count >= _MIN_JOINS and word.isalpha()
    ]
    return dataclasses.replace(words, number_joiner="".join(found))


def with_ambiguous(
    own: MeaningWords, other: MeaningWords, shares: Shares, other_shares: Shares
) -> MeaningWords:
    """Returns `own` with a list of its number words that also mean something else."""
    expected: dict[str, float] = defaultdict(float)
    for word, share in other_shares.items():
        if value := other.number_values.get(word):
            expected[value] += share
    ambiguous = {key for key, value in own.number_values.items() if value in _ALWAYS_AMBIGUOUS}
    for word, share in shares.items():
        value = own.number_values.get(word, "")
        is_comparable = value in other.number_spellings and int(value.rstrip(ORDINAL)) <= 12
        if is_comparable and share > _AMBIGUOUS_RATIO * expected[value] + _MIN_AMBIGUOUS_SHARE:
            ambiguous.add(word)
    return dataclasses.replace(own, ambiguous_numbers=sorted(ambiguous))
