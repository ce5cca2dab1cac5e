"""Reads the sentence pairs of a TMX or XLIFF file, holding one unit in memory at a time.

Expat does the parsing. It is never asked to load anything from outside, and a file that declares
entities is refused, so no text can expand.
"""

import lzma
import zlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NoReturn
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

import regex

from data_prep.common.errors import UserError
from data_prep.common.lines import open_binary
from data_prep.common.normalization import normalise
from data_prep.corpora.language_headings import Closeness, LanguageHeadings

_UNITS = ("tu", "trans-unit", "unit")  # in TMX, XLIFF 1 and XLIFF 2
_MAX_DEPTH = 150  # This bounds the recursion that a file can cause.
_MAX_NAMED_LANGUAGES = 8  # in an error message
# These inline elements hold or stand for the original document's code, and not for text.
_PAIRED_CODES = ("bpt", "ept", "it", "ut", "bx", "ex", "sc", "ec", "sm", "em")
_LONE_CODES = ("ph", "x")
_LONE_CODE = "\0"  # marks the place of one in a text, since XML cannot hold this character
_CODES_WITH_SPACE = regex.compile(r"(?<! ) *+\0[\0 ]*+")
_PARTS_WORDS = regex.compile(r"(?<=[\w.,;:!?])\0++\w").match  # as a line break's code does
_INDENTED_LINE_END = regex.compile(r"(?<![ \t])[ \t]*+\n[ \t]++")
_PRIVATE_SUBTAGS = regex.compile(r"(?i)(?:[-_]x[-_]|[.@]).*")
_UNTRANSLATED_STATES = ("new", "needs-translation", "initial")
_REVIEWED_STATES = ("final", "signed-off", "reviewed")
_MACHINE_QUALIFIERS = ("mt-suggestion", "leveraged-mt")

_Attributes = dict[str, str]  # by their names without a prefix
_Variant = tuple[str, str]  # a language code, and the text in that language


def read_translation_units(path: Path, languages: Sequence[str]) -> list[tuple[str, str]]:
    """Returns the pairs of a TMX or XLIFF file, each in the order of the two `languages`."""
    reader = _UnitReader(path, languages)
    try:
        with open_binary(path) as file:
            reader.parser.ParseFile(file)
    except expat.ExpatError as error:
        problem = expat.ErrorString(error.code)
        raise UserError(f"{path}, line {error.lineno} is not well-formed XML: {problem}") from error
    except (OSError, EOFError, lzma.LZMAError, zlib.error) as error:
        raise UserError(f"{path} cannot be read: {error}") from error
    except (LookupError, ValueError) as error:  # Expat does not have the declared encoding.
        raise UserError(f"{path} cannot be decoded ({error}): save it as UTF-8") from error
    reader.require_both_languages()
    return reader.pairs


class _UnitReader:
    """Collects `pairs` from the events of its `parser`."""

    def __init__(self, path: Path, languages: Sequence[str]) -> None:
        self.pairs: list[tuple[str, str]] = []
        self._path, self._languages = path, languages
        self._headings = LanguageHeadings(languages)
        self._language_of: dict[str, tuple[int, Closeness]] = {}  # for each code in the file
        self._inherited: list[_Attributes] = []  # one for each open element around the units
        self._unit = TreeBuilder()
        self._depth_in_unit = 0
        self.parser = parser = expat.ParserCreate(namespace_separator=" ")
        parser.buffer_text = parser.specified_attributes = True
        parser.StartElementHandler, parser.EndElementHandler = self._start, self._end
        parser.EntityDeclHandler = parser.SkippedEntityHandler = self._refuse_entity

    def require_both_languages(self) -> None:
        """Refuses a file that has units, but none in one of the two languages."""
        found = {language for language, closeness in self._language_of.values() if closeness}
        missing = [label for index, label in enumerate(self._languages) if index not in found]
        if self._language_of and missing:
            codes = sorted(filter(None, self._language_of))[:_MAX_NAMED_LANGUAGES]
            raise UserError(
                f"{self._path} has no text in {' or '.join(missing)}: the languages that it names "
                f"are {', '.join(codes) or 'none'}"
            )

    def _start(self, full_name: str, full_attributes: _Attributes) -> None:
        name = full_name.rpartition(" ")[2]
        attributes = {key.rpartition(" ")[2]: value for key, value in full_attributes.items()}
        if len(self._inherited) + self._depth_in_unit > _MAX_DEPTH:
            self._refuse(f"nests XML elements more than {_MAX_DEPTH} deep")
        if not self._inherited and name not in ("tmx", "xliff"):
            self._refuse(f"starts with <{name}>: give a TMX or XLIFF file")
        if not self._depth_in_unit and name not in _UNITS:
            self._inherited.append((self._inherited[-1] if self._inherited else {}) | attributes)
            return
        if not self._depth_in_unit:
            self._unit = TreeBuilder()
            self.parser.CharacterDataHandler = self._unit.data
        self._unit.start(name, attributes)
        self._depth_in_unit += 1

    def _end(self, full_name: str) -> None:
        if not self._depth_in_unit:
            self._inherited.pop()
            return
        element = self._unit.end(full_name.rpartition(" ")[2])
        self._depth_in_unit -= 1
        if self._depth_in_unit:
            return
        self.parser.CharacterDataHandler = None
        if element.tag == "tu":
            self._add(_tmx_variants(element))
        else:
            self._add_xliff_unit(element, self._inherited[-1] | element.attrib)

    def _add_xliff_unit(self, unit: Element, attributes: _Attributes) -> None:
        source_code = attributes.get("source-language") or attributes.get("srcLang", "")
        target = unit.find("target")
        target_code = attributes.get("target-language") or attributes.get("trgLang")
        target_code = target_code or (None if target is None else target.get("lang"))
        source_language, is_ours = self._language(source_code)
        if not target_code:  # XLIFF 1 need not name it.
            target_code = self._languages[1 - source_language] if is_ours else ""
        self._language(target_code)
        if attributes.get("translate") == "no":
            return
        read = _xliff_1_texts if unit.tag == "trans-unit" else _xliff_2_texts
        for source, translation in read(unit, attributes.get("space") == "preserve"):
            self._add([(source_code, source), (target_code, translation)])

    def _add(self, variants: Sequence[_Variant]) -> None:
        """Adds a unit's pair, if it has one. Of several regions, the closest or else first wins."""
        texts, best = ["", ""], [Closeness.NONE, Closeness.NONE]
        for code, text in variants:
            language, closeness = self._language(code)
            if closeness > best[language] and normalise(text):
                texts[language], best[language] = text, closeness
        if all(texts):
            self.pairs.append((texts[0], texts[1]))

    def _language(self, code: str) -> tuple[int, Closeness]:
        """Returns the index of the language that is closer to a code, and how close it is."""
        if code not in self._language_of:
            public = _PRIVATE_SUBTAGS.sub("", code.strip()).removeprefix("x-")
            closeness = [self._headings.compare(public, label) for label in self._languages]
            self._language_of[code] = closeness.index(max(closeness)), max(closeness)
        return self._language_of[code]

    def _refuse_entity(self, name: str, *details: object) -> NoReturn:
        self._refuse(f"has the XML entity {name}, which is not read: write its text in its place")

    def _refuse(self, problem: str) -> NoReturn:
        raise UserError(f"{self._path}, line {self.parser.CurrentLineNumber} {problem}")


def _tmx_variants(unit: Element) -> list[_Variant]:
    return [
        (variant.get("lang", ""), _text(segment, keeps_space=False))
        for variant in unit.findall("tuv")
        for segment in variant.findall("seg")
    ]


def _xliff_1_texts(unit: Element, keeps_space: bool) -> Iterator[tuple[str, str]]:
    """Yields a <trans-unit>'s source and target, or each of its segments, unless it is a draft."""
    source, target = unit.find("source"), unit.find("target")
    if source is None or target is None:
        return
    state, is_approved = target.get("state", ""), unit.get("approved") == "yes"
    is_reviewed = is_approved or state == "translated" or state in _REVIEWED_STATES
    if target.get("state-qualifier") in _MACHINE_QUALIFIERS and not is_reviewed:
        return
    sources = {one.get("mid"): one for one in unit.findall("seg-source//mrk[@mtype='seg']")}
    targets = {one.get("mid"): one for one in target.findall(".//mrk[@mtype='seg']")}
    segments = [(sources[key], targets[key]) for key in sources if key in targets]
    for original, translation in segments or [(source, target)]:
        texts = _text(original, keeps_space), _text(translation, keeps_space)
        if texts[0] != texts[1] or is_approved or state not in _UNTRANSLATED_STATES:
            yield texts


def _xliff_2_texts(unit: Element, keeps_space: bool) -> Iterator[tuple[str, str]]:
    """Yields the source and target of each of a <unit>'s segments that is not a draft."""
    for segment in unit.findall("segment"):
        source, target = segment.find("source"), segment.find("target")
        state = segment.get("state", "initial")
        is_draft = segment.get("subState") == "unmt:needs-review" and state not in _REVIEWED_STATES
        if source is None or target is None or is_draft:
            continue
        texts = _text(source, keeps_space), _text(target, keeps_space)
        if texts[0] != texts[1] or state not in _UNTRANSLATED_STATES:
            yield texts


def _text(element: Element, keeps_space: bool) -> str:
    """Returns a segment's text, without inline codes and without the file's own indentation."""
    text = "".join(_text_parts(element))
    if "\n" in text and not (keeps_space or element.get("space") == "preserve"):
        text = _INDENTED_LINE_END.sub(" ", text)
    if _LONE_CODE in text:
        text = _CODES_WITH_SPACE.sub(_space_for_codes, text)
    return text.strip()


def _space_for_codes(codes: regex.Match[str]) -> str:
    return " " if " " in codes[0] or _PARTS_WORDS(codes.string, codes.start()) else ""


def _text_parts(element: Element) -> Iterator[str]:
    yield element.text or ""
    for child in element:
        if child.tag in _LONE_CODES or child.tag == "cp":  # <cp> is a control character.
            yield _LONE_CODE
        elif child.tag not in _PAIRED_CODES:
            yield from _text_parts(child)
        yield child.tail or ""
