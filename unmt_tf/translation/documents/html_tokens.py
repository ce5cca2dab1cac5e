"""Parses HTML as a browser does, and says how translation treats each range of the source.

The parser's tree has the positions of tags, but not those of text. So the source is first cut into
tokens, and the tree is built from a copy in which each text is replaced by its token's number.
"""

import bisect
import itertools
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

import regex
import turbohtml
from turbohtml import Element, TokenType

from unmt_tf.translation.documents.base import LanguagePair, line_starts
from unmt_tf.translation.documents.html_templates import STATEMENT, VALUE
from unmt_tf.translation.languages import label_for_code, language_tag
from unmt_tf.translation.markup.spans import BLOCK_CODE, INLINE_CODE, VOID, Kind, is_inline

SPACES = " \t\n\f"
COMMENT = "!--"  # the name of a comment's token
# The content of these elements is not HTML, so it stays even under `translate="yes"`.
_RAW_TEXT = frozenset("iframe noembed noframes plaintext script style xmp".split())
_CODE = INLINE_CODE | BLOCK_CODE | _RAW_TEXT | {"listing"}
_KEEPS_SPACES = regex.compile(r"(?i)white-space\s*:\s*(?:pre|break-spaces)").search
# In XHTML these elements may close themselves, whereas in HTML they would take the whole page.
_EMPTY_XHTML_ELEMENT = regex.compile(r"<(?:iframe|script|style|textarea|title)\b[^<>]*+(?<=/)>")
# The tokenizer takes the content of `noscript` for text, whereas a reader who sees it gets HTML.
_NOSCRIPT = regex.compile(r"(?i)(?<=</?)noscript")
# These controls stand between labels. Any other `input` can be a blank in a sentence.
_SEPARATING_INPUTS = frozenset("button checkbox hidden image radio reset submit".split())
# Added to the source, this ends any open tag or comment. Otherwise it is a comment of its own.
_END = "<!--\"'-->"
_TOKEN_NUMBER = regex.compile("\ufdd0([0-9]+);")
_NOT_PROSE = rf"(?<value>{VALUE}+)|{STATEMENT}+|</>"
_NOT_PROSE_IN_FLOW = regex.compile(_NOT_PROSE)
_NOT_PROSE_IN_PRE = regex.compile(rf"{_NOT_PROSE}|[{SPACES}]{{2,}}|[\t\n]")
_IS_DIRECTIVE = regex.compile(r"<!--(?:[#\[]|<!|\s*/?ko\b)").match  # Such a comment is a statement.


class HtmlToken(NamedTuple):
    """A range of the source. `name` is the name of its element, if it is a tag."""

    start: int
    end: int
    kind: Kind
    name: str = ""


class StartTag(NamedTuple):
    """An element's start tag.

    Attributes:
        element: The element in the parser's tree.
        end_of_name: The offset after the tag's name.
        attributes: The offsets of each attribute, from the start of its name to its end.
        is_translated: Whether the element is in the standard's "translate-enabled" mode, and is
            not marked as being in a third language.
    """

    element: Element
    end_of_name: int
    attributes: dict[str, range]
    is_translated: bool


class _Mode(NamedTuple):
    """What an element passes on to its content."""

    is_enabled: bool = True
    is_foreign: bool = False
    is_code: bool = False
    keeps_spaces: bool = False

    @property
    def translates_text(self) -> bool:
        return self.is_enabled and not self.is_foreign and not self.is_code


class ParsedHtml:
    """A page or a fragment, whose template code has been masked.

    Attributes:
        tokens: Ranges that cover the source, in order. Only those of kind TEXT are translated. An
            inline element whose content stays, such as `code`, is one PROTECTED token.
        start_tags: The start tag of each element, in the source's order.
        unclosed: The offset of the first thing that is never closed and so hides text, or None.
    """

    def __init__(self, html: str, languages: LanguagePair) -> None:
        if "http://www.w3.org/1999/xhtml" in html:
            html = _EMPTY_XHTML_ELEMENT.sub(lambda tag: STATEMENT * len(tag[0]), html)
        self._html = html
        self._own_languages = [languages.source] if language_tag(languages.source) else []
        self.start_tags: list[StartTag] = []
        self.unclosed: int | None = None
        self._types: list[TokenType] = []
        self._starts: list[int] = []
        self._missing_end_tags: Counter[str | None] = Counter()  # by the name of the element
        self._tokenize()
        # All of these are keyed by a token's number.
        self._translated_texts: dict[int, _Mode] = {}
        self._inline_tags: dict[int, tuple[Kind, str]] = {}
        self._end_of_kept: dict[int, int] = {}
        self._read_tree()
        self.start_tags.sort(key=lambda tag: tag.end_of_name)
        self.tokens = list(self._final_tokens())

    def _tokenize(self) -> None:
        """Records each token's type and start. One more start marks where the tokens end."""
        lines = line_starts(self._html)
        html = _NOSCRIPT.sub(lambda name: "x" * len(name[0]), self._html) + _END
        for token in turbohtml.tokenize(html, capture_attributes=False):
            self._types.append(token.type)
            self._starts.append(lines[token.line - 1] + token.col)
            self._missing_end_tags[token.tag] += 1 if token.type is TokenType.START_TAG else -1
        self._types.pop()
        if self._starts[-1] < len(self._html):
            self.unclosed = self._starts[-1]

    def _numbered_copy(self) -> list[str]:
        """Returns the source of each token, with its number in place of any words."""
        copy = []
        for number, (start, end) in enumerate(itertools.pairwise(self._starts)):
            written = self._html[start:end]
            has_words = self._types[number] is TokenType.TEXT and written.strip(SPACES)
            copy.append(f"\ufdd0{number};" if has_words else written)
        return copy

    def _read_tree(self) -> None:
        """Builds the tree, and records where each tag and text has landed in it."""
        copy = self._numbered_copy()
        offsets = itertools.accumulate(map(len, copy), initial=0)
        number_at = {offset: number for number, offset in enumerate(offsets)}
        document = turbohtml.parse(
            "".join(copy), source_locations=True, allow_declarative_shadow_roots=False
        )
        waiting: list[tuple[turbohtml.Node, _Mode]] = [(document, _Mode())]
        while waiting:
            node, mode = waiting.pop()
            if isinstance(node, turbohtml.Text) and mode.translates_text:
                numbers = map(int, _TOKEN_NUMBER.findall(node.text))
                self._translated_texts.update(dict.fromkeys(numbers, mode))
            elif isinstance(node, Element):
                mode = self._mode_of(node, mode)
                self._record_tags(node, mode, number_at)
            waiting += [(child, mode) for child in node.children]

    def _mode_of(self, element: Element, inherited: _Mode) -> _Mode:
        """Returns the mode of an element, given that of its parent."""
        is_enabled, is_foreign, is_code, keeps_spaces = inherited
        is_code |= element.tag in _CODE
        keeps_spaces |= element.tag in ("pre", "listing", "textarea")
        keeps_spaces |= bool(_KEEPS_SPACES(element.attr("style") or ""))
        keeps_spaces |= "markdown" in element.attrs  # Its lines may be the items of a list.
        choice = element.attr("translate")
        if choice is not None and choice.lower() in ("", "yes"):
            is_enabled, is_code = True, element.tag in _RAW_TEXT
        elif (choice or "").lower() == "no" or element.has_class("notranslate"):
            is_enabled = False
        language = (element.attr("lang") or element.attr("xml:lang") or "").partition("-")[0]
        if language.isalpha() and self._own_languages:
            if element.tag in ("html", "body"):  # Templates often name the wrong language here.
                self._own_languages.append(language)
            is_foreign = label_for_code(language, self._own_languages) is None
        return _Mode(is_enabled, is_foreign, is_code, keeps_spaces)

    def _record_tags(self, element: Element, mode: _Mode, number_at: dict[int, int]) -> None:
        """Records an element's tags. `number_at` maps the copy's offsets to token numbers."""
        location = element.source_location
        first = number_at.get(location.start_tag.start_offset) if location else None
        if location is None or first is None:  # The parser has added this element itself.
            return
        start = self._starts[first]
        shift = start - location.start_tag.start_offset
        attributes = {
            name: range(found.start_offset + shift, found.end_offset + shift)
            for name, found in location.attrs.items()
        }
        is_translated = mode.is_enabled and not mode.is_foreign
        end_of_name = start + 1 + len(element.tag)
        self.start_tags.append(StartTag(element, end_of_name, attributes, is_translated))

        last = number_at.get(location.end_tag.start_offset) if location.end_tag else None
        is_unclosed = last is None and self._missing_end_tags[element.tag] > 0
        if is_unclosed and element.tag in _CODE and next(element.stripped_strings, ""):
            self.unclosed = start if self.unclosed is None else min(start, self.unclosed)
        if not _is_within_sentence(element):
            return
        if element.tag in VOID:
            self._inline_tags[first] = (Kind.PROTECTED, element.tag)
        elif last is not None and mode.translates_text:
            self._inline_tags[first] = (Kind.OPEN, element.tag)
            self._inline_tags[last] = (Kind.CLOSE, element.tag)
        elif last is not None:
            self._end_of_kept[first] = last

    def _final_tokens(self) -> Iterator[HtmlToken]:
        """Yields the tokens with their kinds. Every tag that is not inline is a BREAK."""
        translated = [*sorted(self._translated_texts), len(self._types)]
        number = 0
        while number < len(self._types):
            start, end = self._starts[number : number + 2]
            last = self._end_of_kept.get(number, -1)
            if number < last < translated[bisect.bisect(translated, number)]:
                yield HtmlToken(start, self._starts[last + 1], Kind.PROTECTED)
                number = last
            elif number in self._translated_texts:
                keeps_spaces = self._translated_texts[number].keeps_spaces
                yield from text_tokens(self._html, start, end, keeps_spaces)
            elif number in self._inline_tags:
                yield HtmlToken(start, end, *self._inline_tags[number])
            elif self._html.startswith("<!--", start) and not _IS_DIRECTIVE(self._html, start):
                yield HtmlToken(start, end, Kind.OPEN, COMMENT)
            else:
                is_space = not self._html[start:end].strip(SPACES)
                yield HtmlToken(start, end, Kind.TEXT if is_space else Kind.BREAK)
            number += 1
        yield HtmlToken(self._starts[-1], len(self._html), Kind.BREAK)


def text_tokens(html: str, start: int, end: int, keeps_spaces: bool) -> Iterator[HtmlToken]:
    """Cuts a range of text at its masked code, and at its layout if it `keeps_spaces`."""
    not_prose = _NOT_PROSE_IN_PRE if keeps_spaces else _NOT_PROSE_IN_FLOW
    for found in not_prose.finditer(html, start, end):
        if start < found.start():
            yield HtmlToken(start, found.start(), Kind.TEXT)
        yield HtmlToken(
            found.start(), found.end(), Kind.PROTECTED if found["value"] else Kind.BREAK
        )
        start = found.end()
    if start < end:
        yield HtmlToken(start, end, Kind.TEXT)


def _is_within_sentence(element: Element) -> bool:
    """Returns whether a sentence can run through the element.

    Only a style sheet says whether a custom element is inline, so it needs text on both sides.
    """
    if "-" in element.tag:
        neighbours = (element.previous_sibling, element.next_sibling)
        return all(isinstance(node, turbohtml.Text) and node.text.strip() for node in neighbours)
    if element.tag == "input":
        return (element.attr("type") or "").lower() not in _SEPARATING_INPUTS
    return is_inline(element.tag) and element.tag != "label"
