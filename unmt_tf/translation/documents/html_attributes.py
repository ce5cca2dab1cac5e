"""The attributes that translation changes: text for people, `lang`, `dir` and the charset.

The HTML standard lists them under "The translate attribute", and ARIA lists its own.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import babel.core
import regex
from turbohtml import Element

from unmt_tf.translation.documents.base import Slot
from unmt_tf.translation.documents.html_text import text_slots
from unmt_tf.translation.documents.html_tokens import StartTag, text_tokens
from unmt_tf.translation.languages import language_tag
from unmt_tf.translation.markup.spans import Passage

_ON_ANY_ELEMENT = frozenset(
    "title aria-label aria-description aria-placeholder aria-roledescription aria-valuetext "
    "aria-braillelabel aria-brailleroledescription aria-colindextext aria-rowindextext".split()
)
_ON_SOME_ELEMENTS = {
    "abbr": ("th",),
    "alt": ("area", "img", "input"),
    "download": ("a", "area"),
    "label": ("optgroup", "option", "track"),
    "placeholder": ("input", "textarea"),
    "summary": ("table",),
}
_IS_TEXT_METADATA = regex.compile(
    r"(?i)description|keywords|application-name|(?:og|twitter):(?:title|description|image:alt)"
).fullmatch
_VALUE = regex.compile(r"""(?s)[^=]++=\s*+(?<quote>["']?)(?<value>.*)\g<quote>""").fullmatch
_IS_LANGUAGE = regex.compile(r"[\w-]+").fullmatch  # and not template code
_IS_UNQUOTABLE = regex.compile(r"""[^\s"'=<>`]+""").fullmatch
_LABEL = regex.compile(r"\s*\K[\w.:-]+")
_LABEL_IN_CONTENT_TYPE = regex.compile(r"""(?i)charset\s*=\s*["']?\K[\w.:-]+""")
_LABEL_IN_XML = regex.compile(r"""<\?xml\s[^<>]*?\bencoding\s*=\s*["']\K[\w.:-]+""")
_RIGHT_TO_LEFT_SCRIPTS = frozenset("Adlm Arab Hebr Mand Nkoo Rohg Samr Syrc Thaa Yezi".split())


class Value(NamedTuple):
    """The offsets of an attribute's value, without its quotation marks, and that mark or ""."""

    start: int
    end: int
    quote: str


def value_of(html: str, tag: StartTag, name: str) -> Value | None:
    """Returns where the tag has the attribute's value, or None if it has none."""
    attribute = tag.attributes.get(name)
    found = _VALUE(html, attribute.start, attribute.stop) if attribute else None
    return Value(found.start("value"), found.end("value"), found["quote"]) if found else None


def text_attribute_slots(source: str, html: str, tag: StartTag) -> Iterator[Slot]:
    """Yields a slot for each attribute that people read. `html` is the source as it was parsed."""
    for name in tag.attributes:
        value = value_of(html, tag, name) if _is_text(tag.element, name) else None
        if value:
            tokens = list(text_tokens(html, value.start, value.end, keeps_spaces=True))
            for slot in text_slots(source, html, tokens, [], value.quote or '"'):
                yield slot if value.quote else _with_quotes(source, slot)


def _is_text(element: Element, name: str) -> bool:
    """Returns whether the attribute holds text for people."""
    if (element.tag, name) == ("meta", "content"):
        return bool(_IS_TEXT_METADATA(element.attr("name") or element.attr("property") or ""))
    if (element.tag, name) == ("input", "value"):
        # The form sends the value of a submit button that has a name, and its server may test it.
        input_type = (element.attr("type") or "").lower()
        is_sent = bool(element.attr("name"))
        return input_type in ("button", "reset") or (input_type == "submit" and not is_sent)
    return name in _ON_ANY_ELEMENT or element.tag in _ON_SOME_ELEMENTS.get(name, ())


def _with_quotes(source: str, slot: Slot) -> Slot:
    """Returns the slot of an unquoted value, which adds quotes if its translation needs them."""

    def write(*translations: Passage) -> str:
        value = slot.write(*translations)
        is_unchanged = value == source[slot.start : slot.end]
        return value if is_unchanged or _IS_UNQUOTABLE(value) else f'"{value}"'

    return slot._replace(write=write)


def language_slots(html: str, tag: StartTag, target: str) -> Iterator[Slot]:
    """Yields the slots that give the element the language and the direction of label `target`.

    `dir` changes only where the page or a language is declared. Elsewhere it has another purpose,
    such as keeping a telephone number from left to right.
    """
    language = language_tag(target)
    if language is None:
        return
    names = ["lang", "xml:lang"]
    if (tag.element.attr("http-equiv") or "").lower() == "content-language":
        names.append("content")
    values = [value for name in names if (value := value_of(html, tag, name))]
    values = [value for value in values if _IS_LANGUAGE(html, value.start, value.end)]
    yield from (Slot.with_text(value.start, value.end, language) for value in values)

    direction = "rtl" if _is_right_to_left(language) else "ltr"
    declares_language = bool(values) and tag.element.tag != "meta"
    old = value_of(html, tag, "dir")
    is_fixed = old and html[old.start : old.end].lower() in ("ltr", "rtl")
    is_missing = "dir" not in tag.attributes and direction == "rtl"
    if old and is_fixed and (declares_language or tag.element.tag in ("html", "body")):
        yield Slot.with_text(old.start, old.end, direction)
    elif is_missing and (declares_language or tag.element.tag == "html"):
        yield Slot.with_text(tag.end_of_name, tag.end_of_name, ' dir="rtl"')


def _is_right_to_left(language: str) -> bool:
    """Returns whether the tag's script, or else its language's usual one, runs right to left."""
    subtags = language.split("-")
    if not any(len(subtag) == 4 for subtag in subtags):
        likely = babel.core.get_global("likely_subtags")
        subtags = likely.get("_".join(subtags), likely.get(subtags[0], "")).split("_")
    return not _RIGHT_TO_LEFT_SCRIPTS.isdisjoint(subtags)


def charset_labels(html: str, tags: Sequence[StartTag]) -> Iterator[regex.Match[str]]:
    """Yields each name of an encoding that the page declares, with the deciding one first."""
    for tag in tags:
        if tag.element.tag != "meta":
            continue
        is_content_type = (tag.element.attr("http-equiv") or "").lower() == "content-type"
        value = value_of(html, tag, "charset")
        if value and (label := _LABEL.match(html, value.start, value.end)):
            yield label
        value = value_of(html, tag, "content") if is_content_type else None
        if value and (label := _LABEL_IN_CONTENT_TYPE.search(html, value.start, value.end)):
            yield label
    if label := _LABEL_IN_XML.match(html):
        yield label
