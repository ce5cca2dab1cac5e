"""What reading and cleaning found in the text, as data."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

Kind = Literal[
    # Who made a built-in corpus, and its terms of use
    "credit",
    # Files that may not be read as the user means
    "skipped_files",
    "wrapped",
    "numbered",
    "columns",
    "json",
    "markup",
    "subwords",
    "tokenized",
    # Lines that cleaning drops
    "leaked",
    "duplicate",
    "other_language",
    "shared",
    # The two texts side by side
    "alike",
    "swapped_labels",
    "swapped_set",
]
# A warning stays with the model's scores. An error stops the run before training.
Level = Literal["note", "warning", "error"]


@dataclass(frozen=True)
class Finding:
    kind: Kind
    level: Level
    message: str  # one line, with any remedy; it holds no path and none of the text
    language: str | None = None  # None if it concerns both
    count: int = 0  # of lines, or of files for the kinds that concern files
    example: str = ""  # the start of one such line, or a file's name


@dataclass
class Size:
    lines: int = 0  # that are not blank
    words: int = 0  # between spaces

    def add(self, line: str) -> None:
        self.lines += 1
        self.words += line.count(" ") + 1


@dataclass
class TextReport:
    read: dict[str, Size] = field(default_factory=dict)  # by language
    kept: dict[str, Size] = field(default_factory=dict)
    findings: list[Finding] = field(default_factory=list)

    def messages(self, level: Level) -> list[str]:
        return [finding.message for finding in self.findings if finding.level == level]


def shown_name(path: Path) -> str:
    """A file's name may hold a line end, or bytes that are no text."""
    return "".join(character if character.isprintable() else "?" for character in path.name)
