"""HTML, read with Python's own parser. The text between two block tags is one passage."""

import functools
import html
import html.parser
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import regex

from unmt_tf.translation.documents.base import MalformedError, Slot, line_starts, merge_text_spans
from unmt_tf.translation.markup.spans import (
    BLOCK_CODE,
    INLINE_CODE,
    VOID,
    Kind,
    Passage,
    Span,
    has_letters,
    is_inline,
    tag_span,
)

_CHARACTER_REFERENCE = regex.compile(r"&#?\w{1,32};")
_OTHER_CHARSET = regex.compile(r"""(?i)\b(?:charset|encoding)\s*=\s*["']?\K(?!utf-8\b)[\w.:-]+""")
_SPACES = regex.compile(r"[ \t\n\f]+")


class HtmlToken(NamedTuple):
    """A tag, a comment or a run of text. It ends where the next token starts."""

    start: int  # its offset in the source
    kind: str  # "start", "end", "void", "text" or "comment"
    name: str = ""  # the name of a tag, or the content of a run of text
    is_code: bool = False  # whether the element must stay untranslated


class _Tokenizer(html.parser.HTMLParser):
    """Cuts the source into `tokens`, or raises a `MalformedError`."""

    def __init__(self, source: str) -> None:
        super().__init__()
        self.tokens: list[HtmlToken] = []
        self._line_starts = line_starts(source)
        try:
            self.feed(source + "\n")  # Without a line end, the parser holds back the last text.
        except AssertionError as error:
            raise MalformedError(self.getpos()[0], "has a malformed `<![` section") from error
        if self.rawdata:
            opened = f"<{self.cdata_elem}>" if self.cdata_elem else "tag, quotation or comment"
            raise MalformedError(self.getpos()[0], f"opens a {opened} that is never closed")

    def _add(self, kind: str, name: str = "", is_code: bool = False) -> None:
        line, column = self.getpos()
        self.tokens.append(HtmlToken(self._line_starts[line - 1] + column, kind, name, is_code))

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        values = {name: (value or "").lower() for name, value in attrs}
        is_opted_out = (
            values.get("translate") == "no" or "notranslate" in values.get("class", "").split()
        )
        is_code = is_opted_out or tag in INLINE_CODE or tag in BLOCK_CODE
        self._add("void" if tag in VOID else "start", tag, is_code)

    def handle_startendtag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self._add("void", tag)

    def handle_endtag(self, tag: str) -> None:
        self._add("end", tag)

    def handle_data(self, data: str) -> None:
        self._add("text", data)

    def handle_comment(self, data: str) -> None:
        self._add("comment")

    def handle_decl(self, decl: str) -> None:
        self._add("void", "!")

    def handle_pi(self, data: str) -> None:
        self._add("void", "?")

    def unknown_decl(self, data: str) -> None:
        self._add("void", "!")


def markup_spans(token: HtmlToken, markup: str) -> list[Span]:
    """Returns the spans for a token that is not text.

    `markup` is the token's source, or the whole element's if that must stay untranslated. A comment
    becomes a pair of tags with nothing between them, so that it does not divide its sentence.
    """
    if token.kind == "comment":
        return [Span(Kind.OPEN, markup, "!--", True), Span(Kind.CLOSE, "", "!--", True)]
    if token.is_code:
        return [Span(Kind.PROTECTED if is_inline(token.name) else Kind.BREAK, markup, "", True)]
    return [tag_span(markup, token.name, is_markup=True)]


def first_token(source: str) -> HtmlToken:
    """Returns the first token of some HTML, or raises a `MalformedError`."""
    return _Tokenizer(source).tokens[0]


def end_of_element(tokens: Sequence[HtmlToken], first: int) -> int:
    """Returns the index after the last token of the element that starts at `tokens[first]`.

    If the element has no end tag, it ends before its parent's end tag.
    """
    open_tags = Counter([tokens[first].name])
    for index in range(first + 1, len(tokens)):
        _, kind, name, _ = tokens[index]
        if kind == "start":
            open_tags[name] += 1
        elif kind == "end":
            if not open_tags[name]:
                return index
            open_tags[name] -= 1
            if not open_tags[tokens[first].name]:
                return index + 1
    return len(tokens)


def find_slots(source: str, to: str) -> Iterator[Slot]:
    """Yields a slot for each passage, and for each declared charset. `to` is not needed."""
    tokens = _Tokenizer(source).tokens
    starts = [*(token.start for token in tokens), len(source)]
    spans: list[Span] = []
    passage_start = index = 0
    while index < len(tokens):
        token = tokens[index]
        is_skipped_whole = token.is_code and token.kind == "start"
        index = end_of_element(tokens, index) if is_skipped_whole else index + 1
        written = source[token.start : starts[index]]
        if token.kind == "text":
            spans.append(Span(Kind.TEXT, _SPACES.sub(" ", html.unescape(written))))
            continue
        markup = markup_spans(token, written)
        if markup[0].kind is not Kind.BREAK:
            spans += markup
            continue
        yield from _passage_slot(source, passage_start, token.start, spans)
        spans, passage_start = [], starts[index]
        if token.name in ("meta", "?") and _OTHER_CHARSET.search(written):  # The output is UTF-8.
            yield Slot.with_text(token.start, starts[index], _OTHER_CHARSET.sub("utf-8", written))
    yield from _passage_slot(source, passage_start, len(source), spans)


def _passage_slot(source: str, start: int, end: int, spans: list[Span]) -> Iterator[Slot]:
    """Yields the slot for `source[start:end]`, if that has any words.

    The white space around the passage is the source's layout, so it stays outside the slot.
    """
    if not has_letters(spans):
        return
    written, spans = source[start:end], merge_text_spans(spans)
    if spans[0].kind is Kind.TEXT:
        start = end - len(written.lstrip(" \t\n\f"))
        spans[0] = Span(Kind.TEXT, spans[0].text.lstrip(" "))
    if spans[-1].kind is Kind.TEXT:
        end -= len(written) - len(written.rstrip(" \t\n\f"))
        spans[-1] = Span(Kind.TEXT, spans[-1].text.rstrip(" "))
    # If the source wrote a character as a reference, such as &ouml;, so does the translation.
    escapes = {ord("&"): "&amp;", ord("<"): "&lt;", ord(">"): "&gt;"}
    for reference in _CHARACTER_REFERENCE.findall(written):
        character = html.unescape(reference)
        if len(character) == 1 and not (character.isascii() and character.isalnum()):
            escapes[ord(character)] = reference
    escapes.pop(ord(" "), None)
    yield Slot(start, end, [spans], functools.partial(_write, escapes))


def _write(escapes: Mapping[int, str], translation: Passage) -> str:
    """Returns the translation as HTML. `escapes` maps code points to character references."""
    return "".join(
        span.text if span.is_markup else span.text.translate(escapes) for span in translation
    )
