"""Reads a Word paragraph as a flat list of items: formatted texts, and the XML between them.

Word divides a paragraph into runs wherever its formatting changes, and also wherever it was once
edited or spell-checked, even inside a word. Links and tracked insertions enclose runs, and a field
is a series of runs that may go on through several paragraphs.
"""

import enum
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from unmt_tf.translation.documents.xml_tree import Element, escaped, with_attributes

# Elements that enclose runs. Those of the second kind may begin or end inside a word.
_CONTAINERS = ("hyperlink", "sdt", "sdtContent", "dir", "bdo")
_ANNOTATIONS = ("ins", "moveTo", "smartTag", "customXml")
_LINKS = ("hyperlink", "fldSimple", "fldChar")
_DELETIONS = ("del", "moveFrom")
_BREAKS = ("tab", "ptab", "br", "cr", "footnoteRef", "endnoteRef", "oMathPara")
_LIKE_A_WORD = ("sym", "object", "ruby", "oMath", "fldSimple", "pgNum")
_RECOMPUTED = ("proofErr", "lastRenderedPageBreak", "softHyphen")  # They describe the old words.
# A content control with one of these properties shows a value, not prose.
_VALUE_CONTROLS = ("dataBinding", "date", "dropDownList", "comboBox", "checkbox", "citation")
_FIELDS_WITH_PROSE = ("HYPERLINK", "TOC")
# The styles that Word, LibreOffice and pandoc give to code.
_CODE_STYLES = ("HTMLCode", "HTMLPreformatted", "SourceText", "SourceCode", "VerbatimChar")
_INVISIBLE_PROPERTIES = ("lang", "noProof")
_PROPERTIES_AFTER_LANG = ("eastAsianLayout", "specVanish", "oMath", "rPrChange")  # by the schema


class Role(enum.Enum):
    """What an item is to the sentence around it."""

    TEXT = enum.auto()  # prose
    WORD = enum.auto()  # something that is read as a word, such as a field or a formula
    FIELD = enum.auto()  # a part of a field, until the parts are joined into a WORD
    POINT = enum.auto()  # something that is not read, such as a bookmark or a footnote's number
    OPEN = enum.auto()  # the start of a link, or of another element that encloses runs
    CLOSE = enum.auto()  # its end
    BREAK = enum.auto()  # a tab or a line break


class Formatting(NamedTuple):
    """How a run looks, and the XML around a new text that is to look the same."""

    appearance: tuple[str, ...]  # equal for two runs if a reader sees no difference
    before: str
    after: str

    def run_with(self, text: str) -> str:
        """Returns the XML of a run with this formatting."""
        return self.before + escaped(text) + self.after


@dataclass
class Item:
    """A part of a paragraph.

    Attributes:
        role: What it is to the sentence.
        content: The characters of a TEXT, or else XML that can stand directly in a paragraph.
        formatting: The formatting of a TEXT.
        pair: A number that an OPEN shares with its CLOSE.
        is_annotation: Whether an OPEN or CLOSE only says something about the text, such as who
            inserted it, so that it may move to the edge of a word.
        is_link: Whether an OPEN or CLOSE belongs to a link.
    """

    role: Role
    content: str
    formatting: Formatting | None = None
    pair: int = 0
    is_annotation: bool = False
    is_link: bool = False


@dataclass
class _Field:
    """A field that has begun and has not yet ended."""

    start: int
    instruction: str = ""
    shows_prose: bool = False  # whether its result has begun, and is to be translated


class ParagraphReader:
    """Reads the paragraphs of one story, such as the body or a text box, in their order."""

    def __init__(self, language: str | None, xml_of: Callable[[Element], str]) -> None:
        """New runs are marked as `language`. `xml_of` gives the XML of an element that is kept."""
        self._language, self._xml_of = language, xml_of
        self._fields: list[_Field] = []

    def items(self, paragraph: Element) -> list[Item]:
        """Returns the items of a paragraph. The first is a BREAK with its tag and properties."""
        properties = paragraph.child("pPr")
        head = paragraph.source[paragraph.start : properties.end] if properties else ""
        # No word may move before or after a field that goes on in another paragraph.
        items = [Item(Role.BREAK, head or paragraph.start_tag)]
        continues_field = self._is_in_field
        for item in self._items_in(paragraph, _is_code(properties, "pStyle")):
            joins = items[-1].role is Role.FIELD or (continues_field and len(items) == 1)
            if item.role is Role.FIELD and joins:
                items[-1].content += item.content
            elif item.role is Role.OPEN and items[-1].role is Role.FIELD and self._opens(item):
                item.content = items[-1].content + item.content  # the instruction of a link
                items[-1] = item
            else:
                items.append(item)
        if self._is_in_field:
            items[-1].role = Role.BREAK
        for item in items:
            item.role = Role.WORD if item.role is Role.FIELD else item.role
        return [*items, Item(Role.BREAK, paragraph.end_tag)]

    @property
    def _is_in_field(self) -> bool:
        """Whether the reader is in a field's instruction, or in a result that is to be kept."""
        return not all(field.shows_prose for field in self._fields)

    def _opens(self, item: Item) -> bool:
        """Returns whether an OPEN starts the result of the innermost field."""
        return bool(self._fields) and self._fields[-1].start == item.pair

    def _kept(self, role: Role, xml: str) -> Item:
        return Item(Role.FIELD if self._is_in_field else role, xml)

    def _half(self, role: Role, xml: str, pair: int, name: str) -> Item:
        """Returns the OPEN or CLOSE for the element of that name."""
        if self._is_in_field:
            return Item(Role.FIELD, xml)
        return Item(role, xml, None, pair, name in _ANNOTATIONS, is_link=name in _LINKS)

    def _items_in(self, parent: Element, is_code: bool) -> Iterator[Item]:
        for child in parent.children:
            if child.name == "pPr" or child.name in _RECOMPUTED:
                continue
            if child.name == "r" and child.namespace == parent.namespace:
                yield from self._run_items(child, is_code)
            elif _encloses_prose(child):
                yield from self._container_items(child, is_code)
            elif child.name in _DELETIONS:
                yield self._kept(Role.POINT, child.xml)
            else:
                yield self._kept(_role_of(child), self._xml_of(child))

    def _container_items(self, container: Element, is_code: bool) -> Iterator[Item]:
        """Yields an OPEN with the container's tag and properties, its content, and a CLOSE."""
        holder = container.child("sdtContent") or container
        properties = [child for child in holder.children[:1] if child.name.endswith("Pr")]
        holder.content = [child for child in holder.children if child not in properties]
        head_end = properties[0].end if properties else holder.content_start
        head = container.source[container.start : head_end]
        yield self._half(Role.OPEN, head, container.start, container.name)
        yield from self._items_in(holder, is_code)
        tail = container.source[holder.content_end : container.end]
        yield self._half(Role.CLOSE, tail, container.start, container.name)

    def _run_items(self, run: Element, is_code: bool) -> Iterator[Item]:
        """Yields an item for each child of a run. One that is kept gets a run of its own."""
        properties = run.child("rPr")
        head = run.start_tag + (properties.xml if properties else "")
        text_role = Role.WORD if is_code else _role_of_text(properties)
        for child in run.children:
            if child is properties or child.name in _RECOMPUTED:
                continue
            is_text = child.name in ("t", "noBreakHyphen")
            if is_text and text_role is Role.TEXT and not self._is_in_field:
                yield Item(Role.TEXT, _text_of(child), self._formatting(run))
                continue
            xml = head + self._xml_of(child) + run.end_tag
            if child.name == "fldChar":
                yield self._field_item(child, xml)
                continue
            if child.name == "instrText" and self._fields:
                self._fields[-1].instruction += child.text
            yield self._kept(text_role if is_text else _role_of(child), xml)

    def _field_item(self, mark: Element, xml: str) -> Item:
        """Returns the item for a mark that begins a field, starts its result, or ends it."""
        kind = mark.attributes.get("fldCharType")
        if kind == "begin":
            self._fields.append(_Field(mark.start))
        elif not self._fields:
            return Item(Role.BREAK, xml)
        elif kind == "separate":
            field = self._fields[-1]
            name, *_ = field.instruction.upper().split() or [""]
            field.shows_prose = name in _FIELDS_WITH_PROSE
            return self._half(Role.OPEN, xml, field.start, mark.name)
        elif (field := self._fields.pop()).shows_prose:
            return self._half(Role.CLOSE, xml, field.start, mark.name)
        return Item(Role.FIELD, xml)

    def _formatting(self, run: Element) -> Formatting:
        """Returns a run's formatting, with the target language for spelling and hyphenation."""
        w, properties = run.prefix, run.child("rPr")
        children = properties.children if properties else []
        appearance = tuple(child.xml for child in children if _is_visible(child))
        inner = [child.xml for child in children]
        if self._language and w:  # An attribute needs a prefix to be in Word's namespace.
            inner = _with_language(children, w, self._language)
        start_tag = properties.start_tag if properties and children else f"<{w}rPr>"
        xml = f"{start_tag}{''.join(inner)}</{w}rPr>" if inner else ""
        before = f'{run.start_tag}{xml}<{w}t xml:space="preserve">'
        return Formatting(appearance, before, f"</{w}t></{w}r>")


def _with_language(properties: list[Element], w: str, language: str) -> list[str]:
    """Returns the XML of a run's properties with `language` set. `w` is their prefix."""
    old = next((one.xml for one in properties if one.name == "lang" and not one.end_tag), None)
    new = with_attributes(old or f"<{w}lang/>", {f"{w}val": language})
    others = [one for one in properties if one.name != "lang"]
    comes_later = [one.name in _PROPERTIES_AFTER_LANG or one.prefix != w for one in others]
    position = [*comes_later, True].index(True)
    return [*(one.xml for one in others[:position]), new, *(one.xml for one in others[position:])]


def _is_visible(run_property: Element) -> bool:
    names = {name for name in run_property.attributes if " " not in name}
    is_only_a_hint = run_property.name == "rFonts" and names <= {"hint"}
    return run_property.name not in _INVISIBLE_PROPERTIES and not is_only_a_hint


def _text_of(element: Element) -> str:
    if element.name == "noBreakHyphen":
        return "\u2011"
    is_exact = element.attributes.get("space") == "preserve"
    return (element.text if is_exact else element.text.strip(" \t\r\n")).replace("\n", " ")


def _value_of(properties: Element | None, name: str) -> str | None:
    """Returns the value of a property, which is "true" if it states none, or None if absent."""
    found = properties.child(name) if properties else None
    return found.attributes.get("val", "true") if found else None


def _is_code(properties: Element | None, style: str) -> bool:
    return _value_of(properties, style) in _CODE_STYLES


def _role_of_text(properties: Element | None) -> Role:
    """Returns the role of a run's text. Hidden text, code, exponents and indices are kept."""
    if _value_of(properties, "vanish") in ("true", "1", "on"):
        return Role.POINT
    is_raised_or_lowered = _value_of(properties, "vertAlign") in ("superscript", "subscript")
    return Role.WORD if is_raised_or_lowered or _is_code(properties, "rStyle") else Role.TEXT


def _encloses_prose(element: Element) -> bool:
    if element.name == "fldSimple":
        instruction = element.attributes.get("instr", "").strip().upper()
        return instruction.startswith(_FIELDS_WITH_PROSE) and bool(element.children)
    if element.name == "sdt":
        properties, content = element.child("sdtPr"), element.child("sdtContent")
        shows_value = properties and any(properties.outermost(*_VALUE_CONTROLS))
        return bool(content and content.children and not shows_value)
    return element.name in _CONTAINERS + _ANNOTATIONS and bool(element.children)


def _role_of(element: Element) -> Role:
    """Returns the role of an element that is kept as it is."""
    if element.name in _BREAKS:
        return Role.BREAK
    is_picture = any(element.outermost("inline", "imagedata"))
    is_in_line = is_picture and "position:absolute" not in element.xml
    return Role.WORD if is_in_line or element.name in (*_LIKE_A_WORD, "sdt") else Role.POINT
