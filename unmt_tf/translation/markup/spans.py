"""A passage as pieces: its words, and all that must come out of a translation as it went in."""

import enum
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

_MAX_DEPTH = 40  # of pairs inside pairs


class Kind(enum.Enum):
    TEXT = enum.auto()
    SPAN = enum.auto()  # stands in a sentence like a word, and is never changed
    TERM = enum.auto()  # the same, with a glossary's translation
    OPEN = enum.auto()  # a tag, quotation mark or bracket; the model reads past it
    CLOSE = enum.auto()
    OPEN_OR_CLOSE = enum.auto()  # as `"` is, until `paired` decides
    BREAK = enum.auto()  # the text on either side is translated alone


class Span(NamedTuple):
    kind: Kind
    text: str
    name: str = ""  # shared by the two halves of a pair; for a term, the words that it replaces
    is_markup: bool = False  # A document writes markup as it is, and escapes all else.
    unpaired: Kind = Kind.BREAK  # what half a pair becomes if the other half is missing


Passage = Sequence[Span]


def text_of(pieces: Iterable[Span]) -> str:
    return "".join(piece.text for piece in pieces)


def length_of(pieces: Iterable[Span]) -> int:
    return sum(len(piece.text) for piece in pieces)


def has_letters(pieces: Iterable[Span]) -> bool:
    """Whether there is anything to translate."""
    return any(
        piece.kind is Kind.TERM or (piece.kind is Kind.TEXT and any(map(str.isalpha, piece.text)))
        for piece in pieces
    )


def paired(pieces: Passage) -> list[Span]:
    """With OPEN and CLOSE only for pairs that nest properly and have no BREAK inside."""
    halves = (Kind.OPEN, Kind.CLOSE, Kind.OPEN_OR_CLOSE)
    kinds = [piece.unpaired if piece.kind in halves else piece.kind for piece in pieces]
    opened: list[int] = []
    for index, piece in enumerate(pieces):
        may_close = piece.kind in (Kind.CLOSE, Kind.OPEN_OR_CLOSE)
        depth = _depth_of_partner(piece, [pieces[i] for i in opened]) if may_close else None
        if depth is not None:
            kinds[opened[depth]], kinds[index] = Kind.OPEN, Kind.CLOSE
            del opened[depth:]
        elif piece.kind in (Kind.OPEN, Kind.OPEN_OR_CLOSE) and len(opened) < _MAX_DEPTH:
            opened.append(index)
        elif kinds[index] is Kind.BREAK:
            opened.clear()
    return [piece._replace(kind=kind) for piece, kind in zip(pieces, kinds, strict=True)]


def _depth_of_partner(closing: Span, opened: Passage) -> int | None:
    for depth in reversed(range(len(opened))):
        if (opened[depth].name, opened[depth].is_markup) == (closing.name, closing.is_markup):
            return depth
        if opened[depth].unpaired is Kind.BREAK:
            break
    return None


def between_breaks(pieces: Passage) -> Iterator[list[Span]]:
    """Each BREAK alone, and the pieces between them."""
    cell: list[Span] = []
    for piece in pieces:
        if piece.kind is Kind.BREAK:
            yield from (cell, [piece])
            cell = []
        else:
            cell.append(piece)
    yield cell


_INLINE = frozenset(
    "a abbr acronym b bdi bdo big cite data del dfn em font i ins label mark nobr q s small span "
    "strike strong time u".split()
)
_LIKE_A_WORD = frozenset(["img", "input", "wbr"])
_BLOCKS = frozenset(
    "address article aside blockquote body br button caption center dd details div dl dt "
    "figcaption figure footer form h1 h2 h3 h4 h5 h6 head header hr html legend li link main meta "
    "nav ol option p pre script section select style summary table tbody td textarea tfoot th "
    "thead title tr ul".split()
)
# What these hold is no prose.
INLINE_CODE = frozenset(["code", "kbd", "math", "samp", "sub", "sup", "svg", "tt", "var"])
BLOCK_CODE = frozenset(["pre", "script", "style", "textarea"])
VOID = frozenset("area base br col embed hr img input link meta param source track wbr".split())


def is_inline(name: str) -> bool:
    return name in _INLINE or name in INLINE_CODE or name in _LIKE_A_WORD


def tag_piece(tag: str, name: str, is_markup: bool) -> Span:
    """Outside a document, an unknown tag with no partner is a placeholder, as in `cat <file>`."""
    if name in _BLOCKS or (is_markup and not is_inline(name)):
        kind = Kind.BREAK
    elif name in _LIKE_A_WORD or tag.endswith("/>"):
        kind = Kind.SPAN
    else:
        kind = Kind.CLOSE if tag.startswith("</") else Kind.OPEN
    return Span(kind, tag, name, is_markup, Kind.BREAK if is_inline(name) else Kind.SPAN)
