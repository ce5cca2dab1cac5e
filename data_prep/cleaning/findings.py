"""The report of what reading and cleaning found in the text."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

Kind = Literal[
    # Who made a built-in corpus, and its terms of use
    "credit",
    # Files that were skipped, or that are not plain lines of text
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
    # Comparisons of the two texts
    "alike",
    "swapped_labels",
    "swapped_set",
]
# A note is only logged. A warning is also stored with the model. An error stops the run.
Level = Literal["note", "warning", "error"]


@dataclass(frozen=True)
class Finding:
    """One thing that the user should know about the text.

    Attributes:
        kind: What was found.
        level: How serious it is.
        message: One line for the user, with any remedy. It holds no path and none of the text.
        language: The label of the text that it concerns, or None if it concerns both.
        count: The number of lines, or of files for the kinds that concern files.
        example: The start of one such line, or the name of one such file.
    """

    kind: Kind
    level: Level
    message: str
    language: str | None = None
    count: int = 0
    example: str = ""


@dataclass
class Size:
    """The number of non-blank lines in a text, and of its space-separated words."""

    lines: int = 0
    words: int = 0

    def add(self, line: str) -> None:
        """Counts one normalised line."""
        self.lines += 1
        self.words += line.count(" ") + 1


@dataclass
class TextReport:
    """The size of each language's text as it was `read` and as it was `kept`, and the findings."""

    read: dict[str, Size] = field(default_factory=dict)
    kept: dict[str, Size] = field(default_factory=dict)
    findings: list[Finding] = field(default_factory=list)

    def messages(self, level: Level) -> list[str]:
        """Returns the messages of the findings that have this level."""
        return [finding.message for finding in self.findings if finding.level == level]


def printable_name(path: Path) -> str:
    """Returns the file's name with "?" for each line break or other unprintable character."""
    return "".join(character if character.isprintable() else "?" for character in path.name)
