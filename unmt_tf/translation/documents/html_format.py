"""HTML, read as a browser reads it. The text between two block tags is one passage."""

import codecs
import itertools
from collections.abc import Iterator
from html import escape, unescape

import webencodings

from unmt_tf.translation.documents import html_attributes
from unmt_tf.translation.documents.base import LanguagePair, Slot, line_number_at, template_of
from unmt_tf.translation.documents.html_templates import (
    STATEMENT,
    VALUE,
    front_matter_length,
    masked,
)
from unmt_tf.translation.documents.html_text import slots_within, text_slots
from unmt_tf.translation.documents.html_tokens import ParsedHtml, StartTag
from unmt_tf.translation.markup.spans import Kind, Passage
from unmt_tf.translation.user_warnings import collected_warnings, warn

_BOMS = {
    codecs.BOM_UTF8: "utf-8",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
}


def declared_encoding(content: bytes) -> str | None:
    """Returns the codec that a page's BOM or its declaration names, or None if it has neither.

    A name means what it means to a browser, so "iso-8859-1" is read as windows-1252.
    """
    for bom, codec in _BOMS.items():
        if content.startswith(bom):
            return codec
    with collected_warnings():  # `find_slots` gives them.
        html = masked(content.decode("latin-1").replace("\r", " "))
    tags = ParsedHtml(html, LanguagePair("", "")).start_tags
    for label in html_attributes.charset_labels(html, tags):
        encoding = webencodings.lookup(label[0]) or webencodings.lookup(label[0].replace("-", ""))
        if encoding:  # A declaration that could be read as ASCII is not in UTF-16.
            return "utf-8" if encoding.name.startswith("utf") else encoding.codec_info.name
    return None


def find_slots(source: str, languages: LanguagePair) -> Iterator[Slot]:
    """Yields a slot for each passage, for each translatable attribute and for the charset."""
    start = front_matter_length(source)
    page = Page(source, "\n" * start + source[start:], languages)
    if page.parsed.unclosed is not None:
        warn_of_unclosed_html(line_number_at(source, page.parsed.unclosed))
    return page.slots()


def warn_of_unclosed_html(line: int) -> None:
    """Tells the user that something in that line is never closed."""
    warn(f"A tag, comment or element at line {line} is never closed, so its text is not translated")


class Page:
    """The slots of some HTML.

    Attributes:
        parsed: Its tokens.
        attribute_slots: The slots within its tags, in order.
    """

    def __init__(
        self, source: str, readable: str, languages: LanguagePair, is_frame: bool = False
    ) -> None:
        """Parses `readable`, a copy of `source` with white space over anything that is not HTML.

        `is_frame` says that this is the `srcdoc` of another page. Its own frames are then kept.
        """
        self._source, self._html, self._languages = source, masked(readable), languages
        self.parsed = ParsedHtml(self._html, languages)
        slots = [
            Slot.with_text(label.start(), label.end(), "utf-8")
            for label in html_attributes.charset_labels(self._html, self.parsed.start_tags)
            if label[0].lower() != "utf-8"
        ]
        for tag in self.parsed.start_tags:
            if tag.is_translated:
                slots += html_attributes.text_attribute_slots(source, self._html, tag)
                slots += html_attributes.language_slots(self._html, tag, languages.target)
                slots += [] if is_frame else self._frame_slots(tag)
        self.attribute_slots = sorted(slots, key=lambda slot: slot.start)

    def slots(self) -> Iterator[Slot]:
        """Yields all slots in order. That of a passage also fills the attributes within it."""
        runs = itertools.groupby(self.parsed.tokens, lambda token: token.kind is Kind.BREAK)
        for is_break, group in runs:
            run = list(group)
            if is_break:
                yield from slots_within(self.attribute_slots, run[0].start, run[-1].end)
            else:
                yield from text_slots(self._source, self._html, run, self.attribute_slots)

    def _frame_slots(self, tag: StartTag) -> Iterator[Slot]:
        """Yields the slot for the page in a frame's `srcdoc`, unless it is a template."""
        value = html_attributes.value_of(self._html, tag, "srcdoc")
        written = self._html[value.start : value.end] if value else ""
        if not value or not value.quote or VALUE in written or STATEMENT in written:
            return
        page = unescape(written).replace("\r", "\n")
        passages, write = template_of(page, Page(page, page, self._languages, True).slots())

        def write_value(*translations: Passage) -> str:
            text = write(translations)
            if "<" not in written:
                return escape(text)
            return text.replace("&", "&amp;").replace(value.quote, escape(value.quote))

        if passages:
            yield Slot(value.start, value.end, passages, write_value)
