"""Finds the source's words whose translation is known: names, numbers, answers and terms."""

import enum
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from data_prep.common.direction import Direction
from data_prep.tokenization.tokens import detokenize
from data_prep.vocabulary.meaning_words import ORDINAL, number_key
from data_prep.vocabulary.orthography import has_abbreviated_shape, mark_class
from data_prep.vocabulary.pipeline import TextPipeline

_COMMON_WORDS = 300  # A short word among these is a word, and not a unit.
_MAX_UNIT_LETTERS, _MAX_UNSEEN_UNIT_LETTERS = 2, 7


class Kind(enum.Enum):
    """What a `Fixed` span is."""

    NAME = enum.auto()  # also a unit, or a number word of unknown value
    NUMBER = enum.auto()
    AMBIGUOUS_NUMBER = enum.auto()  # It may be translated as something other than a number.
    ANSWER = enum.auto()
    TERM = enum.auto()  # a word that was learned from corrections, in any inflected form


class Fixed(NamedTuple):
    """The source's tokens from `start` to `stop`, with their translation.

    `value` is a number's value. `is_hidden` says that the model should not even try the words.
    """

    start: int
    stop: int
    kind: Kind
    text: str
    value: str = ""
    is_hidden: bool = False


class FixedWords:
    """Finds the `Fixed` spans of segments in one direction."""

    def __init__(self, pipeline: TextPipeline, direction: Direction) -> None:
        self._source, self._target = (pipeline.meaning[language] for language in direction)
        self._orthography = pipeline.orthographies[direction.source]
        self._lexicon = pipeline.lexicons[direction.source]
        self._look_up, self._direction = pipeline.look_up, direction
        self._is_reliable = pipeline.has_reliable_lexicon

    def find(self, tokens: Sequence[str], protected: Mapping[str, str]) -> list[Fixed]:
        """Returns the segment's fixed spans, in order. `protected` is as in `Codec.encode`."""
        numbers = list(self._numbers(tokens))
        taken = {position for fixed in numbers for position in range(fixed.start, fixed.stop)}
        taken |= {position for position, token in enumerate(tokens) if token in protected}
        readable = [protected.get(token, token) for token in tokens]
        words = (self._word(readable, i) for i in range(len(tokens)) if i not in taken)
        return sorted([*numbers, *filter(None, words)], key=lambda fixed: fixed.start)

    def _numbers(self, tokens: Sequence[str]) -> Iterator[Fixed]:
        for start, stop, value in self._source.numbers_in(tokens):
            words = detokenize(tokens[start:stop])
            # A form of an ordinal, or a number word with a capital, is often another word too.
            may_be_word = value.endswith(ORDINAL) or (start > 0 and words.istitle())
            is_ambiguous = number_key(words) in self._source.ambiguous_numbers or (
                may_be_word and len(tokens) > 1 and self._orthography.knows(words)
            )
            kind = Kind.AMBIGUOUS_NUMBER if is_ambiguous else Kind.NUMBER
            if text := self._target.spelled(value):
                yield Fixed(start, stop, kind, text, value)
            elif not self._is_reliable and not is_ambiguous:  # Digits keep the value.
                yield Fixed(start, stop, kind, value, value, is_hidden=True)

    def _word(self, tokens: Sequence[str], position: int) -> Fixed | None:
        token, lower = tokens[position], tokens[position].lower()

        def fixed(kind: Kind, text: str, is_hidden: bool) -> Fixed:
            return Fixed(position, position + 1, kind, text, is_hidden=is_hidden)

        if not token.isalpha():
            compound = "-" in token and self._compound_with_name(token)
            return fixed(Kind.NAME, compound, is_hidden=True) if compound else None
        stands_alone = position == 0 and all(map(mark_class, tokens[1:2]))
        answer = {self._source.yes: self._target.yes, self._source.no: self._target.no}.get(lower)
        if stands_alone and answer:
            return fixed(Kind.ANSWER, answer, is_hidden=False)
        if self._lexicon.is_term(lower) or self._is_new_word(lower):
            translation = self._look_up(token, self._direction)
            return fixed(Kind.TERM, translation, is_hidden=self._is_new_word(lower))
        if token != lower and (name := self._source.names.get(lower)):
            is_unread = not self._is_reliable and not self._orthography.knows(token)
            return fixed(Kind.NAME, name, is_hidden=is_unread)
        if self._is_reliable:  # Such a lexicon changes no word without evidence.
            return None
        if self._follows_title(tokens, position) or self._is_unit(tokens, position):
            return fixed(Kind.NAME, token, is_hidden=True)
        if lower in self._source.unknown_numbers:
            return fixed(Kind.NAME, token, is_hidden=True)
        return None

    def _compound_with_name(self, token: str) -> str | None:
        """Translates an unknown word such as "Paris-bound" part by part, if a part is a name.

        The model would read only its last part.
        """
        parts = token.split("-")
        if self._is_reliable or self._orthography.knows(token) or not all(map(str.isalpha, parts)):
            return None
        names = list(map(self._as_name, parts))
        if not any(names):
            return None
        return "-".join(
            name or self._look_up(part, self._direction)
            for part, name in zip(parts, names, strict=True)
        )

    def _as_name(self, word: str) -> str | None:
        """Returns the target's form of a word, if it is a name or has a capital and is unknown."""
        if word.islower():
            return None
        is_translated = word.lower() in self._lexicon.words
        return self._source.names.get(word.lower(), None if is_translated else word)

    def _is_new_word(self, lower: str) -> bool:
        """Returns whether only corrections have taught a word, which the model cannot read."""
        is_unread = not self._is_reliable and not self._orthography.knows(lower)
        return is_unread and self._lexicon.corrected_word(lower) is not None

    def _follows_title(self, tokens: Sequence[str], position: int) -> bool:
        """Returns whether an ordinary word is a name, as "Baker" is after "Mr."."""
        if not tokens[position].istitle():
            return False
        before = detokenize(tokens[max(position - 2, 0) : position]).rpartition(" ")[2]
        has_title = (
            len(before) > 1 and before.istitle() and has_abbreviated_shape(before.rstrip("."))
        )
        return (
            has_title
            and not self._orthography.starts_sentence(tokens[position])
            and tokens[position].lower() not in self._source.names
        )

    def _is_unit(self, tokens: Sequence[str], position: int) -> bool:
        """Returns whether a word follows digits, and is very short or was never seen."""
        token, previous = tokens[position], tokens[position - 1]
        if not position or not previous[-1].isdigit():
            return False
        if len(token) <= _MAX_UNIT_LETTERS:
            return not self._orthography.is_among_commonest(token, _COMMON_WORDS)
        may_be_noun = token.istitle() and len(token) > _MAX_UNSEEN_UNIT_LETTERS
        return token.lower() not in self._lexicon.words and not may_be_noun
