"""Markdown, read with markdown-it. Each paragraph, heading and table cell is one passage."""

import logging
import textwrap
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

import regex
from markdown_it import MarkdownIt

from unmt_tf.translation.documents import html_format
from unmt_tf.translation.documents.base import MalformedError, Slot, line_starts, wrap_lines
from unmt_tf.translation.documents.markdown_inline import inline_spans, new_parser
from unmt_tf.translation.markup.spans import Passage, has_letters, text_of

_FRONT_MATTER = regex.compile(r"(?s)(---|\+\+\+) *\n(?=\S).*?\n\1 *(?:\n|\Z)")
# Outside markup, these characters may need a backslash to stay text.
_SPECIAL = regex.compile(r"(?m)[\\`*_\[\]<>&~#]|^[-+=]|(?<=^[0-9]{1,9})[.)]")
log = logging.getLogger(__name__)


def find_slots(source: str, to: str) -> Iterator[Slot]:
    """Yields a slot for each block with words. Front matter and code blocks get none."""
    parser, starts = new_parser(), line_starts(source)
    references: dict[str, object] = {}  # The parser collects the link definitions here.
    front_matter = _FRONT_MATTER.match(source)
    body = source[front_matter.end() :] if front_matter else source
    # Blank lines replace the front matter, so that the parser's line numbers stay right.
    skipped = "\n" * source.count("\n", 0, len(source) - len(body))
    position, parent = 0, ""
    for token in parser.parse(skipped + body, references):
        if token.type == "html_block" and token.level == 0 and token.map:
            yield from _html_slots(token.content, starts[token.map[0]], to)
        elif token.type == "inline" and token.map and token.content:
            content = _escaped_for(parent, token.content)
            ranges = _line_ranges(source, content, max(position, starts[token.map[0]]))
            position = ranges[-1][1]
            passage = inline_spans(token.children or [])
            if has_letters(passage):
                prefixes = [source[source.rfind("\n", 0, start) : start] for start, _ in ranges[1:]]
                block = _TextBlock(parser, references, parent, token.content, prefixes)
                yield Slot(ranges[0][0], position, [passage], block.write)
        is_underlined = token.type == "heading_open" and token.markup in ("=", "-")
        # The text of an underlined heading starts its line, so a paragraph's rules apply to it.
        parent = "paragraph_open" if is_underlined else token.type


def _html_slots(content: str, start: int, to: str) -> Iterator[Slot]:
    """Yields the slots of a block of HTML that starts at the offset `start` of the document."""
    try:
        found = list(html_format.find_slots(content, to))
    except MalformedError:  # Markdown lets a block of HTML end anywhere, even inside a tag.
        return
    yield from (slot._replace(start=start + slot.start, end=start + slot.end) for slot in found)


def _escaped_for(parent: str, content: str) -> str:
    """Returns the content as it is written in its block: a table cell must escape its `|`."""
    return content.replace("|", r"\|") if parent in ("th_open", "td_open") else content


def _line_ranges(source: str, content: str, position: int) -> list[tuple[int, int]]:
    """Returns the start and end offset of each line of a block's content, from `position` on.

    A line's range leaves out its indentation, and any `>` or bullet before it.
    """
    ranges = []
    for line in content.split("\n"):
        start = source.index(line.strip(), position)
        position = start + len(line.strip())
        ranges.append((start, position))
    return ranges


@dataclass(frozen=True)
class _TextBlock:
    """A paragraph, heading or table cell, with what is needed to write its translation."""

    parser: MarkdownIt
    references: dict[str, object]
    parent: str  # the type of the token that opens the block
    content: str
    prefixes: list[str]  # for each later line, the line end and the indentation or `>` before it

    def write(self, translation: Passage) -> str:
        """Returns the translation as Markdown that has the same markup as the source.

        If no way of writing it has, the source is returned and a warning is logged.
        """
        structure = self._structure(self.content)
        candidates = self._candidates(translation)
        text = next((text for text in candidates if self._structure(text) == structure), "")
        if not text:
            excerpt = textwrap.shorten(self.content, 50)
            log.warning("%r is left untranslated, since translating it breaks its markup", excerpt)
            text = self.content
        first, *rest = _escaped_for(self.parent, text.rstrip(" ")).split("\n")
        prefixes = self.prefixes + self.prefixes[-1:] * len(rest)
        return first + "".join(prefixes[index] + line.lstrip() for index, line in enumerate(rest))

    def _candidates(self, translation: Passage) -> Iterator[str]:
        """Yields ways to write the translation, best first: folded, plain, and with escapes."""
        if self.prefixes:
            yield text_of(wrap_lines(translation, max(map(len, self.content.split("\n")))))
        yield text_of(translation)
        yield "".join(
            span.text if span.is_markup else _SPECIAL.sub(r"\\\g<0>", span.text)
            for span in translation
        )

    def _structure(self, content: str) -> Counter[tuple[str, ...]]:
        """Counts the markup that the content parses to: every token but text and line ends.

        Only in a paragraph can text turn into a block, such as a list, by the way its line starts.
        """
        is_paragraph = self.parent == "paragraph_open"
        parse = self.parser.parse if is_paragraph else self.parser.parseInline
        blocks = parse(content, dict(self.references))
        tokens = [token for block in blocks for token in block.children or [block]]
        return Counter(
            (token.type, token.content.replace("\n", " "), str(token.attrs))
            for token in tokens
            if token.type not in ("text", "text_special", "softbreak")
        )
