"""Turns the inline content of a Markdown block into spans that keep their original markup."""

import itertools
from collections.abc import Callable, Iterator, Sequence

from markdown_it import MarkdownIt, rules_inline
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token

from unmt_tf.translation.documents import html_format
from unmt_tf.translation.documents.base import MalformedError, merge_text_spans, sentence_continues
from unmt_tf.translation.markup.spans import Kind, Span, has_letters, text_of

Rule = Callable[[StateInline, bool], bool]
_LINE_END = Span(Kind.BREAK, "\n", is_markup=True)


def _recording_source(rule: Rule) -> Rule:
    """Returns a parser rule that also stores the source it read, in its last token's `meta`.

    The parser itself keeps no positions within a block. For a link, only the part from the end of
    its text onwards is stored, such as `](/page)`.
    """

    def recording_rule(state: StateInline, silent: bool) -> bool:
        start = state.pos
        count = len(state.tokens)
        if not rule(state, silent):
            return False
        if not silent and len(state.tokens) > count:
            written = state.src[start : state.pos]
            if rule is rules_inline.link:
                label_end = state.md.helpers.parseLinkLabel(state, start, True) - start
                label, written = written[1:label_end], written[label_end:]
                # The text of such a link is also its reference, which must outlast translation.
                if written in ("]", "][]"):
                    written = f"][{label}]"
            state.tokens[-1].meta["written"] = written
        return True

    return recording_rule


def new_parser() -> MarkdownIt:
    """Returns a parser for CommonMark with GitHub's tables and strikethrough."""
    parser = MarkdownIt("commonmark").enable(["table", "strikethrough"]).disable("text_join")
    for name, rule in [
        ("backticks", rules_inline.backtick),
        ("link", rules_inline.link),
        ("image", rules_inline.image),
        ("autolink", rules_inline.autolink),
    ]:
        parser.inline.ruler.at(name, _recording_source(rule))
    return parser


def inline_spans(tokens: Sequence[Token]) -> list[Span]:
    """Returns the passage for the inline tokens of one block.

    A line end within a sentence becomes a space, and any other line end becomes a BREAK span.
    """
    lines: list[list[Span]] = [[]]
    for span in _token_spans(tokens):
        if span is _LINE_END:
            lines.append([])
        else:
            lines[-1].append(span)
    spans = list(lines[0])
    for before, after in itertools.pairwise(lines):
        continues = has_letters(before) and sentence_continues(_prose(before), _prose(after))
        spans += [Span(Kind.TEXT, " ") if continues else _LINE_END, *after]
    return merge_text_spans(spans)


def _prose(line: Sequence[Span]) -> str:
    return text_of(span for span in line if span.kind is Kind.TEXT).strip()


def _token_spans(tokens: Sequence[Token]) -> Iterator[Span]:
    """Yields the spans of the tokens, with `_LINE_END` itself for each ordinary line end."""
    html_tokens = list(map(_as_html_token, tokens))
    index = 0
    while index < len(tokens):
        token, html_token, first = tokens[index], html_tokens[index], index
        index += 1
        if token.type == "html_inline":
            if html_token.is_code and html_token.kind == "start":
                index = html_format.end_of_element(html_tokens, first)
            written = "".join(map(_source_of, tokens[first:index]))
            yield from html_format.markup_spans(html_token, written)
        elif token.type == "text" or (token.info == "entity" and token.content.isalpha()):
            yield Span(Kind.TEXT, token.content)
        elif token.type == "softbreak":
            yield _LINE_END
        elif token.type == "hardbreak":
            yield Span(Kind.BREAK, _source_of(token), is_markup=True)
        elif token.markup == "autolink":
            index = first + 3  # It has three tokens: the opening, the address and the closing.
            yield Span(Kind.PROTECTED, _source_of(tokens[index - 1]), is_markup=True)
        else:
            kind = {1: Kind.OPEN, 0: Kind.PROTECTED, -1: Kind.CLOSE}[token.nesting]
            yield Span(kind, _source_of(token), f"markdown {token.tag}", is_markup=True)


def _as_html_token(token: Token) -> html_format.HtmlToken:
    """Returns the HTML token for an inline tag, and an empty text token for anything else."""
    if token.type == "html_inline":
        try:
            return html_format.first_token(token.content)
        except MalformedError:  # It is a tag such as `<script>`, whose end tag is a later token.
            name = token.content[1:].split()[0].strip(">")
            return html_format.HtmlToken(0, "start", name, is_code=True)
    return html_format.HtmlToken(0, "text")


def _source_of(token: Token) -> str:
    """Returns the Markdown source of a token."""
    if token.type == "link_open":
        return "" if token.markup == "autolink" else "["
    line_ends = {"softbreak": "\n", "hardbreak": "  \n"}
    return token.meta.get("written") or line_ends.get(token.type) or token.markup or token.content
