"""Markdown, by markdown-it. Each paragraph, heading and table cell is a passage."""

import logging
import textwrap
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import regex
from markdown_it import MarkdownIt

from unmt_tf.translation.documents import html_format
from unmt_tf.translation.documents.base import Malformed, Slot, line_starts, wrapped
from unmt_tf.translation.documents.markdown_inline import inline_pieces, new_parser
from unmt_tf.translation.markup.spans import Passage, has_letters, text_of

_FRONT_MATTER = regex.compile(r"(?s)(---|\+\+\+) *\n(?=\S).*?\n\1 *(?:\n|\Z)")
_SPECIAL = regex.compile(r"(?m)[\\`*_\[\]<>&~#]|^[-+=]|(?<=^[0-9]{1,9})[.)]")
log = logging.getLogger(__name__)


def slots(source: str, to: str) -> Iterator[Slot]:
    parser, starts = new_parser(), line_starts(source)
    references: dict[str, Any] = {}
    front_matter = _FRONT_MATTER.match(source)
    body = source[front_matter.end() :] if front_matter else source
    skipped = "\n" * source.count("\n", 0, len(source) - len(body))
    position, parent = 0, ""
    for token in parser.parse(skipped + body, references):
        if token.type == "html_block" and token.level == 0 and token.map:
            yield from _html_slots(token.content, starts[token.map[0]], to)
        elif token.type == "inline" and token.map and token.content:
            content = _escaped_for(parent, token.content)
            spans = _line_spans(source, content, max(position, starts[token.map[0]]))
            position = spans[-1][1]
            passage = inline_pieces(token.children or [])
            if has_letters(passage):
                prefixes = [source[source.rfind("\n", 0, start) : start] for start, _ in spans[1:]]
                block = _TextBlock(parser, references, parent, token.content, prefixes)
                yield Slot(spans[0][0], position, [passage], block.write)
        is_underlined = token.type == "heading_open" and token.markup in ("=", "-")
        parent = "paragraph_open" if is_underlined else token.type  # Both begin their line.


def _html_slots(content: str, start: int, to: str) -> Iterator[Slot]:
    try:
        found = list(html_format.slots(content, to))
    except Malformed:  # Markdown lets a block of HTML end anywhere.
        return
    yield from (slot._replace(start=start + slot.start, end=start + slot.end) for slot in found)


def _escaped_for(parent: str, content: str) -> str:
    return content.replace("|", r"\|") if parent in ("th_open", "td_open") else content


def _line_spans(source: str, content: str, position: int) -> list[tuple[int, int]]:
    """Where each line of a block's content is in the source, after any `>` or bullet."""
    spans = []
    for line in content.split("\n"):
        start = source.index(line.strip(), position)
        position = start + len(line.strip())
        spans.append((start, position))
    return spans


@dataclass(frozen=True)
class _TextBlock:
    parser: MarkdownIt
    references: dict[str, Any]
    parent: str  # the type of the token that opens it
    content: str
    prefixes: list[str]  # of its lines after the first, each with the line end before it

    def write(self, translation: Passage) -> str:
        """The first spelling that parses to the source's markup, so that text stays text."""
        source = self.content
        structure = self._structure(source)
        text = next(
            (x for x in self._spellings(translation) if self._structure(x) == structure), ""
        )
        if not text:
            words = textwrap.shorten(source, 50)
            log.warning("%r is not translated, since its markup would not survive", words)
            text = source
        first, *rest = _escaped_for(self.parent, text.rstrip(" ")).split("\n")
        prefixes = self.prefixes + self.prefixes[-1:] * len(rest)
        return first + "".join(prefixes[index] + line.lstrip() for index, line in enumerate(rest))

    def _spellings(self, translation: Passage) -> Iterator[str]:
        if self.prefixes:
            yield text_of(wrapped(translation, max(map(len, self.content.split("\n")))))
        yield text_of(translation)
        yield "".join(
            piece.text if piece.is_markup else _SPECIAL.sub(r"\\\g<0>", piece.text)
            for piece in translation
        )

    def _structure(self, content: str) -> Counter[tuple[str, ...]]:
        """All but its text and line ends. The content of a cell or heading can begin no block."""
        is_paragraph = self.parent == "paragraph_open"
        parse = self.parser.parse if is_paragraph else self.parser.parseInline
        blocks = parse(content, dict(self.references))
        tokens = [token for block in blocks for token in block.children or [block]]
        return Counter(
            (token.type, token.content.replace("\n", " "), str(token.attrs))
            for token in tokens
            if token.type not in ("text", "text_special", "softbreak")
        )
