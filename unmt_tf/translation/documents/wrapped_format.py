"""Hard-wrapped plain text, as in e-mails and README files.

The lines of a paragraph are joined, translated as whole sentences, and wrapped again with the same
indentation and width. Headings, the items of a list and the rows of a table stay apart.
"""

import functools
import itertools
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import regex

from unmt_tf.translation.documents import text_lines
from unmt_tf.translation.documents.base import LanguagePair, Slot, line_starts
from unmt_tf.translation.markup.plain_text import text_passages
from unmt_tf.translation.markup.spans import Kind, Passage, Span, has_letters, text_of

# The margin of a line is repeated on the next one, whereas spaces stand for its bullet.
_LINE = regex.compile(
    r"(?s)(?<margin>(?:[\s>]|(?:#++|//++)(?=\s))*+)"
    r"(?<bullet>(?:[-*+•◦]|\(?(?:[0-9]{1,3}|[a-z])[.)])[ \t]++)?(?<text>.*)"
)
_HAS_COLUMNS = regex.compile(r"\t|[^\p{Sentence_Terminal} ] {3}|\|.*\|").search
_HYPHENATED = regex.compile(r"\b\p{L}++-\p{L}++")
_LAST_SYLLABLES = regex.compile(r"(?r)\p{L}++-").match
_FIRST_WORD = regex.compile(r"\p{L}*").match
_MIN_WIDTH = 30  # A paragraph of short lines says little about the width that its author keeps to.


class _Line(NamedTuple):
    """A line with words, which consists of its margin, its bullet and its text."""

    number: int
    start: int  # the offset of its text
    margin: str
    bullet: str
    text: str

    @property
    def indentation(self) -> int:
        return len(self.margin + self.bullet)


def find_slots(source: str, languages: LanguagePair) -> Iterator[Slot]:
    """Yields a slot for each run of lines that belong together."""
    compounds = set(_HYPHENATED.findall(source.lower()))
    for paragraph in _paragraphs(source):
        lengths = [line.indentation + len(line.text) for line in paragraph]
        continued = text_lines.continued_lines([line.text for line in paragraph], lengths)
        starts = [0, *(index for index, is_on in enumerate(continued, 1) if not is_on)]
        for start, stop in itertools.pairwise([*starts, len(paragraph)]):
            lines = paragraph[start:stop]
            passage = [Span(Kind.TEXT, _joined([line.text for line in lines], compounds))]
            write = functools.partial(_write, lines, max(_MIN_WIDTH, *lengths[start:stop]))
            yield Slot(lines[0].start, lines[-1].start + len(lines[-1].text), [passage], write)


def _paragraphs(source: str) -> Iterator[list[_Line]]:
    """Yields the runs of lines that are laid out as one paragraph. Fenced code is left out."""
    written = source.split("\n")
    paragraph: list[_Line] = []
    rows = zip(text_passages(written), written, line_starts(source)[:-1], strict=True)
    for number, (passage, text, start) in enumerate(rows):
        found = _LINE.match(text.rstrip())
        if not has_letters(passage):
            continue
        margin, bullet = found["margin"], found["bullet"] or ""
        line = _Line(number, start + found.start("text"), margin, bullet, found["text"])
        if paragraph and _belongs_to(paragraph, line):
            if line.bullet:  # It only looks like one, as the "3." of a date does.
                line = _Line(number, start + len(margin), margin, "", bullet + line.text)
            paragraph.append(line)
        else:
            yield from [paragraph] if paragraph else []
            paragraph = [line]
    yield from [paragraph] if paragraph else []


def _belongs_to(paragraph: Sequence[_Line], line: _Line) -> bool:
    """Returns whether the layout lets a line continue the paragraph."""
    last = paragraph[-1]
    if line.number > last.number + 1 or _HAS_COLUMNS(line.text) or _HAS_COLUMNS(last.text):
        return False
    if line.margin.split() != last.margin.split():
        return False
    if line.bullet:
        is_number = line.bullet.rstrip().endswith(".") and not line.bullet.startswith("1.")
        return is_number and not paragraph[0].bullet and last.text[-1].isalpha()
    # A first line may be indented further than the rest. Deeper lines hang under a bullet.
    if len(paragraph) == 1:
        return len(line.margin) <= last.indentation or line.text[0].islower()
    return len(line.margin) == last.indentation


def _joined(lines: Sequence[str], compounds: set[str]) -> str:
    """Returns the lines as one. A word that is divided between two loses its hyphen.

    The hyphen stays before a capital, and in the `compounds` that the text has within a line.
    """
    parts = []
    for line, following in itertools.pairwise(lines):
        syllables, rest = _LAST_SYLLABLES(line), _FIRST_WORD(following)[0]
        if not syllables or not rest:
            parts.append(line + text_lines.joiner(line, following))
        elif rest[0].isupper() or (syllables[0] + rest).lower() in compounds:
            parts.append(line)
        else:
            parts.append(line.removesuffix("-"))
    return "".join(parts) + lines[-1]


def _write(lines: Sequence[_Line], width: int, translation: Passage) -> str:
    """Returns the translation of the lines, which is wrapped at `width` if there are several."""
    if len(lines) == 1:
        return text_of(translation)
    indentation = max(lines[0].indentation, lines[1].indentation)
    text = text_of(text_lines.wrapped(translation, width - indentation))
    return text.replace("\n", "\n" + lines[1].margin)
