"""Turns the inline tokens of a Markdown block into parts that keep their spelling."""

import itertools
import string
from collections.abc import Iterator, Sequence

import regex
from markdown_it.token import Token

from unmt_tf.translation.documents import text_lines
from unmt_tf.translation.documents.base import Slot
from unmt_tf.translation.documents.text_parts import Part
from unmt_tf.translation.markup.spans import Kind, Passage, Span, has_letters, text_of

_TITLE = regex.compile(
    r"""(?r)\s(?:"(?<title>(?:[^"]|\\")*+)"|'(?<title>(?:[^']|\\')*+)')\s*+\)?\s*+"""
)
_LINE_END = "line end"  # the name of a part for a line end that a sentence may run across


def source_of(token: Token) -> str:
    """Returns the Markdown source of an inline token."""
    if token.type == "link_open":
        return "["
    if token.type == "text":
        return token.content
    return token.meta.get("written") or token.markup or token.content


def part_of(token: Token) -> Part:
    """Returns the part for an inline token that is not HTML."""
    written = source_of(token)
    if token.type in ("text", "text_special"):
        return Part.of_text(token.content, written)
    if token.type in ("softbreak", "hardbreak"):
        return Part.of_markup(Kind.BREAK, written, _LINE_END * (token.type == "softbreak"))
    if token.type == "image":
        return _image_part(token)
    if token.type == "inline_footnote":  # It is translated apart from the sentence that it is in.
        note = list(_literal_slots(written, len("^["), len(written) - 1))
        return Part.of_markup(Kind.PROTECTED, written, inner=note)
    if token.type == "link_close":
        # The text of such a link is also its reference, which must outlast translation.
        kept = f"][{token.meta['label']}]" if written in ("]", "][]") else written
        titles = list(title_slots(written)) if written.endswith(")") else []
        return Part.of_markup(Kind.CLOSE, kept, "a", titles)._replace(written=written)
    kind = {1: Kind.OPEN, 0: Kind.PROTECTED, -1: Kind.CLOSE}[token.nesting]
    name = "attributes" if token.meta.get("is_attributes") else token.tag
    return Part.of_markup(token.meta.get("kind", kind), written, name)


def _image_part(token: Token) -> Part:
    """Returns the part for a picture, with slots for its description and its title."""
    written, description = source_of(token), token.content
    end = len("![") + len(description)
    slots = list(_literal_slots(written, len("!["), end))
    if written[end:] in ("]", "][]"):  # The description is also the reference.
        slots = []
    elif written.endswith(")"):
        slots += [slot for slot in title_slots(written) if slot.start > end]
    return Part.of_markup(Kind.PROTECTED, written, inner=slots)


def title_slots(written: str) -> Iterator[Slot]:
    """Yields the slot for the title in quotes that a link's target ends with, if it has one."""
    if found := _TITLE.match(written):
        yield from _literal_slots(written, *found.span("title"))


def _literal_slots(source: str, start: int, end: int) -> Iterator[Slot]:
    """Yields the slot for a title, a description or a note, which is read as plain text."""
    text = source[start:end]

    def write(translation: Passage) -> str:
        written = text_of(translation)
        if _marks(written) == _marks(text):
            return written
        return regex.sub(r"""\\.(*SKIP)(*FAIL)|[\\\[\]"'`<]""", r"\\\g<0>", written)

    passage = [Span(Kind.TEXT, text)]
    if has_letters(passage):
        yield Slot(start, end, [passage], write)


def _marks(text: str) -> list[str]:
    return [character for character in text if character in "\\[]\"'`<"]


def finished_parts(parts: Sequence[Part]) -> list[Part]:
    """Returns a block's parts as they are translated, with each sentence on one line."""
    return _with_lines_joined(_with_escapes_kept(_with_attributes_attached(parts)))


def escapes_of(parts: Sequence[Part]) -> dict[int, str]:
    """Returns a table from the characters that the source escapes to its way of writing them."""
    return {
        ord(part.span.text): part.written
        for part in parts
        if _is_escape(part) and not (part.span.text.isascii() and part.span.text.isalnum())
    }


def _is_escape(part: Part) -> bool:
    """Returns whether the part is one character, written with a backslash or as an entity."""
    is_character = part.span.kind is Kind.TEXT and len(part.span.text) == 1
    return is_character and len(part.written) > 1 and part.written[0] in "\\&"


def _with_escapes_kept(parts: Sequence[Part]) -> list[Part]:
    """Protects each escaped symbol that the block also has unescaped, so both stay as they are."""
    texts = [part for part in parts if part.span.kind is Kind.TEXT and not _is_escape(part)]
    plain = set(text_of(part.span for part in texts)) & set(string.punctuation + " ")
    return [
        Part.of_markup(Kind.PROTECTED, part.written)
        if _is_escape(part)
        and (part.span.text in plain or part.span.text.isspace())
        and part.span.text.isascii()
        else part
        for part in parts
    ]


def _with_attributes_attached(parts: Sequence[Part]) -> list[Part]:
    """Joins a list such as `{.wide}` to the markup before it, so that the two stay together."""
    joined: list[Part] = []
    for part in parts:
        if part.span.name == "attributes" and joined and joined[-1].span.is_markup:
            span, written, inner = joined.pop()
            part = Part(span._replace(text=span.text + part.written), written + part.written, inner)
        joined.append(part)
    return joined


def _with_lines_joined(parts: Sequence[Part]) -> list[Part]:
    """Turns each line end within a sentence into a space. The others stay breaks."""
    lines: list[list[Part]] = [[]]
    line_ends = []
    for part in parts:
        if part.span.name == _LINE_END:
            line_ends.append(part)
            lines.append([])
        else:
            lines[-1].append(part)
    texts = list(map(_as_read, lines))
    lengths = [sum(len(part.written) for part in line) for line in lines]
    continued = text_lines.continued_lines(texts, lengths)
    joined = list(lines[0])
    for index, (before, after) in enumerate(itertools.pairwise(lines)):
        line_end = line_ends[index]
        if next(continued) and not _are_entries(before, after):
            line_end = Part.of_text(text_lines.joiner(*texts[index : index + 2]), line_end.written)
        joined += [line_end, *after]
    return joined


def _as_read(line: Sequence[Part]) -> str:
    """Returns a line without its marks, and with a neutral character for each protected span."""
    return "".join(
        "0" if span.kind is Kind.PROTECTED else span.text
        for span, _, _ in line
        if span.kind is Kind.PROTECTED or not span.is_markup
    ).strip()


def _are_entries(before: Sequence[Part], after: Sequence[Part]) -> bool:
    """Returns whether two lines are entries of a list that has no bullets.

    That is so if the second starts with a label in bold, or if neither has any text outside links.
    """
    if after and after[0].span.name in ("strong", "b"):
        closing = (index for index, part in enumerate(after) if part.span.kind is Kind.CLOSE)
        end = next(closing, 0)
        label, rest = _as_read(after[:end]), _as_read(after[end:])
        if label.endswith(":") or rest.startswith(":"):
            return True
    return not _has_text_outside_links(before) and not _has_text_outside_links(after)


def _has_text_outside_links(line: Sequence[Part]) -> bool:
    depth = 0
    for span, _, _ in line:
        if span.name == "a":
            depth += 1 if span.kind is Kind.OPEN else -1
        elif not depth and has_letters([span]):
            return True
    return False
