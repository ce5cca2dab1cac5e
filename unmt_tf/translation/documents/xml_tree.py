"""Parses XML into elements that know their place in the source, so that it can be edited in place.

Expat does the parsing. It is never asked to load anything from outside, and a document that
declares entities is refused, so no text can expand.
"""

import codecs
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import NoReturn
from xml.parsers import expat

import regex

from unmt_tf.translation.documents.base import MalformedError

# These bound the memory and the recursion that a document can cause. Real ones stay far below.
_MAX_ELEMENTS = 1_000_000
_MAX_DEPTH = 150
_TAG = regex.compile(r"""<(?:[^>"']++|"[^"]*+"|'[^']*+')*+>""")
_TAG_NAME = regex.compile(r"<([^\s/>]++)")
_ATTRIBUTE = regex.compile(r"""\s++([^\s=]++)\s*+=\s*+(?:"[^"]*+"|'[^']*+')""")
_DECLARATION = r"""<\?xml\s[^>]*?encoding\s*=\s*["']([\w.:-]+)"""
_NOT_IN_XML = regex.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_ESCAPES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;", "\r": "&#13;"})


@dataclass(slots=True, eq=False)
class Element:
    """An XML element. Its content lies between the offsets `content_start` and `content_end`.

    Attributes:
        source: The text of the whole document.
        namespace: The URI of its namespace, or "".
        name: Its name without a prefix.
        attributes: The value of each attribute, by its name without a prefix.
        content: Its child elements and its decoded texts, in order.
    """

    source: str = field(repr=False)
    namespace: str
    name: str
    attributes: dict[str, str]
    start: int
    content_start: int
    content_end: int
    end: int
    content: list["Element | str"] = field(default_factory=list)

    @property
    def children(self) -> list["Element"]:
        """Returns the child elements."""
        return [child for child in self.content if isinstance(child, Element)]

    @property
    def text(self) -> str:
        """Returns the element's own text, without that of its children."""
        return "".join(child for child in self.content if isinstance(child, str))

    @property
    def xml(self) -> str:
        """Returns the element's source, from its start tag to its end tag."""
        return self.source[self.start : self.end]

    @property
    def start_tag(self) -> str:
        """Returns the start tag as written. It ends in `/>` if the element has no end tag."""
        return self.source[self.start : self.content_start]

    @property
    def end_tag(self) -> str:
        """Returns the end tag as written, or "" if the element has none."""
        return self.source[self.content_end : self.end]

    @property
    def prefix(self) -> str:
        """What stands before its name in its tags, such as "w:"."""
        return _TAG_NAME.match(self.source, self.start)[1].removesuffix(self.name)

    def child(self, name: str) -> "Element | None":
        """Returns its first child with that name in its own namespace, if any."""
        wanted = (self.namespace, name)
        return next((one for one in self.children if (one.namespace, one.name) == wanted), None)

    def outermost(self, *names: str) -> Iterator["Element"]:
        """Yields the elements inside it that have one of the names, but none inside those."""
        for child in self.children:
            if child.name in names:
                yield child
            else:
                yield from child.outermost(*names)


def parse_xml(source: str) -> Element:
    """Returns the root element of a document, or raises a `MalformedError`."""
    return _TreeBuilder(source).root


def declared_encoding(content: bytes) -> str | None:
    """Returns the encoding that a byte order mark or the XML declaration names, if any."""
    if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return "utf-16"
    found = regex.match(_DECLARATION.encode(), content)
    return found[1].decode() if found else None


def other_encoding_at(source: str) -> tuple[int, int] | None:
    """Returns the range of the declared encoding's name, unless that is UTF-8 or there is none."""
    found = regex.match(_DECLARATION, source)
    return found.span(1) if found and found[1].lower() != "utf-8" else None


def escaped(text: str) -> str:
    """Returns the text as the content of an element."""
    return _NOT_IN_XML.sub("", text).translate(_ESCAPES)


def with_attributes(start_tag: str, changes: Mapping[str, str | None]) -> str:
    """Returns a start tag with the attributes of these full names set, or removed for None."""
    kept = _ATTRIBUTE.sub(lambda found: "" if found[1] in changes else found[0], start_tag)
    values = {name: escaped(value) for name, value in changes.items() if value is not None}
    added = "".join(f' {name}="{value}"' for name, value in values.items())
    closing = "/>" if kept.endswith("/>") else ">"
    return kept.removesuffix(closing).rstrip() + added + closing


class _TreeBuilder:
    """Builds `root` from Expat's events."""

    def __init__(self, source: str) -> None:
        self._source, self._bytes = source, source.encode()
        self._bytes_read = self._characters_read = self._count = 0
        self._open = [Element(source, "", "", {}, 0, 0, 0, 0)]
        self._parser = parser = expat.ParserCreate("utf-8", namespace_separator=" ")
        parser.buffer_text = parser.specified_attributes = True
        parser.StartElementHandler, parser.EndElementHandler = self._start, self._end
        parser.CharacterDataHandler = lambda text: self._open[-1].content.append(text)
        parser.EntityDeclHandler = parser.SkippedEntityHandler = self._refuse_entity
        try:
            parser.Parse(self._bytes, True)
        except expat.ExpatError as error:
            problem = f"is not well-formed XML: {expat.ErrorString(error.code)}"
            raise MalformedError(error.lineno, problem) from error
        [self.root] = self._open[0].children

    def _position(self) -> int:
        """Returns the offset of the current event in characters, whereas Expat counts bytes."""
        index = self._parser.CurrentByteIndex
        self._characters_read += len(self._bytes[self._bytes_read : index].decode())
        self._bytes_read = index
        return self._characters_read

    def _start(self, full_name: str, attributes: dict[str, str]) -> None:
        self._count += 1
        if self._count > _MAX_ELEMENTS:
            self._refuse(f"goes past {_MAX_ELEMENTS:,} XML elements: split the document")
        if len(self._open) > _MAX_DEPTH:
            self._refuse(f"nests XML elements more than {_MAX_DEPTH} deep")
        namespace, _, name = full_name.rpartition(" ")
        # An attribute without a prefix goes before one of the same name from another namespace.
        by_name = {key.rpartition(" ")[2]: value for key, value in attributes.items()} | attributes
        start = self._position()
        end = _TAG.match(self._source, start).end()
        element = Element(self._source, namespace, name, by_name, start, end, end, end)
        self._open[-1].content.append(element)
        self._open.append(element)

    def _end(self, full_name: str) -> None:
        element = self._open.pop()
        if not element.start_tag.endswith("/>"):
            element.content_end = self._position()
            element.end = self._source.index(">", element.content_end) + 1

    def _refuse_entity(self, name: str, *details: object) -> NoReturn:
        self._refuse(f"has the XML entity {name}, which is not read: write its text in its place")

    def _refuse(self, problem: str) -> NoReturn:
        raise MalformedError(self._parser.CurrentLineNumber, problem)
