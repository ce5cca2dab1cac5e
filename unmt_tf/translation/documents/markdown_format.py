"""Markdown. Each paragraph, heading, title and table cell is one passage.

HTML in Markdown reaches across blocks, as in a `<div translate="no">` around paragraphs. So the
document's outline is parsed as a page: its own HTML, a tag for each block, and "x" for its text.
"""

import bisect
import itertools
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import regex
from markdown_it.token import Token

from unmt_tf.translation.documents import markdown_inline
from unmt_tf.translation.documents.base import LanguagePair, Slot, line_starts
from unmt_tf.translation.documents.html_format import Page, warn_of_unclosed_html
from unmt_tf.translation.documents.html_templates import front_matter_length
from unmt_tf.translation.documents.html_text import slots_within
from unmt_tf.translation.documents.html_tokens import COMMENT, HtmlToken
from unmt_tf.translation.documents.markdown_syntax import MAX_NESTING, parser
from unmt_tf.translation.documents.markdown_writing import TextBlock, written_in
from unmt_tf.translation.documents.text_parts import Part, shifted, slot_of_parts
from unmt_tf.translation.markup.spans import Kind, has_letters, tag_span
from unmt_tf.translation.user_warnings import warn

_BARE_TAG = regex.compile(r"<([A-Za-z][\w-]*)>").fullmatch
_END_TAG = regex.compile(r"</([\w-]+)").match
_LONE_TAG = regex.compile(r"\s*<[^<>\n]*>[ \t]*\n").match


class _OutlinedBlock(NamedTuple):
    """A token with content, and the offsets at which its pieces start and end in the outline."""

    token: Token
    parent: str  # the type of the token that opens the block
    offsets: list[int]


def find_slots(source: str, languages: LanguagePair) -> Iterator[Slot]:
    """Yields a slot for each block with words. Front matter, code and formulas get none."""
    return _Document(source, languages).slots()


class _Document:
    """A parsed Markdown document with its outline."""

    def __init__(self, source: str, languages: LanguagePair) -> None:
        self._source, self._line_starts = source, line_starts(source)
        self._references: dict[str, object] = {}  # The parser collects the link definitions here.
        # Blank lines replace the front matter, so that the parser's line numbers stay right.
        start = front_matter_length(source)
        body = "\n" * source.count("\n", 0, start) + source[start:]
        tokens = parser().parse(body, self._references)
        _warn_of_skipped_text(tokens)
        self._blocks: list[_OutlinedBlock] = []
        self._page = Page(*self._outline(tokens), languages)
        self._end_of_last_block = 0

    def _outline(self, tokens: Sequence[Token]) -> tuple[str, str]:
        """Returns the outline as `Page` takes it, and records where `_blocks` are in it."""
        written: list[str] = []
        readable: list[str] = []
        length, parent = 0, ""
        for token in tokens:
            if token.type == "html_block":
                pieces, readable_pieces = zip(*self._html_pieces(token), strict=True)
            elif token.type == "inline":
                pieces = readable_pieces = tuple(_inline_outline(token.children or []))
            else:
                tag = f"<{'/' * (token.nesting < 0)}{token.tag or 'section'}>"
                pieces = readable_pieces = (tag if token.nesting else "<hr>",)
            offsets = list(itertools.accumulate(map(len, pieces), initial=length))
            if token.type in ("html_block", "inline", "definition"):
                self._blocks.append(_OutlinedBlock(token, parent, offsets))
            written += pieces
            readable += readable_pieces
            length, parent = offsets[-1], token.type
        return "".join(written), "".join(readable)

    def _html_pieces(self, token: Token) -> Iterator[tuple[str, str]]:
        """Yields each line of a block of HTML, as written and with spaces for its `>` or bullet.

        A rule follows the block, since no sentence may reach beyond it. A tag that is alone on the
        first line must stay so to start a block, and so a rule follows it too.
        """
        assert token.map
        for index, content in enumerate(token.content.removesuffix("\n").split("\n")):
            line = self._line(token.map[0] + index)
            yield line + "\n", content.lstrip(" \t").rjust(len(line)) + "\n"
            if index == 0:
                rule = "<hr>" if _LONE_TAG(token.content) else ""
                yield rule, rule
        yield "<hr>", "<hr>"

    def _line(self, number: int) -> str:
        return self._source[self._line_starts[number] : self._line_starts[number + 1] - 1]

    def slots(self) -> Iterator[Slot]:
        """Yields the document's slots in order."""
        page_slots = list(self._page.slots())
        unclosed = self._page.parsed.unclosed
        for block in self._blocks:
            assert block.token.map
            first_line, end_line = block.token.map
            start, end = block.offsets[0], block.offsets[-1]
            if unclosed is not None and start <= unclosed < end:
                warn_of_unclosed_html(first_line + 1)
            if block.token.type == "html_block":
                yield from self._html_slots(block, slots_within(page_slots, start, end))
            elif block.token.type == "definition":
                offset = self._line_starts[first_line]
                definition = self._source[offset : self._line_starts[end_line] - 1]
                if block.token.meta["title"] and "\n" not in definition:
                    yield from (shifted(s, offset) for s in markdown_inline.title_slots(definition))
            elif block.token.content:
                yield from self._text_slots(block)

    def _html_slots(self, block: _OutlinedBlock, slots: Sequence[Slot]) -> Iterator[Slot]:
        """Yields the outline's slots within a block of HTML, with their offsets in the source."""
        assert block.token.map
        start, first_rule, second_line, *_ = block.offsets
        for slot in slots:
            added = second_line - first_rule if slot.start >= second_line else 0
            crosses_rule = slot.start < second_line and slot.end > first_rule < second_line
            if slot.end < block.offsets[-2] and not crosses_rule:
                yield shifted(slot, self._line_starts[block.token.map[0]] - start - added)

    def _text_slots(self, block: _OutlinedBlock) -> Iterator[Slot]:
        """Yields the slot for a paragraph, heading, title or cell, if it has any words."""
        ranges = list(self._content_ranges(block))
        start, end = ranges[0].start, ranges[-1].stop
        self._end_of_last_block = end
        parts = markdown_inline.finished_parts(self._parts(block))
        if has_letters(part.span for part in parts) or any(part.inner for part in parts):
            margins = [self._source[a.stop : b.start] for a, b in itertools.pairwise(ranges)]
            text_block = TextBlock(
                block.token, block.parent, parts, margins, self._source[start:end], self._references
            )
            yield slot_of_parts(start, end, parts, text_block.write)

    def _content_ranges(self, block: _OutlinedBlock) -> Iterator[range]:
        """Yields the offsets of each line of a block's content, without the markers around it."""
        assert block.token.map
        lines = written_in(block.parent, block.token.content).split("\n")
        for number, line in enumerate(lines, block.token.map[0]):
            text = line.strip(" \t")
            start, end = self._line_starts[number : number + 2]
            if block.parent in ("th_open", "td_open"):
                start = self._source.index(text, max(start, self._end_of_last_block), end)
            else:
                start = self._source.rindex(text, start, end)
            yield range(start, start + len(text))

    def _parts(self, block: _OutlinedBlock) -> list[Part]:
        """Returns the parts of a block. What lies within one token of HTML markup is one part."""
        tokens = block.token.children or []
        parts: list[Part] = []
        pieces = zip(tokens, block.offsets, strict=False)
        for html, group in itertools.groupby(pieces, lambda piece: self._html_token_at(piece[1])):
            covered, offsets = zip(*group, strict=True)
            if html.kind is Kind.TEXT:
                parts += (_part_of(token) for token in covered if markdown_inline.source_of(token))
                continue
            inner: list[Slot] = []
            written = ""
            for token, offset in zip(covered, offsets, strict=True):
                if token.type == "html_inline":
                    found = slots_within(
                        self._page.attribute_slots, offset, offset + len(token.content)
                    )
                    inner += [shifted(slot, len(written) - offset) for slot in found]
                written += markdown_inline.source_of(token)
            parts.append(Part.of_markup(html.kind, written, html.name, inner))
            if html.name == COMMENT:
                parts.append(Part.of_markup(Kind.CLOSE, "", COMMENT))
        return parts

    def _html_token_at(self, offset: int) -> HtmlToken:
        tokens = self._page.parsed.tokens
        return tokens[bisect.bisect(tokens, offset, key=lambda token: token.start) - 1]


def _inline_outline(tokens: Sequence[Token]) -> Iterator[str]:
    """Yields the outline's piece for each inline token.

    A tag without attributes or an end tag is a placeholder, as in `cat <file>`, and so is text.
    """
    tags = [token.content for token in tokens if token.type == "html_inline"]
    closed = {found[1].lower() for found in map(_END_TAG, tags) if found}
    for token in tokens:
        bare = _BARE_TAG(token.content)
        is_placeholder = bare and bare[1].lower() not in closed
        yield token.content if token.type == "html_inline" and not is_placeholder else "x"


def _part_of(token: Token) -> Part:
    """Returns the part for a token that the outline has as text."""
    if token.type != "html_inline":
        return markdown_inline.part_of(token)
    name = token.content.strip("<>").lower()
    is_block = tag_span(token.content, name).kind is Kind.BREAK
    return Part.of_markup(Kind.BREAK if is_block else Kind.PROTECTED, token.content)


def _warn_of_skipped_text(tokens: Sequence[Token]) -> None:
    """Warns of the first code block that is never closed, and of too deep a nesting."""
    for token in tokens:
        if token.type == "fence" and token.map and token.content and not token.meta["is_closed"]:
            line = token.map[0] + 1
            warn(f"The code block at line {line} is never closed, so its text is not translated")
            break
    if any(token.level >= MAX_NESTING - 1 for token in tokens):
        warn(f"Lists or quotations are nested over {MAX_NESTING // 2} deep, and are not translated")
