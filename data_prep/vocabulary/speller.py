"""Finds known words that can stand in for an unknown one, by its spelling."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from anyascii import anyascii

from data_prep.tokenization.tokens import GLUE
from data_prep.vocabulary.subwords import MAX_WORD_LENGTH

MIN_COUNT = 15  # A rarer word's own translation is too uncertain.
_MIN_LETTERS = 4  # of a stem, or of a compound's part
_MIN_LETTERS_TO_MISSPELL = 6  # Shorter words are one edit apart by chance.
_MIN_STEM_SHARE = 0.45  # of the unknown word's letters
_MAX_ENDING = 2  # letters by which forms of one stem plainly differ
# Relatives compete by the letters that they share, less their other letters, plus their log count.
_ENDING_PENALTY, _COUNT_WEIGHT = 0.7, 0.2
_WILDCARD = "\0"


def plain(word: str) -> str:
    """In lower case and ASCII, so that "Muß" is "muss"."""
    return anyascii(word).lower()


def _is_whole_word(token: str) -> bool:
    return GLUE not in token and len(token) <= MAX_WORD_LENGTH and any(map(str.isalpha, token))


class _Relative(NamedTuple):
    """A known word that begins like an unknown one."""

    score: float
    shared: int  # letters
    ending: int  # its other letters
    word: int


class Speller:
    """Words go by their index in the list that it is given, which has the commonest first."""

    def __init__(self, words: Sequence[str], counts: Sequence[int]) -> None:
        self._known: dict[str, int] = {}
        self._by_wildcard: dict[str, int] = {}  # with any one letter replaced
        self._by_prefix: dict[str, _Relative] = {}
        for number, (word, count) in enumerate(zip(words, counts, strict=True)):
            if count >= MIN_COUNT and _is_whole_word(word):
                self._add(number, plain(word), count)

    def stand_ins(self, token: str) -> list[int]:
        """Another spelling of it, the parts of a compound, a word with its stem, or nothing."""
        if not _is_whole_word(token):
            return []
        form = plain(token)
        if form in self._known:
            return [self._known[form]]
        relative = self._relative(form)
        ending = len(form) - relative.shared
        may_be_misspelled = len(form) >= _MIN_LETTERS_TO_MISSPELL and ending > _MAX_ENDING
        if may_be_misspelled and (similar := self._one_edit_away(form)):
            return [min(similar)]
        if ending >= _MIN_LETTERS and (splits := self._compound_splits(form)):
            return min(splits, key=math.prod)  # Low numbers are common words.
        if relative.shared >= _MIN_STEM_SHARE * len(form) and relative.ending <= _MAX_ENDING:
            return [relative.word]
        return []

    def _add(self, word: int, form: str, count: int) -> None:
        self._known.setdefault(form, word)
        for i in range(len(form)):
            self._by_wildcard.setdefault(form[:i] + _WILDCARD + form[i + 1 :], word)
        for shared in range(_MIN_LETTERS, len(form) + 1):
            ending = len(form) - shared
            score = shared - _ENDING_PENALTY * ending + _COUNT_WEIGHT * math.log(count)
            relative, prefix = _Relative(score, shared, ending, word), form[:shared]
            self._by_prefix[prefix] = max(relative, self._by_prefix.get(prefix, relative))

    def _relative(self, form: str) -> _Relative:
        prefixes = (form[:shared] for shared in range(_MIN_LETTERS, len(form) + 1))
        relatives = [self._by_prefix[prefix] for prefix in prefixes if prefix in self._by_prefix]
        return max(relatives, default=_Relative(0, 0, _MAX_ENDING + 1, 0))

    def _one_edit_away(self, form: str) -> list[int]:
        found = []
        for i in range(len(form) + 1):
            head, tail = form[:i], form[i:]
            found.append(self._by_wildcard.get(head + _WILDCARD + tail))
            found.append(self._by_wildcard.get(head + _WILDCARD + tail[1:]))
            found.append(self._known.get(head + tail[1:]))
        return [word for word in found if word is not None]

    def _compound_splits(self, form: str) -> list[list[int]]:
        """Into two known words, with or without a linking letter between them."""
        return [
            [self._known[first], self._known[form[cut:]]]
            for cut in range(_MIN_LETTERS, len(form) - _MIN_LETTERS + 1)
            if form[cut:] in self._known
            for first in (form[:cut], form[: cut - 1])
            if len(first) >= _MIN_LETTERS and first in self._known
        ]
