"""Finds known words that can substitute for an unknown word, judging by its spelling."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from anyascii import anyascii

from data_prep.tokenization.tokens import GLUE
from data_prep.vocabulary.subwords import MAX_WORD_LENGTH

# Lower limits give more unknown words a substitute, but more of the substitutes are wrong.
MIN_COUNT = 15  # A rarer word is never a substitute, because its own translation is uncertain.
_MIN_LETTERS = 4  # the shortest stem, and the shortest part of a compound
_MIN_LETTERS_TO_MISSPELL = 6  # Shorter words are often one edit apart by chance.
_MIN_STEM_SHARE = 0.45  # the share of the unknown word's letters that a stem must cover
_MAX_ENDING = 2  # Words that differ in at most this many final letters count as forms of one stem.
# A relative scores its shared letters, minus its other letters, plus its log count, weighted so:
_ENDING_PENALTY, _COUNT_WEIGHT = 0.7, 0.2
_WILDCARD = "\0"


def plain(word: str) -> str:
    """Returns the word in lower-case ASCII, so that "Muß" becomes "muss"."""
    return anyascii(word).lower()


def _is_complete_word(token: str) -> bool:
    """Returns whether the token is a word, and not a symbol, a clitic or a suffix."""
    return GLUE not in token and len(token) <= MAX_WORD_LENGTH and any(map(str.isalpha, token))


class _Relative(NamedTuple):
    """A known word that begins like an unknown one."""

    score: float
    shared: int  # how many letters they share
    ending: int  # how many further letters the known word has
    word: int  # its index


class Speller:
    """An index of a language's common words by their spelling."""

    def __init__(self, words: Sequence[str], counts: Sequence[int]) -> None:
        """Indexes `words`, which have the commonest first, with their `counts` in the text."""
        self._known: dict[str, int] = {}
        self._by_wildcard: dict[str, int] = {}  # Each key is a word with one letter replaced.
        self._by_prefix: dict[str, _Relative] = {}
        for number, (word, count) in enumerate(zip(words, counts, strict=True)):
            if count >= MIN_COUNT and _is_complete_word(word):
                self._add(number, plain(word), count)

    def substitutes(self, token: str) -> list[int]:
        """Returns the indices of the known words to read in place of the token.

        The result is another spelling of the token, the two parts of a compound, or a word with
        the same stem. It is empty if no known word is close enough.
        """
        if not _is_complete_word(token):
            return []
        form = plain(token)
        if form in self._known:
            return [self._known[form]]
        relative = self._best_relative(form)
        ending = len(form) - relative.shared
        may_be_misspelled = len(form) >= _MIN_LETTERS_TO_MISSPELL and ending > _MAX_ENDING
        if may_be_misspelled and (similar := self._one_edit_away(form)):
            return [min(similar)]
        if ending >= _MIN_LETTERS and (splits := self._compound_splits(form)):
            return min(splits, key=math.prod)  # Low indices are common words.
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

    def _best_relative(self, form: str) -> _Relative:
        """Returns the best known word with the same beginning, or a dummy that shares nothing."""
        prefixes = (form[:shared] for shared in range(_MIN_LETTERS, len(form) + 1))
        relatives = [self._by_prefix[prefix] for prefix in prefixes if prefix in self._by_prefix]
        return max(relatives, default=_Relative(0, 0, _MAX_ENDING + 1, 0))

    def _one_edit_away(self, form: str) -> list[int]:
        """Returns known words that differ by one inserted, replaced or deleted letter."""
        found = []
        for i in range(len(form) + 1):
            head, tail = form[:i], form[i:]
            found.append(self._by_wildcard.get(head + _WILDCARD + tail))
            found.append(self._by_wildcard.get(head + _WILDCARD + tail[1:]))
            found.append(self._known.get(head + tail[1:]))
        return [word for word in found if word is not None]

    def _compound_splits(self, form: str) -> list[list[int]]:
        """Returns each split into two known words, with or without a linking letter between."""
        return [
            [self._known[first], self._known[form[cut:]]]
            for cut in range(_MIN_LETTERS, len(form) - _MIN_LETTERS + 1)
            if form[cut:] in self._known
            for first in (form[:cut], form[: cut - 1])
            if len(first) >= _MIN_LETTERS and first in self._known
        ]
