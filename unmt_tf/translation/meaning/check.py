"""Compares a segment's translation with its source, and finds where the meaning has changed."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

from data_prep.common.direction import Direction
from data_prep.tokenization.loops import looping_words
from data_prep.tokenization.tokens import GLUE, PROTECTED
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
        found = Faults(is_malformed=self._is_malformed(source, output))
        self._check_negation(source, output, found)
        wanted = {word for span in fixed for word in span.text.lower().split(" ")}
        found.added_negations = [i for i in found.added_negations if output[i] not in wanted]
        self._check_numbers(source, fixed, output, found)
        self._check_names(source, fixed, output, found)
        # Edits of a draft can lose no content word, and a supervised model rightly joins some.
        if not self.pipeline.has_reliable_lexicon and found.cost < enough:
            self._check_content(source, output, found)
        return found

    def _is_malformed(self, source: Sequence[str], output: Sequence[str]) -> bool:
        source_words, words = _words(source), _words(output)
        if looping_words(words) > looping_words(source_words):
            return True
        translated = sum(len(self._forward.translate(word).strip(GLUE)) for word in source_words)
        expected = (translated + self._own_letters(source_words, translated)) / 2
        letters = sum(len(word.strip(GLUE)) for word in words)
        if len(source) == 1:  # A model that has seen only sentences pads a bare word.
            return len(words) > len(self._forward.translate(source[0]).split(" ")) or not words
        shortest = _MIN_LENGTH * expected - _LENGTH_MARGIN / 2
        return not shortest <= letters <= _MAX_LENGTH * expected + _LENGTH_MARGIN

    def _own_letters(self, words: Sequence[str], translated: int) -> int:
        """Returns the source's letters, or `translated` if the scripts are not comparable."""
        letters = sum(len(word.strip(GLUE)) for word in words)
        return letters if self.pipeline.expansion == [1, 1] else translated

    def _check_negation(self, source: Sequence[str], output: Sequence[str], found: Faults) -> None:
        in_source = [i for i, token in enumerate(source) if self.source_words.is_negation(token)]
        if in_source and not any(map(self.target_words.renders_negation, output)):
            # Some words, such as "hardly", are negative only in part, and have a translation.
            word = source[in_source[0]].lower()
            translation = self._forward.translate(word)
            is_paired = self._backward.translate(translation) == word
            if not (
                is_paired and translation in output and self.target_words.may_negate(translation)
            ):
                found.lost_negation = in_source[0]
        if not any(map(self.source_words.may_negate, source)):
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
        self, source: Sequence[str], fixed: Sequence[Fixed], output: Sequence[str], found: Faults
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
        stems = {word[:3] for word in _words(source)}
        stems |= {self._forward.translate(word)[:3] for word in _words(source)}
        stems |= {span.text[:3].lower() for span in fixed}
        for position, word in enumerate(lower):
            name = self.target_words.names.get(word, "").lower()
            is_written = name and not isinstance(output[position], Copy)
            if is_written and stems.isdisjoint([word[:3], name[:3]]):
                found.invented.append(position)

    def _is_name(self, token: str, name: str, translation: str) -> bool:
        """Returns whether a token is a form of a name's translation. All are in lower case."""
        back = self.target_words.names.get(token, token).lower()
        if token.startswith(translation) or back == name:
            return True
        is_common = self.pipeline.orthographies[self.direction.target].is_among_commonest
        has_stem = token.startswith(inflection_stem(translation))
        return has_stem and back == token and is_common(token, _INFLECTED_NAMES)

    def _check_content(self, source: Sequence[str], output: Sequence[str], found: Faults) -> None:
        links = certain_links(source, output, self.pipeline, self.direction)
        source_common, target_common = self._function_words

        def is_content(token: str, common: frozenset[str]) -> bool:
            return token.isalpha() and token.lower() not in common

        found.unmatched = [
            position
            for position, token in enumerate(source)
            if position not in links
            and is_content(token, source_common)
            and is_content(self._forward.translate(token.lower()), target_common)
        ]
        linked = set(links.values())
        found.is_malformed |= _has_tail(source, output, links)
        spare = sum(
            position not in linked and is_content(token, target_common)
            for position, token in enumerate(output)
        )
        found.missing_words = max(len(found.unmatched) - spare, 0)


def _has_form(tokens: Sequence[str], word: str) -> bool:
    """Returns whether one of the lower-case tokens is a form of the word, or a compound of it."""
    stem = inflection_stem(word)
    return any(
        token.startswith(stem) or (len(stem) > _MAX_CHANCE_LETTERS and stem in token)
        for token in tokens
    )


def _has_tail(source: Sequence[str], output: Sequence[str], links: dict[int, int]) -> bool:
    """Returns whether the output goes on after the translation of the source's last words."""
    of_words = {i: j for i, j in links.items() if has_letter(source[i])}
    source_rest = len(_words(source[max(of_words, default=-1) + 1 :]))
    rest = len(_words(output[max(of_words.values(), default=-1) + 1 :]))
    return min(rest - source_rest, len(_words(output)) - len(_words(source))) >= _TAIL_WORDS


def _words(tokens: Sequence[str]) -> list[str]:
    return [token.lower() for token in tokens if has_letter(token) or PROTECTED in token]


def _stands_alone(tokens: Sequence[str]) -> bool:
    return all(map(mark_class, tokens[1:2]))
