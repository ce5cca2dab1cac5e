"""HTML, by Python's own parser. The text between two block tags is one passage."""

import functools
import html
import html.parser
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import regex

from unmt_tf.translation.documents.base import Malformed, Slot, line_starts, merged
from unmt_tf.translation.markup import spans
from unmt_tf.translation.markup.spans import Kind, Passage, Span, has_letters

_REFERENCE = regex.compile(r"&#?\w{1,32};")
_CHARSET = regex.compile(r"""(?i)\b(?:charset|encoding)\s*=\s*["']?\K(?!utf-8\b)[\w.:-]+""")
_SPACES = regex.compile(r"[ \t\n\f]+")


class Token(NamedTuple):
    start: int
    kind: str  # "start", "end", "void", "text" or "comment"
    name: str = ""  # of a tag; for text, its content
    is_code: bool = False  # whether the element is left as it is


class _Tokenizer(html.parser.HTMLParser):
    def __init__(self, source: str) -> None:
        super().__init__()
        self.tokens: list[Token] = []
        self._line_starts = line_starts(source)
        try:
            self.feed(source + "\n")  # Without it, text near the end waits for more.
        except AssertionError as error:
            raise Malformed(self.getpos()[0], "has a malformed `<![` section") from error
        if self.rawdata:
            opened = f"<{self.cdata_elem}>" if self.cdata_elem else "tag, quotation or comment"
            raise Malformed(self.getpos()[0], f"opens a {opened} that is never closed")

    def _add(self, kind: str, name: str = "", is_code: bool = False) -> None:
        line, column = self.getpos()
        self.tokens.append(Token(self._line_starts[line - 1] + column, kind, name, is_code))

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        values = {name: (value or "").lower() for name, value in attrs}
        is_kept = (
            values.get("translate") == "no" or "notranslate" in values.get("class", "").split()
        )
        is_code = is_kept or tag in spans.INLINE_CODE or tag in spans.BLOCK_CODE
        self._add("void" if tag in spans.VOID else "start", tag, is_code)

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


def markup_pieces(token: Token, written: str) -> list[Span]:
    """A comment is an empty pair, so that the sentence around it stays whole."""
    if token.kind == "comment":
        return [Span(Kind.OPEN, written, "!--", True), Span(Kind.CLOSE, "", "!--", True)]
    if token.is_code:
        return [Span(Kind.SPAN if spans.is_inline(token.name) else Kind.BREAK, written, "", True)]
    return [spans.tag_piece(written, token.name, is_markup=True)]


def first_token(source: str) -> Token:
    return _Tokenizer(source).tokens[0]


def end_of_element(tokens: Sequence[Token], first: int) -> int:
    """The index after its end tag. Where that is left out, its parent's end tag ends it."""
    opened = Counter([tokens[first].name])
    for index in range(first + 1, len(tokens)):
        _, kind, name, _ = tokens[index]
        if kind == "start":
            opened[name] += 1
        elif kind == "end":
            if not opened[name]:
                return index
            opened[name] -= 1
            if not opened[tokens[first].name]:
                return index + 1
    return len(tokens)


def slots(source: str, to: str) -> Iterator[Slot]:
    tokens = _Tokenizer(source).tokens
    starts = [*(token.start for token in tokens), len(source)]
    pieces: list[Span] = []
    passage_start = index = 0
    while index < len(tokens):
        token = tokens[index]
        index = (
            end_of_element(tokens, index) if token.is_code and token.kind == "start" else index + 1
        )
        written = source[token.start : starts[index]]
        if token.kind == "text":
            pieces.append(Span(Kind.TEXT, _SPACES.sub(" ", html.unescape(written))))
            continue
        found = markup_pieces(token, written)
        if found[0].kind is not Kind.BREAK:
            pieces += found
            continue
        yield from _passage_slot(source, passage_start, token.start, pieces)
        pieces, passage_start = [], starts[index]
        if token.name in ("meta", "?") and _CHARSET.search(written):  # The output is UTF-8.
            declaration = _CHARSET.sub("utf-8", written)
            yield Slot(token.start, starts[index], [], functools.partial(str, declaration))
    yield from _passage_slot(source, passage_start, len(source), pieces)


def _passage_slot(source: str, start: int, end: int, pieces: list[Span]) -> Iterator[Slot]:
    """Without the space around it, which is the source's layout."""
    if not has_letters(pieces):
        return
    written, pieces = source[start:end], merged(pieces)
    if pieces[0].kind is Kind.TEXT:
        start = end - len(written.lstrip(" \t\n\f"))
        pieces[0] = Span(Kind.TEXT, pieces[0].text.lstrip(" "))
    if pieces[-1].kind is Kind.TEXT:
        end -= len(written) - len(written.rstrip(" \t\n\f"))
        pieces[-1] = Span(Kind.TEXT, pieces[-1].text.rstrip(" "))
    # A character that the source wrote as a reference is written so again.
    escapes = {ord("&"): "&amp;", ord("<"): "&lt;", ord(">"): "&gt;"}
    for reference in _REFERENCE.findall(written):
        character = html.unescape(reference)
        if len(character) == 1 and not (character.isascii() and character.isalnum()):
            escapes[ord(character)] = reference
    escapes.pop(ord(" "), None)
    yield Slot(start, end, [pieces], functools.partial(_write, escapes))


def _write(escapes: Mapping[int, str], translation: Passage) -> str:
    return "".join(
        piece.text if piece.is_markup else piece.text.translate(escapes) for piece in translation
    )
