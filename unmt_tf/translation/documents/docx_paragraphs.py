"""Translates each Word paragraph as one passage, and builds new runs from its translation.

Text in the usual formatting is plain to the translator. Any other formatting, like a link, is a
pair of marks that ends up around the matching words. What is not read, such as a bookmark or a
footnote's number, travels with the word beside it.
"""

import functools
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import regex

from unmt_tf.translation.documents.base import Slot, Template, combined, template_of
from unmt_tf.translation.documents.docx_runs import Formatting, Item, ParagraphReader, Role
from unmt_tf.translation.documents.docx_words import (
    FIRST_WORD,
    LAST_WORD,
    PUNCTUATION,
    Carrier,
    usual_formattings,
    with_attached_points,
    with_joined_texts,
    with_whole_words,
)
from unmt_tf.translation.documents.xml_tree import Element
from unmt_tf.translation.markup.spans import Kind, Passage, Span, has_letters

_KINDS = {
    Role.WORD: Kind.PROTECTED,
    Role.OPEN: Kind.OPEN,
    Role.CLOSE: Kind.CLOSE,
    Role.BREAK: Kind.BREAK,
}
_RANGE_MARK = regex.compile(r"""<[\w:]*?(\w+)(Start|End)\s[^<>]*?:id=["']([^"']*)""")
# A text box in kept XML is replaced by its number between two NULs, which XML cannot contain.
_TEXT_BOX = regex.compile(r"\0([0-9]+)\0")


def story_template(story: Element, language: str | None) -> Template[str]:
    """Returns the template for the XML of a part's root element, or of a text box's content.

    `language` is the tag that translated runs get, if the target language has one.
    """
    boxes: dict[int, Template[str]] = {}  # those of the current paragraph, by their offset

    def xml_of(element: Element) -> str:
        parts, position = [], element.start
        for box in element.outermost("txbxContent", "del", "moveFrom"):
            if box.name == "txbxContent":
                if box.start not in boxes:
                    boxes[box.start] = story_template(box, language)
                parts += [element.source[position : box.start], f"\0{box.start}\0"]
                position = box.end
        return "".join(parts) + element.source[position : element.end]

    reader, slots = ParagraphReader(language, xml_of), []
    for element in story.outermost("p"):
        unchanged = xml_of(element)
        paragraph = _Paragraph(reader.items(element))
        if has_letters(paragraph.passage):
            own = Template([paragraph.passage], paragraph.write)
        else:
            own = Template([], functools.partial(_unchanged, unchanged))
        all_boxes = combined(dict(boxes))
        if passages := [*own.passages, *all_boxes.passages]:
            write = functools.partial(_write_with_boxes, own, all_boxes)
            slots.append(
                Slot(element.start - story.start, element.end - story.start, passages, write)
            )
        boxes.clear()
    return template_of(story.xml, slots)


def _unchanged(xml: str, translations: Sequence[Passage]) -> str:
    return xml


def _write_with_boxes(
    paragraph: Template[str], boxes: Template[dict[int, str]], *translations: Passage
) -> str:
    """Returns a paragraph's XML, given its translation followed by those of its text boxes."""
    written = boxes.write(translations[len(paragraph.passages) :])
    xml = paragraph.write(translations[: len(paragraph.passages)])
    return _TEXT_BOX.sub(lambda found: written[int(found[1])], xml)


class _Mark(NamedTuple):
    """What a markup span of a paragraph's passage stands for."""

    xml: Sequence[str] = ()
    formatting: Formatting | None = None  # that of the text after it, if it changes there
    after_punctuation: Sequence[str] = ()  # XML that goes after any punctuation that comes next


class _Paragraph:
    """A paragraph's `passage`, in which each markup span is a key to one of its `_Mark`s."""

    def __init__(self, items: list[Item]) -> None:
        self._marks: dict[str, _Mark] = {}
        self.passage: list[Span] = []
        if any(item.role is Role.TEXT and item.content.strip() for item in items):
            items = with_joined_texts(with_whole_words(items))
            self._usual = usual_formattings(items)
            self._scopes = [0]  # the `pair` of each open container, after 0 for the paragraph
            for carrier in with_attached_points(items):
                self.passage += self._spans(carrier)

    def _span(self, kind: Kind, mark: _Mark, name: str = "") -> Span:
        key = f"<x{len(self._marks)}/>"
        self._marks[key] = mark
        return Span(kind, key, name, is_markup=True)

    def _spans(self, carrier: Carrier) -> Iterator[Span]:
        """Yields the spans of an item and its points."""
        item = carrier.item
        if item.role is Role.TEXT:
            yield from self._text_spans(carrier)
            return
        if item.role is Role.OPEN and item.pair in self._usual:
            self._scopes.append(item.pair)
        elif item.role is Role.CLOSE and item.pair in self._scopes[1:]:
            self._scopes.remove(item.pair)
        formatting = None if item.role is Role.WORD else self._usual[self._scopes[-1]]
        xml = [*carrier.before, item.content, *carrier.after]
        mark = _Mark(xml, formatting, carrier.after_punctuation)
        name = f"element {item.pair}" if item.role in (Role.OPEN, Role.CLOSE) else ""
        yield self._span(_KINDS[item.role], mark, "link" if item.is_link else name)

    def _text_spans(self, carrier: Carrier) -> Iterator[Span]:
        """Yields a text, between a pair of marks if its formatting is not the usual one."""
        item, usual = carrier.item, self._usual[self._scopes[-1]]
        name = f"run {len(self._marks)}"
        assert item.formatting
        stands_out = item.formatting.appearance != usual.appearance and item.content != " "
        if stands_out:
            yield self._span(Kind.OPEN, _Mark(formatting=item.formatting), name)
        text, position = item.content, 0
        anchors: dict[tuple[int, int], list[_Mark]] = defaultdict(lambda: [_Mark(), _Mark()])
        if carrier.before:
            anchors[FIRST_WORD.search(text).span(1)][0] = _Mark(carrier.before)
        if carrier.after or carrier.after_punctuation:
            closing = _Mark(carrier.after, after_punctuation=carrier.after_punctuation)
            anchors[LAST_WORD.search(text).span(1)][1] = closing
        for (start, end), (opening, closing) in anchors.items():
            yield Span(Kind.TEXT, text[position:start])
            yield self._span(Kind.OPEN, opening, f"{name} at {start}")
            yield Span(Kind.TEXT, text[start:end])
            yield self._span(Kind.CLOSE, closing, f"{name} at {start}")
            position = end
        yield Span(Kind.TEXT, text[position:])
        if stands_out:
            yield self._span(Kind.CLOSE, _Mark(formatting=usual), name)

    def write(self, translations: Sequence[Passage]) -> str:
        """Returns the paragraph's XML, given a list with the translation of its passage."""
        [translation] = translations
        written: list[str] = []
        formatting, text = self._usual[0], ""
        waiting: list[str] = []  # XML that goes after the punctuation at the start of `text`
        for span in translation:
            if not span.is_markup:
                text += span.text
                continue
            mark = self._marks[span.text]
            if not (mark.xml or mark.formatting or mark.after_punctuation):
                continue  # This half of a pair only finds a word for the other half.
            cut = PUNCTUATION.match(text).end() if waiting else 0
            if text or mark.xml:
                written += [*_runs(text[:cut], formatting), *waiting]
                written += [*_runs(text[cut:], formatting), *mark.xml]
                waiting = []
            waiting += mark.after_punctuation
            formatting, text = mark.formatting or formatting, ""
        return "".join(_with_ranges_in_order(written))


def _runs(text: str, formatting: Formatting) -> list[str]:
    return [formatting.run_with(text)] if text else []


def _with_ranges_in_order(written: list[str]) -> list[str]:
    """Swaps the start and the end of a bookmark or comment if their words have changed places."""
    unmatched: dict[tuple[str, str], tuple[str, int]] = {}
    for index, xml in enumerate(written):
        if not (found := _RANGE_MARK.match(xml)):
            continue
        name, half, number = found.groups()
        first_half, first_index = unmatched.pop((name, number), ("", index))
        if not first_half:
            unmatched[name, number] = half, index
        elif (first_half, half) == ("End", "Start"):
            written[first_index], written[index] = xml, written[first_index]
    return written
