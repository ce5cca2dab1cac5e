"""The user's terms: each has one translation, or is kept as it is."""

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import regex

from data_prep.common.direction import BOTH_DIRECTIONS
from data_prep.common.errors import UserError
from data_prep.common.lines import UTF8, Encoding
from data_prep.common.normalization import normalise
from data_prep.corpora.word_pairs import read_word_pairs
from data_prep.tokenization.tokens import ALPHANUMERIC

Terms = str | os.PathLike[str] | Mapping[str, str | None]  # a file, or translations by term
MAX_TERM_WORDS = 30
_UNIT = regex.compile(rf"{ALPHANUMERIC}+|\S")  # A term begins and ends with a whole one.


class Match(NamedTuple):
    start: int
    end: int
    translation: str


class _Term(NamedTuple):
    units: list[str]
    translation: str | None


def _units(text: str) -> list[str]:
    return _UNIT.findall(text.replace("’", "'"))


class Glossary:
    """A term in lower case matches in any case. One with capitals also matches in all capitals."""

    def __init__(self, terms: Iterable[tuple[str, str | None]] = ()) -> None:
        """A term with no translation is kept. Of several translations, the first counts."""
        self._terms: dict[tuple[str, ...], list[_Term]] = defaultdict(list)  # by folded units
        self._lengths: dict[str, set[int]] = defaultdict(set)  # by the first of those
        for source, translation in terms:
            units = _units(normalise(source))
            if not 0 < len(units) <= MAX_TERM_WORDS:
                raise UserError(
                    f"the glossary's term {source[:40]!r} must have 1 to {MAX_TERM_WORDS} words"
                )
            key = tuple(map(str.casefold, units))
            self._terms[key].append(_Term(units, normalise(translation or "") or None))
            self._lengths[key[0]].add(len(key))

    def find(self, text: str) -> Iterator[Match]:
        """The longest term that begins at each word. They may overlap."""
        if not self._terms:
            return
        found = list(_UNIT.finditer(text.replace("’", "'")))
        units = [unit[0] for unit in found]
        folded = list(map(str.casefold, units))
        for first, unit in enumerate(folded):
            for length in sorted(self._lengths.get(unit, ()), reverse=True):
                stop = min(first + length, len(units))
                start, end = found[first].start(), found[stop - 1].end()
                terms = self._terms.get(tuple(folded[first:stop]), [])
                if translation := _translation(terms, units[first:stop], text[start:end]):
                    yield Match(start, end, translation)
                    break


def _translation(terms: list[_Term], units: list[str], written: str) -> str | None:
    if "\t" in written or "\n" in written:
        return None
    for term in sorted(terms, key=lambda term: term.units != units):
        if term.units == units:
            return term.translation or written
        if written.isupper():
            is_word = len(written) > 1  # "A" may only begin a sentence.
            return (term.translation or written).upper() if is_word else term.translation or written
        if "".join(term.units).islower():
            return term.translation or written
    return None


NO_GLOSSARY = Glossary()


def load_glossaries(
    terms: Terms | None, languages: Sequence[str], encoding: Encoding = UTF8
) -> list[Glossary]:
    """By source language. Columns go from source to target, unless a header names languages."""
    if terms is None:
        return [NO_GLOSSARY] * 2
    if isinstance(terms, Mapping):
        return [Glossary(terms.items())] * 2
    pairs, columns = read_word_pairs(Path(terms).expanduser(), languages, encoding)
    forwards = Glossary((pair.source, pair.target) for pair in pairs)
    if columns is None:
        return [forwards] * 2
    backwards = Glossary((pair.target or pair.source, pair.source) for pair in pairs)
    return [
        forwards if languages[direction.source] == columns[0] else backwards
        for direction in BOTH_DIRECTIONS
    ]
