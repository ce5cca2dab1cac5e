"""Translates each Word paragraph as one passage, and builds new runs from its translation.

Text in the commonest formatting is plain to the translator. Any other formatting, like a link, is a
pair of marks that ends up around the matching words. What is not read, such as a bookmark or a
footnote's number, travels with the word beside it.
"""

import functools
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import regex

from data_prep.tokenization.tokens import ALPHANUMERIC
from unmt_tf.translation.documents.base import Slot, Template, template_of
from unmt_tf.translation.documents.docx_runs import Formatting, Item, ParagraphReader, Role
from unmt_tf.translation.documents.xml_tree import Element
from unmt_tf.translation.markup.spans import Kind, Passage, Span, has_letters

_KINDS = {
    Role.WORD: Kind.PROTECTED,
    Role.OPEN: Kind.OPEN,
    Role.CLOSE: Kind.CLOSE,
    Role.BREAK: Kind.BREAK,
}
_WORD = regex.compile(rf"{ALPHANUMERIC}++(?:['’.,-]{ALPHANUMERIC}++)*+")
_FIRST_WORD = regex.compile(r"\A\W*+(\w\S*\w|\w)")
_LAST_WORD = regex.compile(r"(?r)(\w\S*\w|\w)[^\w\s]*+\Z")
_SENTENCE_END = regex.compile(r"(?r)\p{Sentence_Terminal}[\p{Pe}\p{Quotation_Mark}]*+\Z")
_PUNCTUATION = regex.compile(r"\p{P}*+")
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
        if passages := [one for template in (own, *boxes.values()) for one in template.passages]:
            write = functools.partial(_write_with_boxes, own, dict(boxes))
            slots.append(
                Slot(element.start - story.start, element.end - story.start, passages, write)
            )
        boxes.clear()
    return template_of(story.xml, slots)


def _unchanged(xml: str, translations: Sequence[Passage]) -> str:
    return xml


def _write_with_boxes(
    paragraph: Template[str], boxes: dict[int, Template[str]], *translations: Passage
) -> str:
    """Returns a paragraph's XML, given its translation followed by those of its text boxes."""
    written, used = {}, len(paragraph.passages)
    for number, box in boxes.items():
        written[number] = box.write(translations[used : used + len(box.passages)])
        used += len(box.passages)
    xml = paragraph.write(translations[: len(paragraph.passages)])
    return _TEXT_BOX.sub(lambda found: written[int(found[1])], xml)


class _Mark(NamedTuple):
    """What a markup span of a paragraph's passage stands for."""

    xml: Sequence[str] = ()
    formatting: Formatting | None = None  # that of the text after it, if it changes there
    follows_punctuation: bool = False  # whether it goes after any punctuation that comes next


class _Paragraph:
    """A paragraph's `passage`, in which each markup span is a key to one of its `_Mark`s."""

    def __init__(self, items: list[Item]) -> None:
        self._marks: dict[str, _Mark] = {}
        self.passage: list[Span] = []
        if any(item.role is Role.TEXT and item.content.strip() for item in items):
            items = _with_joined_texts(_with_whole_words(items))
            self._usual = _usual_formattings(items)
            self._scopes = [0]  # the `pair` of each open container, after 0 for the paragraph
            for item, before, after in _with_attached_points(items):
                self.passage += self._spans(item, before, after)

    def _span(self, kind: Kind, mark: _Mark, name: str = "") -> Span:
        key = f"<x{len(self._marks)}/>"
        self._marks[key] = mark
        return Span(kind, key, name, is_markup=True)

    def _spans(self, item: Item, before: list[str], after: list[str]) -> Iterator[Span]:
        """Yields the spans of an item, given the XML of the points before and after it."""
        if item.role is Role.TEXT:
            yield from self._text_spans(item, before, after)
            return
        if item.role is Role.OPEN and item.pair in self._usual:
            self._scopes.append(item.pair)
        elif item.role is Role.CLOSE and item.pair in self._scopes[1:]:
            self._scopes.remove(item.pair)
        formatting = None if item.role is Role.WORD else self._usual[self._scopes[-1]]
        mark = _Mark([*before, item.content, *after], formatting)
        name = f"element {item.pair}" if item.role in (Role.OPEN, Role.CLOSE) else ""
        yield self._span(_KINDS[item.role], mark, "link" if item.is_link else name)

    def _text_spans(self, item: Item, before: list[str], after: list[str]) -> Iterator[Span]:
        """Yields a text, between a pair of marks if its formatting is not the usual one."""
        usual, name = self._usual[self._scopes[-1]], f"run {len(self._marks)}"
        assert item.formatting
        stands_out = item.formatting.appearance != usual.appearance and item.content != " "
        if stands_out:
            yield self._span(Kind.OPEN, _Mark(formatting=item.formatting), name)
        text, position = item.content, 0
        anchors: dict[tuple[int, int], list[_Mark]] = defaultdict(lambda: [_Mark(), _Mark()])
        if before:
            anchors[_FIRST_WORD.search(text).span(1)][0] = _Mark(before)
        if after:
            start, end = _LAST_WORD.search(text).span(1)
            anchors[start, end][1] = _Mark(after, follows_punctuation=end < len(text))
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
        waiting: Sequence[str] = ()  # XML that goes after the punctuation at the start of `text`
        for span in translation:
            if not span.is_markup:
                text += span.text
                continue
            mark = self._marks[span.text]
            if mark == _Mark():  # This half of a pair only finds a word for the other half.
                continue
            cut = _PUNCTUATION.match(text).end() if waiting else 0
            written += [*_runs(text[:cut], formatting), *waiting, *_runs(text[cut:], formatting)]
            waiting = mark.xml if mark.follows_punctuation else ()
            written += () if waiting else mark.xml
            formatting, text = mark.formatting or formatting, ""
        return "".join(_with_ranges_in_order(written))


def _runs(text: str, formatting: Formatting) -> list[str]:
    return [formatting.run_with(text)] if text else []


def _with_whole_words(items: list[Item]) -> list[Item]:
    """Moves each word that is divided between texts into one of them.

    That is a tracked insertion if there is one, so that it stays, and else the longest part.
    """
    characters: list[str] = []
    owners: list[int] = []  # the index of each character's item
    depth, annotated = 0, set()
    for index, item in enumerate(items):
        if item.is_annotation and item.role in (Role.OPEN, Role.CLOSE):
            depth += 1 if item.role is Role.OPEN else -1
        elif item.role is not Role.POINT:
            shown = item.content if item.role is Role.TEXT else "\0"
            characters += shown
            owners += [index] * len(shown)
        if depth > 0:
            annotated.add(index)
    for word in _WORD.finditer("".join(characters)):
        if owners[word.start()] != owners[word.end() - 1]:
            lengths = Counter(owners[word.start() : word.end()])
            _, _, home = max(
                (index in annotated, length, index) for index, length in lengths.items()
            )
            owners[word.start() : word.end()] = [home] * len(word[0])
    texts = defaultdict(list)
    for owner, character in zip(owners, characters, strict=True):
        texts[owner].append(character)
    for index, item in enumerate(items):
        if item.role is Role.TEXT:
            item.content = "".join(texts[index])
    return [item for item in items if item.content or item.role is not Role.TEXT]


def _with_joined_texts(items: list[Item]) -> list[Item]:
    """Joins neighbouring texts that look the same, even if a plain space lies between them."""

    def looks_like(item: Item, other: Item) -> bool:
        first, second = item.formatting, other.formatting
        return bool(first and second and first.appearance == second.appearance)

    joined: list[Item] = []
    for item in items:
        if len(joined) > 1 and joined[-1].content == " " and looks_like(joined[-2], item):
            item.content = joined.pop().content + item.content
        if joined and looks_like(joined[-1], item):
            joined[-1].content += item.content
        else:
            joined.append(item)
    return joined


def _usual_formattings(items: Sequence[Item]) -> dict[int, Formatting]:
    """Returns the formatting of most of the text in each container, by its `pair`.

    The paragraph itself has the key 0. Text in an inner container counts only for that one, unless
    the paragraph has no text of its own.
    """
    closed = {item.pair for item in items if item.role is Role.CLOSE}
    lengths: dict[int, Counter[tuple[str, ...]]] = defaultdict(Counter)
    formattings: dict[tuple[str, ...], Formatting] = {}
    scopes = [0]
    for item in items:
        if item.role is Role.OPEN and item.pair in closed:
            scopes.append(item.pair)
        elif item.role is Role.CLOSE and item.pair in scopes[1:]:
            scopes.remove(item.pair)
        elif item.formatting:
            formattings.setdefault(item.formatting.appearance, item.formatting)
            lengths[scopes[-1]][item.formatting.appearance] += len(item.content.strip())
    usual = {scope: formattings[own.most_common(1)[0][0]] for scope, own in lengths.items()}
    return {0: next(iter(usual.values())), **usual}


def _with_attached_points(items: Sequence[Item]) -> list[tuple[Item, list[str], list[str]]]:
    """Returns each item that is not a POINT, with the XML of the points before and after it.

    A point goes with the word that it follows directly, and otherwise with what comes next. Between
    two sentences, or with no word to go with, it becomes a BREAK.
    """
    attached: list[tuple[Item, list[str], list[str]]] = []
    points: list[str] = []
    for item in items:
        if item.role is Role.POINT:
            points.append(item.content)
            continue
        before: list[str] = []
        if points:
            previous, _, after_previous = attached[-1]
            follows_text = previous.role is Role.TEXT
            if follows_text and (item.role is Role.BREAK or _ends_sentence(previous, item)):
                attached.append((Item(Role.BREAK, ""), points, []))
            elif not follows_text or _LAST_WORD.search(previous.content):
                after_previous += points
            elif item.role is not Role.TEXT or _FIRST_WORD.search(item.content):
                before = points
            else:
                attached.append((Item(Role.BREAK, ""), points, []))
        attached.append((item, before, []))
        points = []
    return attached


def _ends_sentence(text: Item, following: Item) -> bool:
    starts_in_lower_case = following.role is Role.TEXT and following.content.lstrip()[:1].islower()
    return bool(_SENTENCE_END.search(text.content)) and not starts_in_lower_case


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
