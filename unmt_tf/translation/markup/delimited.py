"""Finds the parts of a text that have delimiters of their own, and so need no space around them.

These are layout, tags, links, code, braces, colour codes and emoji. Every pattern that could fail
far from its start has a bounded length, so the search takes linear time.
"""

import html
from collections.abc import Iterator
from typing import NamedTuple

import regex

from unmt_tf.translation.markup.chunks import AFTER_WORD, BEFORE_WORD, OPAQUE
from unmt_tf.translation.markup.invisible import DIRECTIONS, TERMINAL_CODE
from unmt_tf.translation.markup.spans import Kind, Span, is_inline, tag_span


class Found(NamedTuple):
    """The characters `start` to `end` of a text, and the span that they become.

    The span's text is filled in later. With no span, they are a part of a chunk that is not prose.
    """

    start: int
    end: int
    span: Span | None


_BREAK, _PROTECTED = Span(Kind.BREAK, ""), Span(Kind.PROTECTED, "")
_TAGS = BEFORE_WORD + AFTER_WORD  # These stand for a document's own markup.
_IN_URL = (
    rf"[^\s<>`{_TAGS}{DIRECTIONS}—\p{{Quotation_Mark}}\p{{Ps}}\p{{Pe}}\p{{Terminal_Punctuation}}]"
)
_EMOJI = r"[\p{Extended_Pictographic}\p{Regional_Indicator}\p{Emoji_Modifier}]"
_OPAQUE_PATTERNS = [
    # code in backticks or in tags, comments, declarations and template statements
    r"(?<!\S)`[^\s`']{1,200}+'(?![\w`])",
    r"(?<!`|\p{L}(?=`\p{L}{1,2}\b(?!`)))(?<ticks>`{1,9})(?!`)[^\t\n]{1,500}?(?<!`)\g<ticks>(?!`)",
    r"<(?<code>code|kbd|samp|tt|var)\b[^<>\t\n]{0,200}>[^\t\n]{0,500}?</\g<code>>",
    r"<!--[^\t\n]{0,500}?-->|<![^<>\t\n]{1,500}>|<\?[^\t\n]{0,500}?\?>|<%[=# -][^\t\n]{0,500}?%>",
    # the arguments of a call, a shell substitution or a named placeholder
    r"(?<=[A-Za-z0-9_$%])\([ -'*-~]{0,100}+\)",
    # addresses and paths, which may hold letters of a script without spaces, or a literal "\n"
    rf"(?<![A-Za-z])(?i:[a-z][a-z0-9+]{{1,15}}://|www\.)(?:{_IN_URL}|[.,;:!?'])+"
    r"(?<![.,;:!?'*_~-])",
    r"(?<![\w/\\])(?:[A-Za-z]:\\|\\\\|[~.]{0,2}/(?=[^\s/]{1,100}+/))[\w./\\-]{0,300}[!-~](?<=\w)",
    r"\\[a-z]{2,30}+(?=\{)|(?<!\w)__[a-z]{1,30}__(?!\w)",
    r"(?<!\S)[:;]-?[()DP](?!\w)|(?<![\w ] ?\d)\$[?!]",  # smileys and shell variables
]
_PATTERNS = {
    "opaque": "|".join(_OPAQUE_PATTERNS),
    "layout": r"(?<!\p{Zs})\p{Zs}*+(?:[\t\n\r]|(?:\\[nrt])++)\s*+|(?<!\p{Zs})\p{Zs}{3,}+"
    r"|(?<!\p{Zs})(?! )\p{Zs}(?! )\p{Zs}"
    r"|(?=  )(?<=(?<!\S)--?[a-z]\S{0,40})  ",  # A flag's description may follow two spaces.
    "aside": rf"{_EMOJI}(?:{_EMOJI}|[\p{{M}}\u200d\U000e0020-\U000e007f])*+"
    r"|<(?<script>su[bp])>[^\t\n]{0,500}?</\g<script>>"
    r"""|\[[\^!][\w-]{1,30}\]|(?<=[.,;!?”"\]])\[[0-9]{1,3}\]""",  # footnotes
    "tag": r"""</?(?<tag_name>[A-Za-z0-9][\w:.-]{0,40}+)"""
    rf"""(?:[ =](?:"[^"<\n{_TAGS}]{{0,2000}}+"|[^<>\t\n{_TAGS}]){{0,300}}+)?/?>""",
    "link": r"!?\[(?=[^\[\]]{0,300}+\]\()"
    rf"|\]\((?:[^()\t\n{_TAGS}]|\([^()\n{_TAGS}]{{0,100}}+\)){{0,1000}}+\)",
    "colour": rf"(?:(?:\x1b|\\(?:e|0?33|x1[bB]|u001[bB])){TERMINAL_CODE})++",
    "entity": r"&(?:#[0-9]{1,7}|#[xX][0-9a-fA-F]{1,6}|[A-Za-z][A-Za-z0-9]{1,31});",
    "brace": r"[{}]",
}
_FIND = regex.compile("|".join(f"(?<{name}>{pattern})" for name, pattern in _PATTERNS.items()))
_END_TAG = regex.compile(r"</([\w:.-]{1,41})>")
_RESETS_COLOUR = regex.compile(r"\[(?:0{0,2}|[34]9|2[2-9])m(?:.{1,6}\[K)?$|\]8;;\W++$").search
_SEPARATES_WORDS = regex.compile(r"[\s\"]|(?![’·])[^\x00-\x7f](?<=\p{P})").fullmatch
_BRACE = regex.compile(r"[{}]")
_MAX_BRACED = 1000  # A longer text between braces is not a placeholder.
_ICU_CHOICE = regex.compile(r"\{\s*+[\w.]{1,100}+\s*+,\s*+(?:plural|select|selectordinal)\s*+,")
# What can open a list item, a heading or a quoted line, such as "-", "##", "[x]" or "3.".
_BULLET = (
    r"[-*+•·◦▪‣–—>]|>{2,9}|#{1,6}|\[[ xX]\]|\[\^?\w{1,9}\]:|[0-9]{1,3}(?:\.[0-9]{1,3}){0,5}[.)]"
    r"|[0-9]{1,2}(?:\.[0-9]{1,2}){1,5}(?=\s+\p{Lu})|\(?(?:[0-9]{1,3}|[A-Za-z]|[ivx]{2,4})\)"
    r"|[a-z]\.(?=\s+\p{Lu}\p{Ll})|[IVX]{1,5}\.(?! \p{Lu}\.)"
)
_INDENTATION = regex.compile(
    rf"[\s{_TAGS}{DIRECTIONS}]*+(?:(?:{_BULLET})[{_TAGS}]*+(?:\s[\s{_TAGS}]*+|$))*+"
    r"(?:-(?=[¿¡]?\p{Lu}\p{Ll}))?"
)
_EMPHASIS = regex.compile(r"\*++|_++|~~++")
_MAY_PRECEDE_EMPHASIS = regex.compile(rf"[\s\p{{Ps}}\p{{Pd}}\p{{Quotation_Mark}}*_~¿¡{_TAGS}]?")
_MAY_BEGIN_EMPHASIS = regex.compile(r"[^\s.,;:!?/\\)\]]")
_MAY_FOLLOW_EMPHASIS = regex.compile(rf"(?![/\\])[\s\p{{P}}~{_TAGS}]?")


def find_delimited(text: str) -> Iterator[Found]:
    """Yields the delimited parts of the text, in order and without overlaps."""
    closed_tags = {name.lower() for name in _END_TAG.findall(text)}
    braces = _Braces(text)
    position, at_line_start = 0, True
    while True:
        if at_line_start and (end := _INDENTATION.match(text, position).end()) > position:
            yield Found(position, end, _BREAK)
            position = end
        if not (match := _FIND.search(text, position)):
            return
        group = next(name for name in _PATTERNS if match[name])
        if group == "brace":
            found = braces.at(match.start())
        else:
            found = Found(match.start(), match.end(), _span_for(match, group, closed_tags))
        yield found
        position, at_line_start = found.end, group != "brace" and _is_break(found.span)


def _is_break(span: Span | None) -> bool:
    return span is not None and span.kind is Kind.BREAK


def _span_for(match: regex.Match[str], group: str, closed_tags: set[str]) -> Span | None:
    """Returns the span for a match of `_FIND`, or None if the match is a part of its chunk."""
    text = match[0]
    if group == "layout":
        return _BREAK
    if group == "aside" or (group == "entity" and _SEPARATES_WORDS(html.unescape(text))):
        return _PROTECTED
    if group == "link":
        return Span(Kind.CLOSE if text[0] == "]" else Kind.OPEN, "", "link")
    if group == "colour":
        return Span(Kind.CLOSE if _RESETS_COLOUR(text) else Kind.OPEN, "", "colour")
    if group == "tag":  # An unknown tag that is never closed is a placeholder, as in `<file>.txt`.
        name = match["tag_name"].lower()
        span = tag_span(text, name)
        return span if _is_break(span) or is_inline(name) or name in closed_tags else None
    return None


class _Braces:
    """Reads a text's braces, which enclose a placeholder or a choice of ICU MessageFormat.

    In a choice such as `{count, plural, one {# son} other {# sons}}`, the inner braces enclose
    texts to translate. The syntax between those becomes breaks.
    """

    def __init__(self, text: str) -> None:
        self._text = text
        self._closing: dict[int, int] = {}  # the offset of each closing brace, by its opening one
        self._syntax_ends: dict[int, int] = {}  # by the offset at which that syntax starts
        opened = []
        for brace in _BRACE.finditer(text):
            if brace[0] == "{":
                opened.append(brace.start())
            elif opened:
                self._closing[opened.pop()] = brace.start()

    def at(self, start: int) -> Found:
        """Returns what begins with the brace at this offset."""
        end = self._closing.get(start, start) + 1
        if start in self._closing and _ICU_CHOICE.match(self._text, start):
            position = start
            while (message := self._text.find("{", position + 1, end)) >= 0:
                self._syntax_ends[position] = message + 1
                position = self._closing[message]
            self._syntax_ends[position] = end
        if start in self._syntax_ends:
            return Found(start, self._syntax_ends[start], _BREAK)
        is_placeholder = end - start <= _MAX_BRACED and "\n" not in self._text[start:end]
        return Found(start, end if is_placeholder else start + 1, None)


def find_emphasis(text: str) -> Iterator[Found]:
    """Yields both halves of each pair such as `**...**`. A half with no partner is not emphasis."""
    opened: dict[str, regex.Match[str]] = {}
    for mark in _EMPHASIS.finditer(text):
        character, (start, end) = mark[0][0], mark.span()
        before, after = text[start - 1 : start], text[end : end + 1]
        if character in opened and before.strip() and _MAY_FOLLOW_EMPHASIS.fullmatch(after):
            opening = opened.pop(character)
            yield Found(opening.start(), opening.end(), Span(Kind.OPEN, "", character))
            yield Found(start, end, Span(Kind.CLOSE, "", character))
        elif _MAY_PRECEDE_EMPHASIS.fullmatch(before) and _MAY_BEGIN_EMPHASIS.match(after):
            opened[character] = mark


def mask_for(span: Span | None) -> str:
    """Returns the character that hides a span from later searches, and shows how it joins words."""
    if span is None:
        return OPAQUE
    return {Kind.BREAK: "\n", Kind.OPEN: BEFORE_WORD}.get(span.kind, AFTER_WORD)
