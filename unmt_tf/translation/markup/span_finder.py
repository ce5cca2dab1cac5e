"""Finds what is not prose in a text: layout, addresses, code, placeholders, symbols and pairs.

Every pattern that could fail far from its start has a bounded length, so the search takes linear
time.
"""

from collections.abc import Iterator

import regex

from data_prep.common.normalization import visible
from data_prep.tokenization.tokens import ALPHANUMERIC
from unmt_tf.translation.markup.glossary import Glossary
from unmt_tf.translation.markup.spans import Kind, Passage, Span, tag_span

SYMBOL = r"[\p{S}\p{Pc}#%&*/@\\§¶†‡•‰′″]"
_WORD = rf"(?:{ALPHANUMERIC}|_)"
_START = rf"(?<!{_WORD})"
_NAME = rf"(?:{_WORD}|[.+~-])"  # a character of a file's name
_NO_FINAL_MARK = r"(?<![.,;:!?'’*~-])"
_URL_CHARACTER = r"[^\s<>`\p{Quotation_Mark}\p{Ps}\p{Pe}\p{Terminal_Punctuation}]|[.,;:!?']"

# Text that is protected from translation.
_PROTECTED_PATTERNS = [
    # code in backticks or in tags, comments, declarations, and addresses in angle brackets
    r"(?<!`)(?<ticks>`{1,9})(?!`)[^\t\n]{1,500}?(?<!`)\g<ticks>(?!`)",
    r"<(?<code>code|kbd|samp|sub|sup|tt|var)\b[^<>\t\n]{0,200}>[^\t\n]{0,500}?</\g<code>>",
    r"<!--[^\t\n]{0,500}?-->|<[!?][^<>\t\n]{1,500}>|<[^\s<>]{1,64}[@:][^\s<>]{1,500}>",
    # URLs, e-mail addresses and handles
    rf"{_START}(?i:[a-z][a-z0-9+]{{1,15}}://|www\.|mailto:)"
    rf"(?:{_URL_CHARACTER}|\([^\s()]{{0,100}}\)|\[[^\s\[\]]{{0,100}}\])+{_NO_FINAL_MARK}",
    rf"(?:{_START}{_WORD}(?:{_WORD}|[.+%'-]){{0,63}}+@|{_START}[@#]){_WORD}++(?:[.-]{_WORD}++)*+",
    # printf, shell and template placeholders, and entities
    r"%(?:[0-9]{1,3}\$|\(\w{1,64}\))?[-+#0']{0,4}[0-9*]{0,4}(?:\.[0-9*]{1,4})?"
    r"(?:(?:hh|ll|[hlLqjzt])?[A-Za-z@]|<PRI\w{1,12}>)|%[0-9]{1,2}",
    r"\{\{[^{}\t\n]{0,200}\}\}|\{%[^{}\t\n]{0,200}%\}|[$%#]?\{(?:[^\s{}]|\{\w{0,64}\}){0,100}\}",
    r"\$[A-Za-z_]\w*+|&(?:#[0-9]{1,7}|#[xX][0-9a-fA-F]{1,6}|[A-Za-z][A-Za-z0-9]{1,31});",
    # paths, and names with an underscore, an extension, two slashes, `::`, `=` or an inner capital
    rf"(?<!{_NAME}|[/\\])(?:~|\.\.?|[A-Za-z]:|\*)?(?:/{{1,2}}|\\(?![nrt])|(?<=:)\\)"
    rf"\.?{_WORD}(?:{_NAME}|[/\\*])*{_NO_FINAL_MARK}",
    rf"(?<!{_NAME})\*?\.[a-z]{_WORD}*+(?:[./-]{_WORD}++)*+|{_START}__[a-z]{{1,30}}__",
    rf"(?<!{_WORD}[./-]?)(?=(?:{_WORD}|[./-]){{0,100}}?"
    rf"(?:{ALPHANUMERIC}(?:_{{1,9}}|::|=){ALPHANUMERIC}"
    rf"|\p{{L}}\.[0-9]|{_WORD}\.(?:[a-z]|[A-Z]{{2}})|\p{{Ll}}\p{{Lu}}|\p{{L}}/{_NAME}{{1,100}}/))"
    rf"{_WORD}++(?:(?:[./=-]|::|/\.){_WORD}++)*+/?(?:\([^\s()]{{0,100}}\))?",
    rf"{_START}{_WORD}{{1,100}}+\([^\s()]{{0,100}}\)",  # function calls
    rf"(?<!{_WORD}|-)(?:--[a-z][\w-]*+(?:=[\w./-]*\w)?|-[A-Za-z][a-z0-9]{{0,9}}+(?!\w))",  # flags
    r"\[[\^!][\w-]{1,30}\]|(?<!\S)[:;]-?[()DP](?!\w)",  # footnotes and smileys
    rf"{_START}(?:\p{{Sc}}[0-9]++(?:[.,][0-9]++)*+"  # amounts
    r"|(?<![0-9][.,])[0-9][0-9.,]{0,30}+(?<![.,]) ?[%‰°\p{Sc}])(?![\w({])",
]
_ANY_PROTECTED = "|".join(_PROTECTED_PATTERNS)
# Everything that the search finds. `_span_for` turns a match into a span by its group's name.
_PATTERNS = {
    "layout": r"(?<! ) *+(?:[\t\n\r]|(?:\\[nrt])++)[ \t\n\r]*+|(?<! ) {3,}+"
    r"|(?=  )(?<=(?<!\S)--?[a-z]\S{0,40})  ",  # A flag's description may follow two spaces.
    "protected": rf"(?:{_ANY_PROTECTED})++",
    "tag": r"""</?(?<tag_name>[A-Za-z][\w:.-]{0,40}+)"""
    r"""(?:[ =](?:"[^"<]{0,2000}+"|[^<>\t\n]){0,300}+)?/?>""",
    "link": r"!?\[(?=[^\[\]]{0,300}+\]\()|\]\((?:[^()\t\n]|\([^()]{0,100}+\)){0,1000}+\)",
    "apostrophe": r"(?<=\p{L})['’‘`´](?=\p{L})",
    "emphasis": r"\*++|_++|~~++",
    "quote": r"(?<!\S)[«‹]\s|\s[»›](?!\w)|\p{Quotation_Mark}",
    "bracket": r"[\p{Ps}\p{Pe}]",
    "symbol": rf"{SYMBOL}(?:(?![*_`]|<[\w/]|[%$&@#\\][\w({{]){SYMBOL}|[\p{{M}}\p{{Cf}}])*+",
}
_FIND = regex.compile("|".join(f"(?<{name}>{pattern})" for name, pattern in _PATTERNS.items()))
# Most sentences hold nothing to find, and the full search is slow.
_IS_PROSE = regex.compile(r"(?:(?:\p{Lu}*+\p{Ll}*+|[0-9]++)[.,;:!?]?(?: (?! )|$))*+").fullmatch
# What can open a list item, a heading or a quoted line, such as "-", "##", "[x]" or "3.".
_BULLET = (
    r"[-*+•·◦▪‣–—>]|>{2,9}|#{1,6}|\[[ xX]\]|\[\^?\w{1,9}\]:|[0-9]{1,3}(?:\.[0-9]{1,3}){0,5}[.)]"
    r"|[0-9]{1,2}(?:\.[0-9]{1,2}){1,5}(?=\s+\p{Lu})|\(?(?:[0-9]{1,3}|[A-Za-z]|[ivx]{2,4})\)"
    r"|[a-z]\.(?=\s+\p{Lu}\p{Ll})|[IVX]{1,5}\."
)
_INDENTATION = regex.compile(rf"\s*+(?:(?:{_BULLET})(?:\s++|$))*+(?:-(?=\p{{Lu}}\p{{Ll}}))?")
_SINGLE_QUOTES = frozenset("'‘’‚‛")
_OPENS_BRACKET = regex.compile(r"\p{Ps}").fullmatch
_IS_SPACED_LETTER = regex.compile(ALPHANUMERIC).fullmatch


def find_spans(passage: Passage, glossary: Glossary, hides_quotes: bool) -> list[Span]:
    """Returns the passage with each TEXT span cut into prose, terms, layout and protected spans.

    If `hides_quotes`, quotation marks and brackets become OPEN and CLOSE spans, which the model
    does not see. Otherwise they stay in the prose, for the tokenizer to handle.
    """
    found: list[Span] = []
    at_line_start = True
    for span in passage:
        parts = [span]
        if span.kind is Kind.TEXT:
            parts = list(_scan(visible(span.text), at_line_start, glossary, hides_quotes))
        for part in parts:
            if part.kind is Kind.BREAK:
                at_line_start = True
            elif part.kind not in (Kind.OPEN, Kind.CLOSE) and part.text.strip():
                at_line_start = False
        found += parts
    return found


def _scan(text: str, at_line_start: bool, glossary: Glossary, hides_quotes: bool) -> Iterator[Span]:
    """Yields the spans of a text.

    If a glossary term overlaps another match, the one that begins first wins, and then the longer.
    """
    terms = glossary.find(text)
    term = next(terms, None)
    match = None if _IS_PROSE(text) else _FIND.search(text)
    position = 0
    while True:
        if at_line_start and (indentation := _INDENTATION.match(text, position)[0]):
            yield Span(Kind.BREAK, indentation)
            position += len(indentation)
        while term and term.start < position:
            term = next(terms, None)
        if match and match.start() < position:
            match = _FIND.search(text, position)
        match_wins = match and term and (match.start(), -match.end()) < (term.start, -term.end)
        if term and not match_wins:
            start, end = term.start, term.end
            span = Span(Kind.TERM, term.translation, text[start:end])
        elif match:
            start, end = match.span()
            span = _span_for(match, hides_quotes)
        else:
            break
        if start > position:
            yield Span(Kind.TEXT, text[position:start])
        yield span
        position, at_line_start = end, span.kind is Kind.BREAK
    if position < len(text):
        yield Span(Kind.TEXT, text[position:])


def _span_for(match: regex.Match[str], hides_quotes: bool) -> Span:
    """Returns the span for a match of `_FIND`."""
    text, group = match[0], next(name for name in _PATTERNS if match[name])
    if group == "layout":
        return Span(Kind.BREAK, text)
    if group in ("protected", "symbol"):
        return Span(Kind.PROTECTED, text)
    if group == "tag":
        return tag_span(text, match["tag_name"].lower(), is_markup=False)
    if group == "link":
        return Span(Kind.CLOSE if text[0] == "]" else Kind.OPEN, text, "link")
    if group == "emphasis":
        return Span(_opens_or_closes(match) or Kind.PROTECTED, text, text)
    if group == "apostrophe" or not hides_quotes:
        return Span(Kind.TEXT, text)
    if group == "bracket":
        return Span(Kind.OPEN if _OPENS_BRACKET(text) else Kind.CLOSE, text, "bracket")
    if text in _SINGLE_QUOTES:  # With no partner, it is an apostrophe.
        return Span(_opens_or_closes(match) or Kind.TEXT, text, "single quote", unpaired=Kind.TEXT)
    return Span(_opens_or_closes(match) or Kind.OPEN_OR_CLOSE, text, "quote")


def _opens_or_closes(match: regex.Match[str]) -> Kind | None:
    """Returns whether a mark opens a pair, closes one or may do either. None means neither.

    A mark opens before a word and closes after one, whatever its shape.
    """
    before = match.string[max(0, match.start() - 1) : match.start()]
    after = match.string[match.end() : match.end() + 1]
    opens = not after.isspace() and not _IS_SPACED_LETTER(before)
    closes = not before.isspace() and not _IS_SPACED_LETTER(after)
    if opens and closes:
        return Kind.OPEN_OR_CLOSE
    if opens or closes:
        return Kind.OPEN if opens else Kind.CLOSE
    return None
