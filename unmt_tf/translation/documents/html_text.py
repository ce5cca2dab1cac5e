"""Turns a run of HTML tokens into a slot, and writes its translation as HTML."""

import bisect
import functools
import html
from collections.abc import Iterator, Sequence

import regex

from unmt_tf.translation.documents.base import Slot
from unmt_tf.translation.documents.html_tokens import COMMENT, SPACES, HtmlToken
from unmt_tf.translation.documents.text_parts import Part, shifted, slot_of_parts
from unmt_tf.translation.markup.spans import Kind, Passage, has_letters

_REFERENCE = regex.compile(r"(&#?\w{1,32};)")
_SPACE_RUN = regex.compile(f"[{SPACES}]+")
_PADDING = rf"(?:[{SPACES}\xa0]|&nbsp;|&#160;|&#x[aA]0;)*+"
_LEADING_PADDING, _TRAILING_PADDING = regex.compile(_PADDING), regex.compile(f"(?r){_PADDING}")
_MAY_START_TAG = regex.compile(r"<(?![\s0-9=<-])")


def slots_within(slots: Sequence[Slot], start: int, end: int) -> Sequence[Slot]:
    """Returns those of the sorted slots that start from `start` and before `end`."""
    first, stop = (
        bisect.bisect_left(slots, at, key=lambda slot: slot.start) for at in (start, end)
    )
    return slots[first:stop]


def text_slots(
    source: str, readable: str, run: Sequence[HtmlToken], inner: Sequence[Slot], quote: str = ""
) -> Iterator[Slot]:
    """Yields the slot that translates the tokens as one passage, or else their inner slots.

    Args:
        source: The document.
        readable: What was parsed. It has the same length, but differs where the source is not HTML.
        run: Neighbouring tokens.
        inner: The slots of the document's attributes, in order.
        quote: The quotation mark around the tokens, if they are an attribute's value.
    """
    tokens = _without_padding(readable, run)
    parts = [part for token in tokens for part in _parts(source, readable, token, inner)]
    if has_letters(part.span for part in parts):
        written = "".join(part.written for part in parts if not part.span.is_markup)
        write = functools.partial(write_html, written, quote)
        yield slot_of_parts(tokens[0].start, tokens[-1].end, parts, write)
    elif run:
        yield from slots_within(inner, run[0].start, run[-1].end)


def write_html(source_text: str, quote: str, translation: Passage) -> str:
    """Returns the translation as HTML that spells each character as `source_text` does.

    So "ö" becomes `&ouml;` if the source has that. `quote` is a quotation mark to escape, or "".
    """
    escapes = {mark: html.escape(mark) for mark in "<>" if mark not in source_text}
    if quote:
        escapes[quote] = html.escape(quote)
    references = _REFERENCE.findall(source_text)
    if "&" not in _REFERENCE.sub("", source_text):
        escapes["&"] = "&amp;"
    for reference in references:
        character = html.unescape(reference)
        is_ordinary = character.isascii() and (character.isalnum() or character.isspace())
        if len(character) == 1 and not is_ordinary:
            escapes[character] = reference

    def escaped(text: str) -> str:
        needed = {"&": "&amp;"} if html.unescape(text) != text else {}
        needed |= {"<": "&lt;"} if _MAY_START_TAG.search(text) else {}
        return text.translate(str.maketrans(needed | escapes))

    written, text = [], ""
    for span in translation:
        if span.is_markup:
            written += [escaped(text), span.text]
        text = "" if span.is_markup else text + span.text
    return "".join(written) + escaped(text)


def text_parts(text: str, written: str) -> Iterator[Part]:
    """Yields the parts of a text with character references. `written` has the same length."""
    position = 0
    for reference in _REFERENCE.finditer(text):
        if html.unescape(reference[0]) == reference[0]:  # Only the page's own DTD defines it.
            start = reference.start()
            yield _prose(text[position:start], written[position:start])
            yield Part.of_markup(Kind.PROTECTED, reference[0])
            position = reference.end()
    yield _prose(text[position:], written[position:])


def _prose(text: str, written: str) -> Part:
    return Part.of_text(_SPACE_RUN.sub(" ", html.unescape(text)), written)


def _parts(source: str, readable: str, token: HtmlToken, inner: Sequence[Slot]) -> Iterator[Part]:
    """Yields a token's parts. A comment is an empty pair, so that it does not cut its sentence."""
    start, end, kind, name = token
    if kind is Kind.TEXT:
        yield from text_parts(readable[start:end], source[start:end])
        return
    own_slots = [shifted(slot, -start) for slot in slots_within(inner, start, end)]
    yield Part.of_markup(kind, source[start:end], name, own_slots)
    if name == COMMENT:
        yield Part.of_markup(Kind.CLOSE, "", name)


def _without_padding(readable: str, run: Sequence[HtmlToken]) -> list[HtmlToken]:
    """Returns the tokens without the white space that only lays out the source.

    Space and comments at either end are left out. Space just inside a tag becomes part of the tag
    if there is space outside it too, and so does the space beside an empty pair, such as an icon.
    """
    content = [
        index
        for index, (start, end, _, name) in enumerate(run)
        if name != COMMENT and readable[start:end].strip(SPACES)
    ]
    tokens = list(run[content[0] : content[-1] + 1]) if content else []
    follows_space = True
    for index, token in enumerate(tokens):
        previous = [one.kind for one in tokens[max(index - 2, 0) : index]]
        follows_content = previous[-1:] == [Kind.CLOSE] and previous[0] is not Kind.OPEN
        if token.kind is Kind.TEXT and follows_space and not follows_content:
            start = _LEADING_PADDING.match(readable, token.start, token.end).end()
            if index and tokens[index - 1].kind is not Kind.TEXT:
                tokens[index - 1] = tokens[index - 1]._replace(end=start)
            tokens[index] = token._replace(start=start)
        if token.kind not in (Kind.OPEN, Kind.CLOSE):
            padding = _TRAILING_PADDING.match(readable, token.start, token.end)[0]
            follows_space = token.kind is Kind.TEXT and bool(padding)
    precedes_space = True
    for index in reversed(range(len(tokens))):
        token = tokens[index]
        if token.kind is Kind.TEXT and precedes_space:
            end = _TRAILING_PADDING.match(readable, token.start, token.end).start()
            if index + 1 < len(tokens) and tokens[index + 1].kind is not Kind.TEXT:
                tokens[index + 1] = tokens[index + 1]._replace(start=end)
            tokens[index] = token._replace(end=end)
        is_empty_pair = [one.kind for one in tokens[index : index + 2]] == [Kind.OPEN, Kind.CLOSE]
        if token.kind is not Kind.CLOSE and not is_empty_pair:
            padding = _LEADING_PADDING.match(readable, token.start, token.end)[0]
            precedes_space = token.kind is Kind.TEXT and bool(padding)
    return tokens
