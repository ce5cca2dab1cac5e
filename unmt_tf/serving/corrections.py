"""Turns a user's correction into pairs of sentences, and adds them to the memory's file.

A save copies the sheet with the new rows at its end, and renames the copy over it under a lock. So
a kill or a full disk leaves the old file, and several processes can save in the same one.
"""

import itertools
import logging
import os
import shutil
import threading
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import regex

from data_prep.common.direction import Direction
from data_prep.common.errors import UserError
from data_prep.common.files import written_atomically
from data_prep.common.lines import ONLY_UTF8
from data_prep.common.locks import locked
from data_prep.common.normalization import normalise
from data_prep.corpora.sentence_pairs import read_sentence_pairs
from data_prep.corpora.sheets import Sheet, SheetLayout, new_sheet, read_sheet
from data_prep.vocabulary.orthography import Orthography, mark_class
from unmt_tf.translation.markup.memory import (
    NO_MEMORY,
    SHEET_DELIMITERS,
    Memory,
    Pair,
    as_pair,
    corrections_file,
)
from unmt_tf.translation.markup.memory_matching import sentence_ends
from unmt_tf.translation.markup.plain_text import refuse_surrogates

MAX_CHARACTERS = 20_000  # in a text or its correction. An Excel cell holds 32,767.
# Two parts are paired only if neither is longer than this many times the other, plus the slack.
# Looser limits store more single sentences, but also more that are not translations.
_MAX_LENGTH_RATIO, _LENGTH_SLACK = 1.7, 10
_CONTROL = regex.compile(r"(?![\t\n])\p{Cc}")
_NUMBER = regex.compile(r"\d++")
log = logging.getLogger(__name__)


class NotSavedError(Exception):
    """Raised when the file cannot take a correction. The file is then unchanged."""


class MemoryFile:
    """The user's memory, which follows the sheet that corrections are saved in.

    Attributes:
        memory: The pairs as they were last read.
        is_writable: Whether corrections can be saved.
    """

    def __init__(self, path: Path, languages: Sequence[str]) -> None:
        """Reads the memory. Only a CSV or TSV file may be missing: the first save creates it."""
        self._languages = languages
        self._path = corrections_file(path).resolve()  # A link stays a link.
        self._base = NO_MEMORY
        if corrections_file(path) != path:
            self._base = Memory(read_sentence_pairs(path, languages, ONLY_UTF8))
        if not self._path.parent.is_dir():
            raise UserError(f"the folder of {path} does not exist: check the path")
        self._delimiter = SHEET_DELIMITERS[corrections_file(path).suffix.lower()]
        self._updating = threading.Lock()
        self._version = self._version_on_disk()
        self.memory = Memory(self._read().pairs, self._base)
        needed = filter(Path.exists, [self._path, self._path.parent])
        self.is_writable = all(os.access(one, os.W_OK) for one in needed)
        if self.is_writable:
            log.info("Corrections are saved in %s", self._path)
        else:
            log.warning("Corrections cannot be saved, since %s cannot be written", self._path)

    def has_changed(self) -> bool:
        """Returns whether the sheet has been written since it was last read."""
        return self._version_on_disk() != self._version

    def reload(self) -> None:
        """Reads the sheet again if it has changed. If it is malformed, the old pairs stay."""
        with self._updating:
            version = self._version_on_disk()
            if version == self._version:
                return
            try:
                self.memory = Memory(self._read().pairs, self._base)
            except (UserError, OSError) as error:
                log.warning("The memory stays as it was: %s", error)
            self._version = version

    def add(self, choose: Callable[[Memory], list[Pair]]) -> None:
        """Saves the pairs that `choose` returns, given the memory as it is on disk.

        A `UserError` from `choose` is passed on. Any other failure is a `NotSavedError`.
        """
        choose(NO_MEMORY)  # A bad request is refused before the file is touched.
        try:
            with self._updating, locked(self._path.with_name(f".{self._path.name}.lock")):
                sheet = self._read()
                pairs = choose(Memory(sheet.pairs, self._base))
                if pairs:
                    self._append(sheet, pairs)
                self.memory = Memory([*sheet.pairs, *pairs], self._base)
                self._version = self._version_on_disk()
        except (UserError, OSError) as error:
            raise NotSavedError(error) from error

    def _is_new(self) -> bool:
        return not self._path.exists() or not self._path.stat().st_size

    def _read(self) -> Sheet:
        if self._is_new():
            return Sheet([], SheetLayout((0, 1), 2, self._delimiter))
        return read_sheet(self._path, self._languages, ONLY_UTF8)

    def _append(self, sheet: Sheet, pairs: list[Pair]) -> None:
        """Adds rows after the sheet's bytes, if the result reads back as it should."""
        header = new_sheet(self._languages, [], self._delimiter)
        content = header if self._is_new() else self._path.read_bytes()
        if not content.endswith(b"\n"):
            content += sheet.layout.line_end.encode()
        with written_atomically(self._path) as temporary:
            with temporary.open("wb") as file:
                if self._path.exists():
                    shutil.copymode(self._path, temporary)
                file.write(content + sheet.layout.rows_for(pairs).encode())
            if read_sheet(temporary, self._languages, ONLY_UTF8).pairs != sheet.pairs + pairs:
                raise UserError(f"{self._path} cannot hold this text: save it from a spreadsheet")

    def _version_on_disk(self) -> tuple[int, int, int] | None:
        try:
            status = self._path.stat()
        except OSError:
            return None
        return status.st_ino, status.st_size, status.st_mtime_ns


def pairs_to_store(
    source: str,
    translation: str,
    direction: Direction,
    orthographies: Sequence[Orthography],
    memory: Memory,
) -> list[Pair]:
    """Returns the pairs that make `memory` give this translation, without those that it has.

    The texts are cut into lines, and those into sentences, wherever both sides plainly match.
    """

    def lines(text: str, language: int) -> list[str]:
        return [line.strip() for line in text.split("\n") if normalise(line)]

    def sentences(text: str, language: int) -> list[str]:
        ends = (offsets[-1] for offsets in sentence_ends(text, orthographies[language]))
        parts = (text[start:end] for start, end in itertools.pairwise([0, *ends, len(text)]))
        return [part.strip() for part in parts if normalise(part)]

    def entries(source: str, translation: str, is_line: bool) -> Iterator[tuple[str, str]]:
        split = sentences if is_line else lines
        sources, targets = split(source, direction.source), split(translation, direction.target)
        parts = list(zip(sources, targets, strict=False))
        if not is_line and len(sources) == len(targets) == 1:
            yield from entries(source, translation, is_line=True)
            return
        is_paired = len(sources) == len(targets) > 1 and all(map(_could_be_translation, parts))
        for part in parts if is_paired else []:
            yield from [part] if is_line else entries(*part, is_line=True)
        # The parts are put together with the source's spacing, which may not be the user's.
        is_spaced_alike = is_paired and _gaps(source, sources) == _gaps(translation, targets)
        is_ambiguous = len(dict(parts)) < len(set(parts))
        # An earlier entry for the whole text would win over its parts.
        if not is_spaced_alike or is_ambiguous or memory.find(source, direction):
            yield source, translation

    found = list(entries(_checked(source, "q"), _checked(translation, "s"), is_line=False))
    if all(_is_stored(*entry, direction, memory) for entry in found):
        return []
    return [as_pair(*entry, direction) for entry in found]


def _checked(text: str, name: str) -> str:
    """Returns a parameter's text as it is stored, or refuses it."""
    refuse_surrogates(text, name)
    if len(text) > MAX_CHARACTERS:
        raise UserError(f"{name} is over {MAX_CHARACTERS:,} characters: correct less at a time")
    if not normalise(text):
        raise UserError(f"{name} is blank: give the text and its corrected translation")
    return _CONTROL.sub(" ", regex.sub(r"\r\n?", "\n", text)).strip()


def _could_be_translation(pair: tuple[str, str]) -> bool:
    """Returns whether two parts have similar lengths and the same numbers, and ask alike."""
    shorter, longer = sorted(len(text) for text in pair)
    numbers = [sorted(_NUMBER.findall(text)) for text in pair]
    asks = [mark_class(text[-1]) == "?" for text in pair]
    is_similar = longer <= _MAX_LENGTH_RATIO * shorter + _LENGTH_SLACK
    return is_similar and numbers[0] == numbers[1] and asks[0] == asks[1]


def _gaps(text: str, parts: Sequence[str]) -> list[str]:
    """Returns what stands before each of the text's parts."""
    gaps = []
    for part in parts:
        gap, _, text = text.partition(part)
        gaps.append(gap)
    return gaps


def _is_stored(source: str, translation: str, direction: Direction, memory: Memory) -> bool:
    entry = memory.find(source, direction)
    return entry is not None and entry.translation == translation
