"""The user's glossary: terms that always get one translation, or are kept as they are."""

import copy
import heapq
import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import regex

from data_prep.common.direction import Direction
from data_prep.common.errors import UserError
from data_prep.common.lines import ONLY_UTF8, Encoding
from data_prep.common.normalization import normalise
from data_prep.corpora.word_pairs import WordPairs, read_word_pairs
from data_prep.tokenization.tokens import ALPHANUMERIC

Terms = str | os.PathLike[str] | Mapping[str, str | None]  # a file, or each term's translation
MAX_TERM_WORDS = 30
# Terms are matched in units: words, and single characters that are not part of a word.
_UNIT = regex.compile(rf"{ALPHANUMERIC}+|\S")


class Match(NamedTuple):
    """A term at the characters `start` to `end` of a text, and what replaces it."""

    start: int
    end: int
    translation: str


class _Term(NamedTuple):
    units: list[str]
    translation: str | None


class Glossary:
    """Finds the terms of one translation direction in a text.

    A term in lower case matches in any case. A term with capitals matches as it is written, or in
    all capitals.
    """

    def __init__(self, terms: Iterable[tuple[str, str | None]] = ()) -> None:
        """Indexes (term, translation) pairs.

        A term with no translation is kept as it is. Of several translations, the first is used.
        """
        self.terms = list(terms)
        self._base: Glossary | None = None
        self._terms_by_folded_units: dict[tuple[str, ...], list[_Term]] = defaultdict(list)
        self._lengths_by_first_unit: dict[str, set[int]] = defaultdict(set)
        for source, translation in self.terms:
            units = [unit[0] for unit in _find_units(normalise(source))]
            if not 0 < len(units) <= MAX_TERM_WORDS:
                raise UserError(
                    f"the glossary's term {source[:40]!r} must have 1 to {MAX_TERM_WORDS} words"
                )
            folded = tuple(map(str.casefold, units))
            term = _Term(units, normalise(translation or "") or None)
            self._terms_by_folded_units[folded].append(term)
            self._lengths_by_first_unit[folded[0]].add(len(folded))

    def over(self, base: "Glossary") -> "Glossary":
        """Returns a glossary that also finds the terms of `base`. For the same words, ours win."""
        if not base.terms:
            return self
        layered = copy.copy(self)
        layered._base = self._base.over(base) if self._base else base
        return layered

    def find(self, text: str) -> Iterator[Match]:
        """Yields the terms in order, the longest first at each word. Matches may overlap."""
        own = self._find_own(text)
        if self._base is None:
            return own
        return heapq.merge(own, self._base.find(text), key=lambda term: (term.start, -term.end))

    def _find_own(self, text: str) -> Iterator[Match]:
        if not self._terms_by_folded_units:
            return
        found = _find_units(text)
        units = [unit[0] for unit in found]
        folded = list(map(str.casefold, units))
        for first, unit in enumerate(folded):
            for length in sorted(self._lengths_by_first_unit.get(unit, ()), reverse=True):
                stop = min(first + length, len(units))
                start, end = found[first].start(), found[stop - 1].end()
                terms = self._terms_by_folded_units.get(tuple(folded[first:stop]), [])
                if translation := _replacement(terms, units[first:stop], text[start:end]):
                    yield Match(start, end, translation)
                    break


NO_GLOSSARY = Glossary()


def load_glossary(
    terms: Terms | None,
    languages: Sequence[str],
    direction: Direction,
    encoding: Encoding = ONLY_UTF8,
) -> Glossary:
    """Returns the glossary for translating in one direction.

    Args:
        terms: A file, or a mapping from terms to their translations or to None. A file's columns
            go from source to target, unless its header names their languages.
        languages: The model's two labels.
        direction: The direction of the translation.
        encoding: The glossary file's own encoding, which need not be that of the text.
    """
    if terms is None:
        return NO_GLOSSARY
    if isinstance(terms, Mapping):
        return Glossary(terms.items())
    entries = read_word_pairs(Path(terms).expanduser(), languages, encoding, is_glossary=True)
    return _glossary_from(entries, languages[direction.source])


def load_two_way_glossary(
    path: str | os.PathLike[str] | None, languages: Sequence[str], encoding: Encoding = ONLY_UTF8
) -> list[Glossary]:
    """Returns a glossary for each source language, for a server or an export.

    A file with translations must name its languages. Otherwise "Gift, poison" would also turn the
    English "Gift" into "poison".
    """
    if path is None:
        return [NO_GLOSSARY, NO_GLOSSARY]
    entries = read_word_pairs(Path(path).expanduser(), languages, encoding, is_glossary=True)
    has_translations = any(pair.target not in ("", pair.source) for pair in entries.pairs)
    if has_translations and entries.columns is None:
        raise UserError(
            f"{path} does not say which column is {languages[0]} and which is {languages[1]}, and "
            "the glossary must work both ways: begin the file with a line that names the languages"
        )
    return [_glossary_from(entries, language) for language in languages]


def _glossary_from(entries: WordPairs, source_language: str) -> Glossary:
    if entries.columns is None or entries.columns[0] == source_language:
        return Glossary((pair.source, pair.target) for pair in entries.pairs)
    return Glossary((pair.target or pair.source, pair.source) for pair in entries.pairs)


def _find_units(text: str) -> list[regex.Match[str]]:
    return list(_UNIT.finditer(text.replace("’", "'")))


def _replacement(terms: list[_Term], units: list[str], written: str) -> str | None:
    """Returns what replaces the text `written`, or None if its case fits none of the terms.

    `units` are those of `written`, and `terms` are the entries that equal them apart from case.
    """
    if "\t" in written or "\n" in written:
        return None
    exact_match_first = sorted(terms, key=lambda term: term.units != units)
    for term in exact_match_first:
        translation = term.translation or written
        if term.units == units:
            return translation
        if written.isupper():
            # A single capital, such as "A", may only mark the start of a sentence.
            return translation.upper() if len(written) > 1 else translation
        if "".join(term.units).islower():
            return translation
    return None
