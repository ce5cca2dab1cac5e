"""Recognises the language that a column heading names, using the CLDR data in Babel.

A heading may be one of the run's labels, a language code such as `deu` or `de-DE`, or a name such
as "German" or "Deutsch". Names are known in English and in the languages of the run, and in any
other language once a header turns out to be written in it.
"""

import enum
import functools
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import regex
from babel import Locale, UnknownLocaleError, localedata
from babel.core import get_global, parse_locale

_PART_SEPARATOR = regex.compile(r"[()\[\]_:/-]")  # as in "Term (de)" and "term_de"
_WITHOUT_REGION = regex.compile(r"[a-z]+(_[A-Z][a-z]{3})?")  # a locale such as fr or zh_Hant
_MIN_NAME_BYTES = 4  # Shorter words are language names somewhere by chance.


class Closeness(enum.IntEnum):
    """How directly a heading names a language. A higher value wins over a lower one."""

    NONE = 0
    MENTIONED = 1  # "German term" or "term_de" for de
    VARIANT = 2  # "de-AT" for de, or "pt" for pt_BR
    SAME = 3  # "de", "deu", "German" or "Deutsch" for de


class _Tag(NamedTuple):
    """A parsed language code."""

    language: str
    region: str | None
    script: str | None


class LanguageHeadings:
    """Compares column headings with the language labels of a run."""

    def __init__(self, labels: Sequence[str]) -> None:
        """`labels` need not be language codes. Any other label matches only itself."""
        self._codes = set(Locale("en").languages)
        self._code_of_name: dict[str, str] = {}
        for locale in filter(None, map(_locale_of, [*labels, "en"])):
            self._learn_names(locale)

    def _learn_names(self, locale: Locale) -> None:
        for code, name in locale.languages.items():
            self._code_of_name.setdefault(name.casefold(), code)

    def learn_language_of(self, cells: Sequence[str]) -> None:
        """Learns the language names of every locale in which two of `cells` name languages.

        One such cell is not enough, since many ordinary words name a language in some locale.
        """
        names = {_PART_SEPARATOR.split(cell)[0].strip() for cell in cells}
        long_names = frozenset(name for name in names if len(name.encode()) >= _MIN_NAME_BYTES)
        if len(long_names) > 1:
            for locale in _locales_naming_two(long_names):
                self._learn_names(locale)

    def is_language(self, heading: str) -> bool:
        """Returns whether the heading is the code or the name of any known language."""
        tag = self._tag_of(heading)
        return tag is not None and tag.language in self._codes

    def closeness(self, heading: str, label: str) -> Closeness:
        """Returns how directly the heading names the language with that label."""
        direct = self.compare(heading, label)
        if direct or self.is_language(heading):
            return direct
        parts = [part.strip() for part in _PART_SEPARATOR.split(heading)]
        # Short codes are also ordinary words, as "de" is in "casa de campo", unless in capitals.
        parts += [
            word
            for word in heading.split()
            if word.isupper() or word.casefold() in self._code_of_name
        ]
        is_mentioned = any(self.compare(part, label) for part in parts)
        return Closeness.MENTIONED if is_mentioned else Closeness.NONE

    def compare(self, text: str, label: str) -> Closeness:
        """Compares a complete code or name with a label."""
        if _folded(text) == _folded(label):
            return Closeness.SAME
        found, wanted = self._tag_of(text), self._tag_of(label)
        if found is None or wanted is None or found.language != wanted.language:
            return Closeness.NONE
        if found == wanted:
            return Closeness.SAME
        details = [(found.region, wanted.region), (found.script, wanted.script)]
        contradicts = any(one and other and one != other for one, other in details)
        return Closeness.NONE if contradicts else Closeness.VARIANT

    def _tag_of(self, text: str) -> _Tag | None:
        return _parse_code(self._code_of_name.get(text.casefold(), text))


@functools.lru_cache
def _locales_naming_two(names: frozenset[str]) -> list[Locale]:
    """Returns the locales in which at least two of `names` are the names of languages.

    Loading every locale takes seconds, so one is loaded only if its file contains the names.
    """
    spellings = [
        {form.encode() for form in (name, name.lower(), name.capitalize(), name.title())}
        for name in names
    ]
    folded_names = {name.casefold() for name in names}
    found = []
    for identifier in sorted(filter(_WITHOUT_REGION.fullmatch, localedata.locale_identifiers())):
        content = Path(localedata.resolve_locale_filename(identifier)).read_bytes()
        if sum(any(form in content for form in forms) for forms in spellings) > 1:
            locale = Locale.parse(identifier)
            if len(folded_names.intersection(map(str.casefold, locale.languages.values()))) > 1:
                found.append(locale)
    return found


def _folded(label: str) -> str:
    return label.casefold().replace("-", "_")


def _parse_code(code: str) -> _Tag | None:
    """Returns the parts of a code such as "pt-BR", or None if it does not have that form."""
    try:
        language, region, script, *_ = parse_locale(code.replace("-", "_"))
    except ValueError:
        return None
    canonical = get_global("language_aliases").get(language, language)  # "deu" becomes "de".
    return _Tag(canonical.partition("_")[0], region, script)


def _locale_of(label: str) -> Locale | None:
    """Returns CLDR's data for the label's language, or None if it has none."""
    tag = _parse_code(label)
    try:
        return Locale(tag.language) if tag else None
    except UnknownLocaleError:
        return None
