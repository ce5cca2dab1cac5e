"""The words of one language that a translation must not get wrong, as a model stores them."""

import dataclasses
import functools
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from data_prep.common.files import read_json, write_json
from data_prep.tokenization.tokens import GLUE, once_per_token

ORDINAL = "."  # It follows the digits in the value of an ordinal, as in "5." for "fifth".
_MAX_NUMBER_TOKENS = 7
_SCALES = (100, 1000, 1_000_000)
_MIN_PART_LETTERS = 3


class Number(NamedTuple):
    """A number that the tokens from `start` to `stop` spell out. `value` is in digits."""

    start: int
    stop: int
    value: str


@once_per_token
def number_key(words: str) -> str:
    """Returns the form under which a number's words are looked up. A hyphen counts as a space."""
    return " ".join(words.casefold().replace("\u00ad", "").replace("-", " ").split())


@dataclass(frozen=True)
class MeaningWords:
    """One language's negations, answers, number words and names. Words are in lower case.

    Attributes:
        negations: The words that surely negate their clause, with the main one first.
        weak_negations: Further words that will do as the translation of a negation.
        possible_negations: Words whose translation may need a negation, such as "lest".
        negative_prefix: The prefix that negates a word, if the language has one.
        yes: The positive answer, or an empty string if the text did not show it.
        no: The negative answer, likewise.
        number_values: The value of each number word, by its `number_key`.
        number_spellings: The usual words for each value.
        number_joiner: The word that may stand inside a number, as in "a hundred and six".
        ambiguous_numbers: The keys of number words that are also other words, such as "second".
        unknown_numbers: Words that seem to be number words, but whose value is not known.
        names: The other language's form of each name that the model could get wrong.
    """

    negations: list[str] = field(default_factory=list)
    weak_negations: list[str] = field(default_factory=list)
    possible_negations: list[str] = field(default_factory=list)
    negative_prefix: str = ""
    yes: str = ""
    no: str = ""
    number_values: dict[str, str] = field(default_factory=dict)
    number_spellings: dict[str, str] = field(default_factory=dict)
    number_joiner: str = ""
    ambiguous_numbers: list[str] = field(default_factory=list)
    unknown_numbers: list[str] = field(default_factory=list)
    names: dict[str, str] = field(default_factory=dict)

    def is_negation(self, token: str) -> bool:
        """Returns whether the token is surely a negation, or the answer "no"."""
        return token.lower() in self._negations

    def renders_negation(self, token: str) -> bool:
        """Returns whether the token will do as the translation of a negation."""
        lower, prefix = token.lower(), self.negative_prefix
        is_listed = lower in self._negations or lower in self.weak_negations
        return is_listed or bool(prefix and lower.startswith(prefix))

    def may_negate(self, token: str) -> bool:
        """Returns whether the token's translation may have a negation."""
        return token.lower() in self._possible_negations or self.renders_negation(token)

    def spelled(self, value: str) -> str | None:
        """Returns the words for a value, or None if they are not known."""
        spellings = self.number_spellings
        if value in spellings or not value.isdigit():
            return spellings.get(value)
        rest = int(value) % 1000
        parts = [spellings.get(str(part), "") for part in (int(value) - rest, rest)]
        return " ".join(parts) if all(parts) else None

    def numbers_in(self, tokens: Sequence[str]) -> list[Number]:
        """Returns the numbers that the tokens spell out. "One" alone is left out, like "a"."""
        numbers, stop = [], 0
        for start, token in enumerate(tokens):
            may_begin = start >= stop and number_key(token.strip(GLUE)) in self._number_beginnings
            if may_begin and (number := self._number_at(tokens, start)):
                stop = number.stop
                if number.value != "1":
                    numbers.append(number)
        return numbers

    def has_number_part(self, token: str) -> bool:
        """Returns whether a longer word begins or ends with a number word, as "threefold" does."""
        key = number_key(token)
        parts = (
            part for cut in range(_MIN_PART_LETTERS, len(key)) for part in (key[:cut], key[-cut:])
        )
        return key not in self.number_values and any(
            self.number_values.get(part, "1") != "1" for part in parts
        )

    def _number_at(self, tokens: Sequence[str], start: int) -> Number | None:
        """Returns the number that starts there, which may join parts such as "two thousand six"."""
        part = self._longest_part(tokens, start)
        if part is None or part.value.endswith(ORDINAL):
            return part
        summands, stop = [int(part.value)], part.stop
        while True:
            part = self._longest_part(tokens, stop)
            if summands[-1] % 100 == 0 and list(tokens[stop : stop + 1]) == [self.number_joiner]:
                part = self._longest_part(tokens, stop + 1)
                part = part if part and int(part.value.rstrip(ORDINAL)) < 100 else None
            if part is None or not _join(summands, int(part.value.rstrip(ORDINAL))):
                return Number(start, stop, str(sum(summands)))
            stop = part.stop
            if part.value.endswith(ORDINAL):
                return Number(start, stop, f"{sum(summands)}{ORDINAL}")

    def _longest_part(self, tokens: Sequence[str], start: int) -> Number | None:
        """Returns the longest listed number that starts there."""
        found, key = None, ""
        for position, token in enumerate(tokens[start : start + _MAX_NUMBER_TOKENS], start):
            bare = token.strip(GLUE)
            if bare == "-" and key:
                continue
            if not bare.replace("-", "").isalpha() or (not key and token.startswith(GLUE)):
                break
            key += " " * bool(key and not token.startswith(GLUE)) + number_key(bare)
            if key not in self._number_beginnings:
                break
            if key in self.number_values:
                found = Number(start, position + 1, self.number_values[key])
        return found

    @functools.cached_property
    def _number_beginnings(self) -> frozenset[str]:
        keys = self.number_values
        return frozenset(key[:stop] for key in keys for stop in range(1, len(key) + 1))

    @functools.cached_property
    def _negations(self) -> frozenset[str]:
        return _without_empty([*self.negations, self.no])

    @functools.cached_property
    def _possible_negations(self) -> frozenset[str]:
        return self._negations.union(self.possible_negations)

    def describe_stored_words(self) -> list[str]:
        """Returns a noun phrase for the words of the training text that this holds."""
        return [
            f"{len(self._possible_negations):,} words that go with negation, and "
            f"{len(self.names):,} of the names in its vocabulary or lexicon, which are checked in "
            "each translation"
        ]

    def save(self, folder: Path, language: str) -> None:
        """Writes the words as one JSON file."""
        write_json(_path(folder, language), dataclasses.asdict(self))

    @classmethod
    def load(cls, folder: Path, language: str) -> "MeaningWords":
        """Reads what `save` wrote."""
        return cls(**read_json(_path(folder, language)))


def _join(summands: list[int], value: int) -> bool:
    """Adds a further part to a number's `summands`. Returns False if it starts another number."""
    if value in _SCALES and summands[-1] < value:
        factor = 0
        while summands and summands[-1] < value:
            factor += summands.pop()
        summands.append(factor * value)
        return True
    has_room = summands[-1] % 10 ** len(str(value)) == 0 and summands[-1] > 10
    if has_room:
        summands.append(value)
    return has_room


def _without_empty(words: Iterable[str]) -> frozenset[str]:
    return frozenset(filter(None, words))


def _path(folder: Path, language: str) -> Path:
    return folder / f"meaning.{language}.json"
