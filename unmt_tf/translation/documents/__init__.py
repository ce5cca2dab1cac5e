"""Finds the translatable text of a document, and puts its translation in the same place.

Everything else is copied from the source. To add a format NAME, add it to `FORMATS` and to
`file_names.SUFFIXES`, and write a module `NAME_format.py` here.

- A text format has `find_slots(source, languages)`, which yields the source's `Slot`s in order.
  If its files can name their own encoding, it also has `declared_encoding(content)`, which returns
  a Python codec's name or None. The result is always UTF-8, so a slot must update the declaration.
- A binary format has `parse(content, languages)`, which returns a `Template` of bytes. It is
  listed in `BINARY_FORMATS` too.

A format raises `MalformedError` for a file that it cannot read, and calls `user_warnings.warn` for
a part that it leaves untranslated.
"""

import bisect
import dataclasses
import functools
import importlib
from collections.abc import Iterable, Iterator, Sequence
from types import ModuleType
from typing import Generic, TypeVar

import regex

from data_prep.common.errors import UserError
from data_prep.common.lines import ONLY_UTF8, Encoding, decoded_text
from unmt_tf.translation.documents.base import (
    LanguagePair,
    MalformedError,
    Slot,
    Template,
    line_number_at,
    template_of,
)
from unmt_tf.translation.markup.plain_text import refuse_surrogates
from unmt_tf.translation.markup.spans import Passage, has_letters
from unmt_tf.translation.user_warnings import warn

# A document is held in memory as a whole. Most of the bytes of a large one are pictures.
MAX_CHARACTERS = 10_000_000
MAX_BYTES = 200_000_000
FORMATS = ("text", "wrapped", "html", "markdown", "srt", "vtt", "po", "xliff", "docx")
BINARY_FORMATS = ("docx",)
NO_TEXT = "No text to translate was found."
_PLAIN_FORMATS = ("text", "wrapped")
# These standards let any CR end a line. In other formats, a CR does so if the file has no LF, but
# never in a PO file, which gettext could not read.
_FORMATS_WITH_CR = ("html", "markdown", "vtt", "xliff")
_BOM = "\ufeff"

Content = TypeVar("Content", str, bytes)


class Document(Generic[Content]):
    """A parsed document. Translate its `passages`, and pass the results to `written_with`."""

    def __init__(
        self,
        content: Content,
        format: str,
        languages: LanguagePair,
        name: str = "the document",
        encoding: Encoding = ONLY_UTF8,
        follows_declaration: bool = True,
    ) -> None:
        """Parses the content, or raises a `UserError` that names the place where it is malformed.

        Args:
            content: The document's whole text, or the bytes of its file.
            format: One of `FORMATS`.
            languages: The labels to translate from and into, which some formats check and record.
            name: What an error message calls the document.
            encoding: How to decode the bytes of a text format.
            follows_declaration: Whether an encoding that the file names goes before `encoding`.
        """
        if format not in FORMATS:
            raise UserError(f"unknown format {format!r}: choose from {', '.join(FORMATS)}")
        if format in BINARY_FORMATS and isinstance(content, str):
            raise UserError(f"{format} is not a text format: give a file, or its bytes")
        if len(content) > MAX_BYTES:
            raise UserError(f"{name} is over {MAX_BYTES:,} bytes: split it")
        # Importing a format only now saves the time to load the other formats' parsers.
        module = importlib.import_module(f"{__name__}.{format}_format")
        self._template: Template[Content]
        try:
            if not content:
                self._template = Template([], lambda _: content)
            elif isinstance(content, str):
                self._template = _parse_text(content, format, module, languages, name)
            elif format in BINARY_FORMATS:
                self._template = module.parse(content, languages)
            else:
                source = _decode(content, module, name, encoding, follows_declaration)
                passages, write = _parse_text(source, format, module, languages, name)
                self._template = Template(passages, lambda done: write(done).encode())
        except MalformedError as error:
            place = name if error.line is None else f"{name}, line {error.line}"
            raise UserError(f"{place} {error.problem}") from error
        self.passages: Sequence[Passage] = self._template.passages

    def written_with(self, translations: Sequence[Passage]) -> Content:
        """Returns the translated document, given one translation for each of `self.passages`.

        It is text if the source was text, and otherwise bytes. Text formats are written in UTF-8.
        """
        return self._template.write(translations)


def warn_if_nothing_to_translate(passages: Sequence[Passage]) -> None:
    """Tells the user if none of the passages has a word, as in an empty file."""
    if not any(map(has_letters, passages)):
        warn(NO_TEXT)


def _decode(
    content: bytes, module: ModuleType, name: str, encoding: Encoding, follows_declaration: bool
) -> str:
    """Returns the text of a file, in the encoding that it declares or else in `encoding`."""
    can_declare = follows_declaration and hasattr(module, "declared_encoding")
    declared = module.declared_encoding(content) if can_declare else None
    try:
        if declared:
            encoding = dataclasses.replace(encoding, name=declared)
    except UserError as error:
        raise UserError(f"{name} declares an {error}") from error
    return decoded_text(content, name, encoding, is_declared=bool(declared))


def _parse_text(
    source: str, format: str, module: ModuleType, languages: LanguagePair, name: str
) -> Template[str]:
    """Parses a text format, which sees no BOM, and LF for each line end. Writing restores them."""
    if len(source) > MAX_CHARACTERS:
        raise UserError(f"{name} is over {MAX_CHARACTERS:,} characters: split it")
    refuse_surrogates(source, name)
    # Browsers and video players take the encoding from a BOM, whereas gettext refuses one.
    bom = _BOM if source.startswith(_BOM) and format not in ("po", *_PLAIN_FORMATS) else ""
    source = source.removeprefix(_BOM)
    with_lf = source.replace("\r\n", "\n")
    if format in _FORMATS_WITH_CR or (format != "po" and "\n" not in source):
        with_lf = with_lf.replace("\r", "\n")
    if format not in _PLAIN_FORMATS:
        _refuse_control_characters(with_lf)
    slots = _with_line_ends_of(source, module.find_slots(with_lf, languages))
    passages, write = template_of(source, slots)
    return Template(passages, lambda translations: bom + write(translations))


def _with_line_ends_of(source: str, slots: Iterable[Slot]) -> Iterator[Slot]:
    """Yields the slots with offsets in `source`, given offsets in a copy that has LF for CRLF.

    The lines that they write end as the source's first line does.
    """
    first_end = regex.search(r"\r?\n", source) or regex.search(r"\r", source)
    line_end = first_end[0] if first_end else "\n"
    shortened = [
        found.start() - count for count, found in enumerate(regex.finditer("\r\n", source))
    ]

    def write_lines(slot: Slot, *translations: Passage) -> str:
        return slot.write(*translations).replace("\n", line_end)

    for slot in slots:
        start, end = (at + bisect.bisect_left(shortened, at) for at in (slot.start, slot.end))
        yield Slot(start, end, slot.passages, functools.partial(write_lines, slot))


def _refuse_control_characters(source: str) -> None:
    for character, problem in [
        ("\0", "has a NUL character: check that the file is text, and that its encoding is right"),
        ("\r", "has a CR without an LF: convert the file's line ends to LF"),
    ]:
        if character in source:
            raise MalformedError(line_number_at(source, source.index(character)), problem)
