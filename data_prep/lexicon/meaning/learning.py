"""Learns both languages' `MeaningWords`. Each language confirms what the other has found."""

import dataclasses
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from data_prep.common.direction import BOTH_DIRECTIONS
from data_prep.common.messages import Notices
from data_prep.common.threads import for_both_languages
from data_prep.lexicon.meaning.answers import Answers, find_answers
from data_prep.lexicon.meaning.clauses import Clauses
from data_prep.lexicon.meaning.name_forms import NamedText, name_forms
from data_prep.lexicon.meaning.negation import POSSIBLE, SURE, find_negation, spelling_odds
from data_prep.lexicon.meaning.number_words import (
    from_cldr,
    through_lexicon,
    with_ambiguous,
    with_joiner,
)
from data_prep.tokenization.tokens import GLUE
from data_prep.vocabulary.lexicon import Lexicon
from data_prep.vocabulary.meaning_words import MeaningWords

# With these log odds, a negation needs no confirmation by the other language. They may be lower for
# a word with the main negation's first letter, and for one of the commonest.
_CERTAIN, _LIKELY, _COMMON_WORDS = 12.0, 4.0, 100
_ALIKE = 3.0  # These `spelling_odds` mean that two letters or more are shared.
_STEM_LETTERS, _SHOWN = 4, 8


class _Negations(NamedTuple):
    """What one language's own text shows. Each list has the commonest word first."""

    prefix: str
    main: list[str]
    odds: dict[str, float]  # of the other words that may be negations
    exclusive: list[str]
    common: list[str]
    answers: Answers

    def is_sure(self, word: str) -> bool:
        return word in self.main or self.odds.get(word, POSSIBLE) > SURE

    def is_possible(self, word: str) -> bool:
        return word in self.odds or word in self.main


def learn_meaning_words(
    languages: Sequence[str],
    texts: Sequence[NamedText],
    is_reliable: bool,
    uses_cldr: bool,
    notices: Notices,
) -> list[MeaningWords]:
    """Returns each language's words, and tells `notices` what was found and what was used.

    `is_reliable` says that the lexicons come from spelling or from parallel text.
    """
    numbers = _number_words(languages, texts, is_reliable, uses_cldr, notices)
    found = for_both_languages(lambda side: _own_negations(texts[side]))
    learned = []
    for source, target in BOTH_DIRECTIONS:
        words, own, other = numbers[source], found[source], found[target]
        lexicons = texts[source].lexicon, texts[target].lexicon
        if own and other and _agree(own, other, *lexicons):
            negations = _confirmed(own, other, *lexicons)
            words = dataclasses.replace(
                words,
                negations=negations,
                weak_negations=_weak(own, other, lexicons[0], negations),
                possible_negations=sorted({*own.odds, *own.exclusive}.difference(negations)),
                negative_prefix=own.prefix,
                yes=own.answers.yes,
                no=own.answers.no,
            )
        shown = ", ".join(word.strip(GLUE) for word in words.negations[:_SHOWN])
        notices.info.append(
            f"{languages[source]}: translations are checked for negations such as {shown}"
            if shown
            else f"{languages[source]}: the texts do not show its negations, which go unchecked"
        )
        if not texts[source].lexicon.letters:  # The spelling model keeps names by itself.
            names = name_forms(texts[source], texts[target], keeps_others=not is_reliable)
            words = dataclasses.replace(words, names=names)
        learned.append(words)
    return learned


def _number_words(
    languages: Sequence[str],
    texts: Sequence[NamedText],
    is_reliable: bool,
    uses_cldr: bool,
    notices: Notices,
) -> list[MeaningWords]:
    shares = [
        dict(zip(words.forms, (words.counts / words.counts.sum()).tolist(), strict=True))
        for words in (text.words for text in texts)
    ]
    found = [from_cldr(languages[i], shares[i]) if uses_cldr else MeaningWords() for i in (0, 1)]
    if covered := [languages[i] for i in (0, 1) if found[i].number_values]:
        notices.caveats.append(
            f"the values of the {' and '.join(covered)} number words come from Unicode CLDR"
        )
    for own, other in BOTH_DIRECTIONS:
        if covered == [languages[other]]:
            lexicons = texts[own].lexicon, texts[other].lexicon
            found[own] = through_lexicon(found[other], shares[own], *lexicons, is_reliable)
    found = [with_joiner(found[i], texts[i].words) for i in (0, 1)]
    return [with_ambiguous(found[i], found[1 - i], shares[i], shares[1 - i]) for i in (0, 1)]


def _own_negations(text: NamedText) -> _Negations | None:
    clauses, forms = Clauses(text.words), text.words.forms
    negation = find_negation(clauses, text.casing.forms)
    if negation is None:
        return None
    is_possible = ((negation.odds > POSSIBLE) | negation.is_concordant) & ~negation.is_main
    answers = find_answers(clauses, negation, text.casing.forms)
    is_yes = np.array(
        [form == answers.yes for form in forms]
    )  # It too takes a negation's place, before a contrast.
    return _Negations(
        negation.prefix,
        [forms[word] for word in np.flatnonzero(negation.is_main)],
        {
            forms[word]: max(negation.odds[word], POSSIBLE)
            for word in np.flatnonzero(is_possible & ~is_yes)
        },
        [forms[word] for word in np.flatnonzero(negation.is_exclusive & ~is_yes)],
        forms[:_COMMON_WORDS],
        answers,
    )


def _agree(own: _Negations, other: _Negations, forward: Lexicon, backward: Lexicon) -> bool:
    """Returns whether a lexicon translates either language's main negation as a negation."""
    return other.is_sure(forward.translate(own.main[0])) or own.is_sure(
        backward.translate(other.main[0])
    )


def _weak(own: _Negations, other: _Negations, forward: Lexicon, sure: list[str]) -> list[str]:
    """Returns the further words that will do as the translation of a negation, as "hardly" does."""
    return [
        word
        for word, odds in own.odds.items()
        if word not in sure
        and (odds > SURE or (odds > POSSIBLE and other.is_sure(forward.translate(word))))
    ]


def _confirmed(
    own: _Negations, other: _Negations, forward: Lexicon, backward: Lexicon
) -> list[str]:
    """Returns the negations that have a second kind of evidence: a translation, or a spelling.

    A false negation would put a negation into translations, which is worse than missing a rare one.
    """
    words, odds = list(own.odds), own.odds
    confirmed = []
    for word in words:
        translation, has_same_initial = forward.translate(word), word[0] == own.main[0][0]
        is_paired = backward.translate(translation) == word
        has_translation = other.is_sure(translation) and (
            is_paired or (has_same_initial and odds[word] > SURE)
        )
        is_certain = odds[word] > (_LIKELY if has_same_initial or word in own.common else _CERTAIN)
        if has_translation or is_certain or word == own.answers.no:
            confirmed.append(word)
    models = [word for word in confirmed if word[0] == own.main[0][0] or odds[word] > _CERTAIN]
    spelling = spelling_odds(words, [f"{own.prefix}-" if own.prefix else own.main[0], *models])
    alike = {word for word, value in zip(words, spelling, strict=True) if value >= _ALIKE}

    def is_like_a_negation(word: str) -> bool:
        return word in alike and (odds[word] > 0 or other.is_possible(forward.translate(word)))

    def negates_clause(word: str) -> bool:
        """A prefix also makes words such as "unknown", whose translations are other words."""
        translation, plain = map(forward.translate, (word, word.removeprefix(own.prefix)))
        is_same_word = translation[:_STEM_LETTERS] == plain[:_STEM_LETTERS]
        return not own.prefix or is_same_word or any(map(other.is_sure, translation.split(" ")))

    main = list(filter(negates_clause, own.main)) or own.main[:1]
    return main + [word for word in words if word in confirmed or is_like_a_negation(word)]
