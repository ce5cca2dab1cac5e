"""The inline content of a Markdown block as pieces, each with the markup that it was written in."""

import itertools
from collections.abc import Callable, Iterator, Sequence

from markdown_it import MarkdownIt, rules_inline
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token

from unmt_tf.translation.documents import html_format
from unmt_tf.translation.documents.base import Malformed, is_one_sentence, merged
from unmt_tf.translation.markup.spans import Kind, Span, has_letters, text_of

Rule = Callable[[StateInline, bool], bool]
_LINE_END = Span(Kind.BREAK, "\n", is_markup=True)


def _noting_its_source(rule: Rule) -> Rule:
    """The parser keeps no positions within a block, so the rule's last token gets what it read."""

    def noted(state: StateInline, silent: bool) -> bool:
        start = state.pos
        count = len(state.tokens)
        if not rule(state, silent):
            return False
        if not silent and len(state.tokens) > count:
            written = state.src[start : state.pos]
            if rule is rules_inline.link:
                label_end = state.md.helpers.parseLinkLabel(state, start, True) - start
                label, written = written[1:label_end], written[label_end:]
                if written in ("]", "][]"):  # Its text was its reference, and is about to change.
                    written = f"][{label}]"
            state.tokens[-1].meta["written"] = written
        return True

    return noted


def new_parser() -> MarkdownIt:
    """CommonMark, with GitHub's tables and strikethrough."""
    parser = MarkdownIt("commonmark").enable(["table", "strikethrough"]).disable("text_join")
    for name, rule in [
        ("backticks", rules_inline.backtick),
        ("link", rules_inline.link),
        ("image", rules_inline.image),
        ("autolink", rules_inline.autolink),
    ]:
        parser.inline.ruler.at(name, _noting_its_source(rule))
    return parser


def inline_pieces(tokens: Sequence[Token]) -> list[Span]:
    """A line end within a sentence becomes a space, and any other a break."""
    lines: list[list[Span]] = [[]]
    for piece in _pieces(tokens):
        if piece is _LINE_END:
            lines.append([])
        else:
            lines[-1].append(piece)
    pieces = list(lines[0])
    for before, after in itertools.pairwise(lines):
        texts = (
            text_of(x for x in line if x.kind is Kind.TEXT).strip() for line in (before, after)
        )
        runs_on = has_letters(before) and is_one_sentence(*texts)
        pieces += [Span(Kind.TEXT, " ") if runs_on else _LINE_END, *after]
    return merged(pieces)


def _pieces(tokens: Sequence[Token]) -> Iterator[Span]:
    html_tokens = list(map(_as_html, tokens))
    index = 0
    while index < len(tokens):
        token, html_token, first = tokens[index], html_tokens[index], index
        index += 1
        if token.type == "html_inline":
            if html_token.is_code and html_token.kind == "start":
                index = html_format.end_of_element(html_tokens, first)
            written = "".join(map(_written, tokens[first:index]))
            yield from html_format.markup_pieces(html_token, written)
        elif token.type == "text" or (token.info == "entity" and token.content.isalpha()):
            yield Span(Kind.TEXT, token.content)
        elif token.type == "softbreak":
            yield _LINE_END
        elif token.type == "hardbreak":
            yield Span(Kind.BREAK, _written(token), is_markup=True)
        elif token.markup == "autolink":
            index = first + 3  # its opening, its address and its closing
            yield Span(Kind.SPAN, _written(tokens[index - 1]), is_markup=True)
        else:
            kind = {1: Kind.OPEN, 0: Kind.SPAN, -1: Kind.CLOSE}[token.nesting]
            yield Span(kind, _written(token), f"markdown {token.tag}", is_markup=True)


def _as_html(token: Token) -> html_format.Token:
    if token.type == "html_inline":
        try:
            return html_format.first_token(token.content)
        except Malformed:  # A `<script>`, whose end tag is another token.
            return html_format.Token(0, "start", token.content[1:].split()[0].strip(">"), True)
    return html_format.Token(0, "text")


def _written(token: Token) -> str:
    if token.type == "link_open":
        return "" if token.markup == "autolink" else "["
    fixed = {"softbreak": "\n", "hardbreak": "  \n"}
    return token.meta.get("written") or fixed.get(token.type) or token.markup or token.content
