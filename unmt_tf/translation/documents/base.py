"""The types and helpers that all document formats share."""

import itertools
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Generic, NamedTuple, TypeVar

from unmt_tf.translation.markup.spans import Passage

_Key = TypeVar("_Key")
_Written = TypeVar("_Written")


class LanguagePair(NamedTuple):
    """The model's labels of the languages that a document is translated from and into."""

    source: str
    target: str


class Slot(NamedTuple):
    """A range of a document's source that is replaced in the translated document.

    Attributes:
        start: The offset of the range's first character.
        end: The offset after its last character. An empty range inserts text.
        passages: The text to translate for this range. There may be none.
        write: Takes the translation of each passage as an argument, and returns the replacement.
    """

    start: int
    end: int
    passages: Sequence[Passage]
    write: Callable[..., str]

    @classmethod
    def with_text(cls, start: int, end: int, text: str) -> "Slot":
        """Returns a slot that replaces the range with a fixed text, and translates nothing."""
        return cls(start, end, [], lambda: text)


class Template(NamedTuple, Generic[_Written]):
    """A parsed document, or a part of one.

    Attributes:
        passages: The text to translate.
        write: Takes a list with the translation of each passage, and returns the new document.
    """

    passages: Sequence[Passage]
    write: Callable[[Sequence[Passage]], _Written]


class MalformedError(Exception):
    """Raised by a format that cannot parse a document. `Document` adds the file's name."""

    def __init__(self, line: int | None, problem: str) -> None:
        """`problem` completes the sentence that starts with "FILE, line N", or with "FILE"."""
        self.line, self.problem = line, problem


def template_of(source: str, slots: Iterable[Slot]) -> Template[str]:
    """Returns the template that fills the slots, which are in order, and copies all the rest."""
    slots = list(slots)

    def write(translations: Sequence[Passage]) -> str:
        parts, position, used = [], 0, 0
        for slot in slots:
            parts.append(source[position : slot.start])
            parts.append(slot.write(*translations[used : used + len(slot.passages)]))
            position, used = slot.end, used + len(slot.passages)
        return "".join(parts) + source[position:]

    return Template([passage for slot in slots for passage in slot.passages], write)


def combined(templates: Mapping[_Key, Template[_Written]]) -> Template[dict[_Key, _Written]]:
    """Returns one template for all, which gives the result of each one under the same key."""

    def write(translations: Sequence[Passage]) -> dict[_Key, _Written]:
        remaining = iter(translations)
        return {
            key: template.write([next(remaining) for _ in template.passages])
            for key, template in templates.items()
        }

    return Template([one for template in templates.values() for one in template.passages], write)


def line_number_at(source: str, offset: int) -> int:
    """Returns the number of the line that holds the offset. The first line has number 1."""
    return source.count("\n", 0, offset) + 1


def line_starts(source: str) -> list[int]:
    """Returns the offset at which each line starts, followed by `len(source) + 1`."""
    return [0, *itertools.accumulate(len(line) + 1 for line in source.split("\n"))]
