"""Documents: each format gives its text as passages, and puts their translations in its place.

All else is copied from the source, character for character.
"""

import importlib
from collections.abc import Sequence
from pathlib import PurePath

from data_prep.common.errors import UserError
from unmt_tf.translation.documents.base import Malformed, Slot, line_at
from unmt_tf.translation.markup.plain_text import refuse_surrogates
from unmt_tf.translation.markup.spans import Passage

MAX_CHARACTERS = 10_000_000
# Each has a module here with a function `slots`, which is imported when it is needed.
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
    """By the file's name, less any suffix of compression."""
    if path and path.suffix.lower() in (".gz", ".bz2", ".xz"):
        path = path.with_suffix("")
    return SUFFIXES.get(path.suffix.lower(), "text") if path else "text"


class Document:
    def __init__(self, source: str, format: str, to: str, name: str = "the document") -> None:
        """Raises a `UserError` with the `name` and the line if the source is malformed."""
        if format not in FORMATS:
            raise UserError(f"unknown format {format!r}: choose from {', '.join(FORMATS)}")
        if len(source) > MAX_CHARACTERS:
            raise UserError(f"{name} is over {MAX_CHARACTERS:,} characters: split it")
        refuse_surrogates(source, name)
        # Browsers and players take the encoding from a BOM, whereas gettext refuses one.
        self._bom = _BOM if source.startswith(_BOM) and format not in ("po", "text") else ""
        self._line_end = "\r\n" if source.partition("\n")[0].endswith("\r") else "\n"
        self._source = source.removeprefix(_BOM).replace("\r\n", "\n")
        module = importlib.import_module(f"{__name__}.{format}_format")
        try:
            if format != "text":
                _refuse_controls(self._source)
            self._slots: list[Slot] = list(module.slots(self._source, to))
        except Malformed as error:
            raise UserError(f"{name}, line {error.line} {error.problem}") from error
        self.passages = [passage for slot in self._slots for passage in slot.passages]

    def written_with(self, translations: Sequence[Passage]) -> str:
        """`translations` has one for each of `passages`."""
        parts, position, used = [], 0, 0
        for start, end, passages, write in self._slots:
            parts += [
                self._source[position:start],
                write(*translations[used : used + len(passages)]),
            ]
            position, used = end, used + len(passages)
        return self._bom + "".join([*parts, self._source[position:]]).replace("\n", self._line_end)


def _refuse_controls(source: str) -> None:
    for character, problem in [
        ("\0", "has a NUL character: is it text, and in this encoding?"),
        ("\r", "has a CR without LF: convert its line ends to LF"),
    ]:
        if character in source:
            raise Malformed(line_at(source, source.index(character)), problem)
