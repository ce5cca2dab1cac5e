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


class Piece(NamedTuple):
    kind: Kind
    text: str
    name: str = ""  # shared by the two halves of a pair; for a term, the words that it replaces
    is_markup: bool = False  # A document writes markup as it is, and escapes all else.
    unpaired: Kind = Kind.BREAK  # what half a pair becomes if the other half is missing


Passage = Sequence[Piece]


def text_of(pieces: Iterable[Piece]) -> str:
    return "".join(piece.text for piece in pieces)


def length_of(pieces: Iterable[Piece]) -> int:
    return sum(len(piece.text) for piece in pieces)


def has_letters(pieces: Iterable[Piece]) -> bool:
    """Whether there is anything to translate."""
    return any(
        piece.kind is Kind.TERM or (piece.kind is Kind.TEXT and any(map(str.isalpha, piece.text)))
        for piece in pieces
    )


def paired(pieces: Passage) -> list[Piece]:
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


def _depth_of_partner(closing: Piece, opened: Passage) -> int | None:
    for depth in reversed(range(len(opened))):
        if (opened[depth].name, opened[depth].is_markup) == (closing.name, closing.is_markup):
            return depth
        if opened[depth].unpaired is Kind.BREAK:
            break
    return None


def between_breaks(pieces: Passage) -> Iterator[list[Piece]]:
    """Each BREAK alone, and the pieces between them."""
    cell: list[Piece] = []
    for piece in pieces:
        if piece.kind is Kind.BREAK:
            yield from (cell, [piece])
            cell = []
        else:
            cell.append(piece)
    yield cell
