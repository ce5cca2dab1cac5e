"""Finds the translatable text of a document, and puts its translation in the same place.

Everything else is copied from the source, character for character. To add a format NAME, write a
module `NAME_format.py` here with a function `find_slots(source, to)`, which yields the `Slot`s of
the source in order. Then add the format to `FORMATS`, and its file suffixes to `SUFFIXES`.
"""

import importlib
from collections.abc import Sequence
from pathlib import PurePath

from data_prep.common.errors import UserError
from unmt_tf.translation.documents.base import MalformedError, Slot, line_number_at
from unmt_tf.translation.markup.plain_text import refuse_surrogates
from unmt_tf.translation.markup.spans import Passage

MAX_CHARACTERS = 10_000_000  # A document is held in memory as a whole.
FORMATS = ("text", "html", "markdown", "srt", "po")
SUFFIXES = {
    ".txt": "text",
    ".html": "html",
    ".htm": "html",
    ".xhtml": "html",
    ".md": "markdown",
    ".markdown": "markdown",
    ".srt": "srt",
    ".po": "po",
    ".pot": "po",
}
_BOM = "\ufeff"


def format_of(path: PurePath | None) -> str:
    """Returns the format that a file's suffix names, or "text". A suffix such as .gz is ignored."""
    if path and path.suffix.lower() in (".gz", ".bz2", ".xz"):
        path = path.with_suffix("")
    return SUFFIXES.get(path.suffix.lower(), "text") if path else "text"


class Document:
    """A parsed document. Translate its `passages`, and pass the results to `written_with`."""

    def __init__(self, source: str, format: str, to: str, name: str = "the document") -> None:
        """Parses the source, or raises a `UserError` that names the line where it is malformed.

        Args:
            source: The document's whole text.
            format: One of `FORMATS`.
            to: The label of the target language, which some formats record in the document.
            name: What an error message calls the document.
        """
        if format not in FORMATS:
            raise UserError(f"unknown format {format!r}: choose from {', '.join(FORMATS)}")
        if len(source) > MAX_CHARACTERS:
            raise UserError(f"{name} is over {MAX_CHARACTERS:,} characters: split it")
        refuse_surrogates(source, name)
        # Browsers and video players take the encoding from a BOM, whereas gettext refuses one.
        self._bom = _BOM if source.startswith(_BOM) and format not in ("po", "text") else ""
        self._line_end = "\r\n" if source.partition("\n")[0].endswith("\r") else "\n"
        self._source = source.removeprefix(_BOM).replace("\r\n", "\n")
        # Importing a format only now saves the time to load the other formats' parsers.
        module = importlib.import_module(f"{__name__}.{format}_format")
        try:
            if format != "text":
                _refuse_control_characters(self._source)
            self._slots: list[Slot] = list(module.find_slots(self._source, to))
        except MalformedError as error:
            raise UserError(f"{name}, line {error.line} {error.problem}") from error
        self.passages = [passage for slot in self._slots for passage in slot.passages]

    def written_with(self, translations: Sequence[Passage]) -> str:
        """Returns the translated document, given one translation for each of `self.passages`."""
        parts, position, used = [], 0, 0
        for slot in self._slots:
            parts.append(self._source[position : slot.start])
            parts.append(slot.write(*translations[used : used + len(slot.passages)]))
            position, used = slot.end, used + len(slot.passages)
        parts.append(self._source[position:])
        return self._bom + "".join(parts).replace("\n", self._line_end)


def _refuse_control_characters(source: str) -> None:
    for character, problem in [
        ("\0", "has a NUL character: check that the file is text, and that its encoding is right"),
        ("\r", "has a CR without an LF: convert the file's line ends to LF"),
    ]:
        if character in source:
            raise MalformedError(line_number_at(source, source.index(character)), problem)
