"""The translation memory: sentences whose translation the user has given."""

import logging
import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from data_prep.common.direction import Direction
from data_prep.common.lines import ONLY_UTF8
from data_prep.common.normalization import normalise
from data_prep.corpora.sentence_pairs import read_sentence_pairs

Sentences = str | os.PathLike[str] | Mapping[str, str]  # a file, or each sentence's translation
Pair = tuple[str, str]  # a text in language 0, and the same in language 1
SHEET_DELIMITERS = {".csv": ",", ".tsv": "\t"}  # Rows can be added to a file with such a suffix.
log = logging.getLogger(__name__)


class Entry(NamedTuple):
    """A stored text and its translation, without the space around them."""

    source: str
    translation: str


class Memory:
    """Finds a text among stored pairs, in either language.

    Differences of white space, invisible characters and Unicode normalisation are ignored. A memory
    never changes, so threads can share it.
    """

    def __init__(self, pairs: Iterable[Pair] = (), base: "Memory | None" = None) -> None:
        """A later pair wins over an earlier one, and all win over those of `base`."""
        self.pairs = list(pairs)
        self._base = base
        self._indexes: dict[int, dict[str, Pair]] = {}  # by source language, built when needed

    def __bool__(self) -> bool:
        return bool(self.pairs or self._base)

    def over(self, base: "Memory") -> "Memory":
        """Returns a memory that looks in `base` for what this one lacks. It copies no pairs."""
        if not (self and base):
            return self or base
        layered = Memory(base=self._base.over(base) if self._base else base)
        layered.pairs, layered._indexes = self.pairs, self._indexes
        return layered

    def find(self, text: str, direction: Direction) -> Entry | None:
        """Returns the entry for a text in the source language, or None if there is none."""
        if pair := self._index(direction.source).get(normalise(text)):
            return Entry(pair[direction.source].strip(), pair[direction.target].strip())
        return self._base.find(text, direction) if self._base else None

    def _index(self, language: int) -> dict[str, Pair]:
        if language not in self._indexes:
            index = {normalise(pair[language]): pair for pair in self.pairs}
            self._indexes[language] = index
        return self._indexes[language]


NO_MEMORY = Memory()


def as_pair(source: str, translation: str, direction: Direction) -> Pair:
    """Returns a text and its translation in the order of the languages."""
    return (translation, source) if direction.source else (source, translation)


def corrections_file(memory: Path) -> Path:
    """Returns the file in which the server saves corrections.

    That is the memory itself if it is an uncompressed sheet, and otherwise a sheet beside it.
    """
    if memory.suffix.lower() in SHEET_DELIMITERS:
        return memory
    return memory.with_name(f"{memory.name}.corrections.csv")


def read_memory(path: Path, languages: Sequence[str]) -> Memory:
    """Returns the pairs of a file, followed by any corrections that the server saved beside it."""
    pairs = read_sentence_pairs(path, languages, ONLY_UTF8)
    corrections = corrections_file(path)
    if corrections != path and corrections.exists():
        pairs += read_sentence_pairs(corrections, languages, ONLY_UTF8)
    if not pairs:
        log.warning("%s has no sentence with a finished translation, so it changes nothing", path)
    return Memory(pairs)


def load_memory(
    sentences: Sentences | None, languages: Sequence[str], direction: Direction
) -> Memory:
    """Returns the memory in a file, or in a mapping from `direction`'s sources to translations."""
    if sentences is None:
        return NO_MEMORY
    if isinstance(sentences, Mapping):
        pairs = (as_pair(*entry, direction) for entry in sentences.items())
        return Memory(pair for pair in pairs if all(map(normalise, pair)))
    return read_memory(Path(sentences).expanduser(), languages)
