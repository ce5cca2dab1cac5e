"""Known words that stand in for those beyond the vocabulary, found by their spelling."""

import math
from typing import NamedTuple

import numpy as np
from anyascii import anyascii

from data_prep.progress import progress
from data_prep.store import Ints
from data_prep.teacher.alignment import Aligned, Masks
from data_prep.teacher.compiled import Ids, compiled
from data_prep.teacher.decoder import MAX_WORDS, Search, System, decode
from data_prep.teacher.language import Language
from data_prep.teacher.phrases import PADDING
from data_prep.teacher.text import EDGE, SPECIAL_FORMS, UNKNOWN
from data_prep.text.tokens import GLUE

_MIN_COUNT = 15  # A rarer word's own translation is too uncertain.
_MIN_LETTERS = 4  # of a stem, or of a compound's part
_MIN_LETTERS_TO_MISSPELL = 6  # Shorter words are one edit apart by chance.
_MIN_STEM_SHARE = 0.45  # of the unknown word's letters
_MAX_ENDING = 2  # letters by which forms of one stem plainly differ
# Relatives compete by the letters that they share, less their other letters, plus their log count.
_ENDING_PENALTY, _COUNT_WEIGHT = 0.7, 0.2
_WILDCARD = "\0"


def find_stand_ins(language: Language) -> Ids:
    """[forms of the text, 2]: a compound's two parts, or PADDING and one word, perhaps UNKNOWN."""
    forms = language.text.forms
    stand_ins = np.full((len(forms), 2), PADDING, np.int32)
    stand_ins[:, 1] = language.closed(np.arange(len(forms), dtype=np.int32))
    speller = _Speller(language)
    for word in progress(range(language.size, len(forms)), "Spelling rare words", "words"):
        if any(map(str.isalpha, forms[word])):
            found = speller.stand_ins(_plain(forms[word]))
            stand_ins[word, -len(found) :] = found
    return stand_ins


def decode_with_stand_ins(ids: Ids, stand_ins: Ids, system: System, search: Search) -> Aligned:
    """Translates the stand-ins of `ids`, and aligns the result to `ids` themselves."""
    replaced, offsets = _replace(ids, stand_ins)
    pairs = decode(replaced, system, search)
    return Aligned(ids, pairs.target, _original_masks(pairs, offsets))


@compiled
def _replace(ids: Ids, stand_ins: Ids) -> tuple[Ids, Ints]:
    """The stand-ins, and where in its sentence the word is that each stands for."""
    replaced, offsets = np.full(2 * len(ids), EDGE, np.int32), np.zeros(2 * len(ids), np.int32)
    edges = np.flatnonzero(ids == EDGE)
    filled = 1
    for number in range(len(edges) - 1):
        words = ids[edges[number] + 1 : edges[number + 1]]
        room = MAX_WORDS - len(words)
        for offset, word in enumerate(words):
            first_part, last_part = stand_ins[word]
            if first_part != PADDING and room > 0:
                replaced[filled], offsets[filled] = first_part, offset
                filled += 1
                room -= 1
            replaced[filled], offsets[filled] = last_part, offset
            filled += 1
        filled += 1
    return replaced[:filled], offsets[:filled]


@compiled
def _original_masks(pairs: Aligned, offsets: Ints) -> Masks:
    masks = np.zeros_like(pairs.masks)
    source_edges = np.flatnonzero(pairs.source == EDGE)
    sentence = -1
    for position, word in enumerate(pairs.target):
        if word == EDGE:
            sentence += 1
            continue
        for i, offset in enumerate(
            offsets[source_edges[sentence] + 1 : source_edges[sentence + 1]]
        ):
            if pairs.masks[position] >> i & 1:
                masks[position] |= 1 << offset
    return masks


def _plain(form: str) -> str:
    return anyascii(form.replace(GLUE, "")).lower()


class _Relative(NamedTuple):
    """A known word that begins like an unknown one."""

    score: float
    shared: int  # letters
    ending: int  # its other letters
    word: int


class _Speller:
    def __init__(self, language: Language) -> None:
        self._known: dict[str, int] = {}
        self._by_wildcard: dict[str, int] = {}  # with any one letter replaced
        self._by_prefix: dict[str, _Relative] = {}
        for word in range(len(SPECIAL_FORMS), language.size):
            if language.counts[word] >= _MIN_COUNT and not language.is_punctuation[word]:
                self._add(word, _plain(language.forms[word]), language.counts[word])

    def stand_ins(self, form: str) -> list[int]:
        """Another spelling of it, the parts of a compound, or a word with its stem."""
        if form in self._known:
            return [self._known[form]]
        relative = self._relative(form)
        ending = len(form) - relative.shared
        may_be_misspelled = len(form) >= _MIN_LETTERS_TO_MISSPELL and ending > _MAX_ENDING
        if may_be_misspelled and (similar := self._one_edit_away(form)):
            return [min(similar)]
        if ending >= _MIN_LETTERS and (splits := self._compound_splits(form)):
            return min(splits, key=math.prod)  # Low ids are common words.
        if relative.shared >= _MIN_STEM_SHARE * len(form) and relative.ending <= _MAX_ENDING:
            return [relative.word]
        return [UNKNOWN]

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
        return max(relatives, default=_Relative(0, 0, 0, UNKNOWN))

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
