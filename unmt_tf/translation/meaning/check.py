"""Compares a segment's translation with its source, and finds where the meaning has changed."""

import functools
import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from data_prep.common.direction import Direction
from data_prep.tokenization.loops import looping_words
from data_prep.tokenization.tokens import GLUE, PROTECTED, once_per_token
from data_prep.vocabulary.inflection import inflection_stem
from data_prep.vocabulary.orthography import mark_class
from data_prep.vocabulary.pipeline import TextPipeline
from data_prep.vocabulary.placeholders import Copy
from data_prep.vocabulary.respeller import has_letter
from unmt_tf.translation.markup.word_links import certain_links
from unmt_tf.translation.meaning.fixed_words import Fixed, FixedWords, Kind

# A translation has been padded or cut if its letters lie outside these multiples of those of the
# word-by-word translation, by more than a margin. Narrower limits refuse more good translations.
_MAX_LENGTH, _MIN_LENGTH, _LENGTH_MARGIN = 1.4, 0.62, 7
_MAX_CHANCE_LETTERS = 4  # A stem this short may be inside another word by chance.
_TAIL_WORDS = 4  # This many surplus words at the end, none of which has a source, are invented.
_INFLECTED_NAMES = 2000  # A rarer word with the stem of a name is probably another name.
_FUNCTION_WORDS = 120  # The commonest words of a language need no counterpart.
_MAX_FREE_NUMBER = 2  # "Both" may become "the two", and "again" "a second time".
# What each fault costs when hypotheses are compared. A fault of form cannot be repaired.
_FORM_COST, _MEANING_COST, _INVENTION_COST, _CONTENT_COST = 10.0, 3.0, 1.5, 0.7


@dataclass
class Faults:
    """What is wrong with one translation. Positions are those of its tokens, unless stated.

    Attributes:
        is_malformed: Whether it loops, is cut short or is padded with invented words.
        lost: The source's fixed spans that it lacks.
        invented: The positions of names and numbers that the source lacks.
        lost_negation: The source's position of a negation that it lacks.
        added_negations: The positions of its negations, if the source has none.
        unmatched: The source's positions of content words with no known translation in it.
        missing_words: How many of those are not made up for by other content words.
    """

    is_malformed: bool = False
    lost: list[Fixed] = field(default_factory=list)
    invented: list[int] = field(default_factory=list)
    lost_negation: int | None = None
    added_negations: list[int] = field(default_factory=list)
    unmatched: list[int] = field(default_factory=list)
    missing_words: int = 0

    @property
    def cost(self) -> float:
        """Returns how bad the translation is, or 0 if it has no fault."""
        negations = (self.lost_negation is not None) + bool(self.added_negations)
        return (
            _FORM_COST * self.is_malformed
            + _MEANING_COST * (len(self.lost) + negations)
            + _INVENTION_COST * bool(self.invented)
            + _CONTENT_COST * self.missing_words
        )


class _SourceFacts(NamedTuple):
    """What the checks need of a source, which is the same for all of its hypotheses."""

    looping_words: int
    expected_letters: float
    negation: int | None  # the position of the first
    may_negate: bool
    stems: set[str]  # the first letters of its words and of their translations
    content: list[int]  # the positions of the content words


class MeaningCheck:
    """Judges the translations of one direction, by the model's `MeaningWords` and lexicons."""

    def __init__(self, pipeline: TextPipeline, direction: Direction) -> None:
        self.pipeline, self.direction = pipeline, direction
        self.source_words, self.target_words = (pipeline.meaning[side] for side in direction)
        self.fixed_words = FixedWords(pipeline, direction)
        self._forward, self._backward = (pipeline.lexicons[side] for side in direction)
        self._function_words = [
            frozenset(pipeline.codecs[side].words[:_FUNCTION_WORDS]) for side in direction
        ]
        self._facts_of = functools.lru_cache(1)(self._read)  # A source's hypotheses come in a row.

    def faults(
        self,
        source: Sequence[str],
        fixed: Sequence[Fixed],
        output: Sequence[str],
        enough: float = math.inf,
    ) -> Faults:
        """Returns the faults of `output`. `fixed` comes from `fixed_words.find(source)`.

        Once the faults cost `enough`, the slowest check is left out.
        """
        facts, words = self._facts_of(tuple(source)), _words(output)
        found = Faults(is_malformed=self._is_malformed(source, facts, words))
        self._check_negation(source, facts, output, found)
        wanted = {word for span in fixed for word in span.text.lower().split(" ")}
        found.added_negations = [i for i in found.added_negations if output[i] not in wanted]
        self._check_numbers(source, fixed, output, found)
        self._check_names(source, facts, fixed, output, found)
        # Edits of a draft can lose no content word, and a supervised model rightly joins some.
        if not self.pipeline.has_reliable_lexicon and found.cost < enough:
            self._check_content(source, facts, output, found)
        return found

    def _read(self, source: Sequence[str]) -> _SourceFacts:
        words = _words(source)
        translations = list(map(self._forward.bare_translation, words))
        letters = translated = sum(map(len, translations))
        if self.pipeline.expansion == [1, 1]:  # Only then are the two scripts comparable.
            letters = _letters(words)
        source_common, target_common = self._function_words
        negations = map(self.source_words.is_negation, source)
        return _SourceFacts(
            looping_words(words),
            (translated + letters) / 2,
            next(itertools.compress(itertools.count(), negations), None),
            any(map(self.source_words.may_negate, source)),
            {word[:3] for word in words + translations},
            [
                position
                for position, token in enumerate(source)
                if _is_content(token, source_common)
                and _is_content(self._forward.translate(token.lower()), target_common)
            ],
        )

    def _is_malformed(self, source: Sequence[str], facts: _SourceFacts, words: list[str]) -> bool:
        if looping_words(words) > facts.looping_words:
            return True
        if len(source) == 1:  # A model that has seen only sentences pads a bare word.
            return len(words) > len(self._forward.translate(source[0]).split(" ")) or not words
        shortest = _MIN_LENGTH * facts.expected_letters - _LENGTH_MARGIN / 2
        longest = _MAX_LENGTH * facts.expected_letters + _LENGTH_MARGIN
        return not shortest <= _letters(words) <= longest

    def _check_negation(
        self, source: Sequence[str], facts: _SourceFacts, output: Sequence[str], found: Faults
    ) -> None:
        if facts.negation is not None and not any(map(self.target_words.renders_negation, output)):
            # Some words, such as "hardly", are negative only in part, and have a translation.
            word = source[facts.negation].lower()
            translation = self._forward.translate(word)
            is_paired = self._backward.translate(translation) == word
            if not (
                is_paired and translation in output and self.target_words.may_negate(translation)
            ):
                found.lost_negation = facts.negation
        if not facts.may_negate:
            is_negation = self.target_words.is_negation
            found.added_negations = [i for i, token in enumerate(output) if is_negation(token)]

    def _check_numbers(
        self, source: Sequence[str], fixed: Sequence[Fixed], output: Sequence[str], found: Faults
    ) -> None:
        numbers = self.target_words.numbers_in(output)
        doubtful = []
        for span in fixed:
            match = next((number for number in numbers if number.value == span.value), None)
            if match:
                numbers.remove(match)
            elif span.kind is Kind.NUMBER and span.text not in output:
                found.lost.append(span)
            elif span.kind is Kind.AMBIGUOUS_NUMBER:
                doubtful.append(span)
        if not numbers or (self.pipeline.has_reliable_lexicon and not found.lost):
            return
        if any(map(self.source_words.has_number_part, source)) and not found.lost:
            return
        for start, stop, value in numbers:
            is_small = int(value.rstrip(".")) <= _MAX_FREE_NUMBER
            is_ambiguous = output[start].lower() in self.target_words.ambiguous_numbers
            if output[start] in source or ((is_small or is_ambiguous) and not found.lost):
                continue
            found.invented += range(start, stop)
            found.lost += doubtful[:1]
            del doubtful[:1]

    def _check_names(
        self,
        source: Sequence[str],
        facts: _SourceFacts,
        fixed: Sequence[Fixed],
        output: Sequence[str],
        found: Faults,
    ) -> None:
        lower = [token.lower() for token in output]
        for span in fixed:
            text, word = span.text.lower(), source[span.start].lower()
            if span.kind is Kind.ANSWER:
                is_kept = lower[:1] == [text] and _stands_alone(output)
            elif span.kind is Kind.NAME:
                is_kept = any(self._is_name(token, word, text) for token in lower)
            elif span.kind is Kind.TERM:
                is_kept = all(_has_form(lower, part) for part in text.split(" "))
            else:
                continue
            if not is_kept:
                found.lost.append(span)
        stems = facts.stems.union(span.text[:3].lower() for span in fixed)
        for position, name in enumerate(map(self.target_words.names.get, lower)):
            if not name or isinstance(output[position], Copy):
                continue
            if stems.isdisjoint([lower[position][:3], name[:3].lower()]):
                found.invented.append(position)

    def _is_name(self, token: str, name: str, translation: str) -> bool:
        """Returns whether a token is a form of a name's translation. All are in lower case."""
        back = self.target_words.names.get(token, token).lower()
        if token.startswith(translation) or back == name:
            return True
        is_common = self.pipeline.orthographies[self.direction.target].is_among_commonest
        has_stem = token.startswith(inflection_stem(translation))
        return has_stem and back == token and is_common(token, _INFLECTED_NAMES)

    def _check_content(
        self, source: Sequence[str], facts: _SourceFacts, output: Sequence[str], found: Faults
    ) -> None:
        links = certain_links(source, output, self.pipeline, self.direction)
        found.is_malformed |= _has_tail(source, output, links)
        found.unmatched = [position for position in facts.content if position not in links]
        if found.unmatched:
            linked, common = set(links.values()), self._function_words[1]
            spare = sum(
                _is_content(token, common) for i, token in enumerate(output) if i not in linked
            )
            found.missing_words = max(len(found.unmatched) - spare, 0)


def _is_content(token: str, function_words: frozenset[str]) -> bool:
    return token.isalpha() and token.lower() not in function_words


def _letters(words: Sequence[str]) -> int:
    return len("".join(words).replace(GLUE, ""))


def _has_form(tokens: Sequence[str], word: str) -> bool:
    """Returns whether one of the lower-case tokens is a form of the word, or a compound of it."""
    stem = inflection_stem(word)
    return any(
        token.startswith(stem) or (len(stem) > _MAX_CHANCE_LETTERS and stem in token)
        for token in tokens
    )


def _has_tail(source: Sequence[str], output: Sequence[str], links: dict[int, int]) -> bool:
    """Returns whether the output goes on after the translation of the source's last words."""
    if len(_words(output)) - len(_words(source)) < _TAIL_WORDS:
        return False
    of_words = {i: j for i, j in links.items() if has_letter(source[i])}
    source_rest = len(_words(source[max(of_words, default=-1) + 1 :]))
    rest = len(_words(output[max(of_words.values(), default=-1) + 1 :]))
    return rest - source_rest >= _TAIL_WORDS


def _words(tokens: Sequence[str]) -> list[str]:
    return list(filter(None, map(_as_word, tokens)))


@once_per_token
def _as_word(token: str) -> str:
    """Returns the token in lower case, or an empty string if it is no word."""
    return token.lower() if has_letter(token) or PROTECTED in token else ""


def _stands_alone(tokens: Sequence[str]) -> bool:
    return all(map(mark_class, tokens[1:2]))
