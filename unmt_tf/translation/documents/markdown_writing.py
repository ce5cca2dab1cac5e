"""Writes the translation of a Markdown block so that it has the same markup as the source."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import regex
from markdown_it.token import Token

from unmt_tf.translation.documents.markdown_inline import escapes_of
from unmt_tf.translation.documents.markdown_syntax import parser
from unmt_tf.translation.documents.text_lines import wrapped
from unmt_tf.translation.documents.text_parts import Part
from unmt_tf.translation.markup.spans import Kind, Passage, Span, text_of
from unmt_tf.translation.user_warnings import warn

# Outside markup, these characters may need a backslash to stay text.
_SPECIAL = regex.compile(r"(?m)[\\`*_\[\]<>&~#$^{]|^[-+=:!?/]|(?<=^[0-9]{1,9})[.)]")
_MIN_WIDTH = 40  # A paragraph of short lines says little about the width that its author keeps to.
_LINE_END = regex.compile(r" ?\n[ \t]*")
_TAG_NAME = regex.compile(r"</?[\w-]*")


def written_in(parent: str, content: str) -> str:
    """Returns the content as its block writes it: a table cell must escape each `|`."""
    return content.replace("|", r"\|") if parent in ("th_open", "td_open") else content


@dataclass(frozen=True)
class TextBlock:
    """A paragraph, heading, title or table cell, with what is needed to write its translation."""

    token: Token
    parent: str  # the type of the token that opens the block
    parts: Sequence[Part]
    margins: Sequence[str]  # what stands between its lines: a line end, indentation and any `>`
    source: str
    references: dict[str, object]

    def write(self, translation: Passage) -> str:
        """Returns the translation as Markdown, or the source if no spelling keeps the markup."""
        translation = self._with_short_references(translation)
        if text_of(translation) == "".join(part.written for part in self.parts):
            return self.source
        structure = self._structure(self.token.content)
        for text in self._candidates(translation):
            if self._structure(text) == structure:
                return self._with_margins(written_in(self.parent, text.strip(" ")))
        assert self.token.map
        line = self.token.map[0] + 1
        warn(f"The text at line {line} is not translated, since that would break its markup")
        return self.source

    def _candidates(self, translation: Passage) -> Iterator[str]:
        """Yields the translation as Markdown, best first: wrapped, plain, and more escaped."""
        escapes = escapes_of(self.parts)
        spans = [
            span if span.is_markup else span._replace(text=span.text.translate(escapes))
            for span in translation
        ]
        # A paragraph that was wrapped by hand is wrapped again.
        if any("\n" in part.written for part in self.parts if not part.span.is_markup):
            lines = self.token.content.split("\n")
            joined = [
                span._replace(text=_LINE_END.sub(" ", span.text))
                if span.kind is Kind.TEXT
                else span
                for span in spans
            ]
            yield text_of(wrapped(joined, max(_MIN_WIDTH, *map(len, lines))))
        yield text_of(spans)
        yield "".join(
            span.text if span.is_markup else _SPECIAL.sub(r"\\\g<0>", span.text)
            for span in translation
        )

    def _with_short_references(self, translation: Passage) -> list[Span]:
        """Writes `[Name][Name]` as `[Name]` again, where translation has not changed the name."""
        short_forms = defaultdict(list)
        for span, written, _ in reversed(self.parts):
            if span.name == "a" and span.text != written:
                short_forms[span.text].append(written)
        spans: list[Span] = []
        start = 0  # the index of the last link's first span
        for span in translation:
            if span.name == "a" and span.text == "[":
                start = len(spans) + 1
            elif span.name == "a" and short_forms.get(span.text):
                short_form = short_forms[span.text].pop()
                is_same = span.text.startswith(f"][{text_of(spans[start:])}]")
                span = span._replace(text=short_form) if is_same else span
            spans.append(span)
        return spans

    def _with_margins(self, text: str) -> str:
        """Returns the text with the source's indentation and `>` before each later line."""
        first, *rest = text.split("\n")
        margins = [margin[margin.index("\n") :] for margin in self.margins]
        margins += margins[-1:] * len(rest)
        return first + "".join(margins[i] + line.lstrip(" \t") for i, line in enumerate(rest))

    def _structure(self, content: str) -> Counter[tuple[str, str]]:
        """Counts the markup that the content parses to, without the texts that are translated."""
        environment = {"references": self.references.get("references", {})}
        tokens = parser().inline.parse(content, parser(), environment, [])
        if self.parent != "title_open":  # Text can turn into a block by the way its line starts.
            parser().block.parse(content, parser(), {}, tokens)
        return Counter(
            (token.type, _identity(token))
            for token in tokens
            if token.type not in ("text", "text_special", "softbreak", "inline")
        )


def _identity(token: Token) -> str:
    """Returns what translation must not change about a token."""
    if token.block:
        return ""
    if token.type == "html_inline":
        return _TAG_NAME.match(token.content)[0]
    return str(token.attrs.get("href") or token.attrs.get("src") or token.content.split())
