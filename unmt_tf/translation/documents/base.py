"""What the formats share."""

import bisect
import itertools
import math
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import regex

from unmt_tf.translation.markup.spans import Kind, Passage, Span, text_of

_ENDS_SENTENCE = regex.compile(r"(?r)[\p{Sentence_Terminal}:…][\p{Pe}\p{Quotation_Mark}]*$").match
_SPACE_BETWEEN_WORDS = regex.compile(r"(?<=\S) (?=\S)")


class Slot(NamedTuple):
    """A part of the source that is replaced. A format gives them in order."""

    start: int
    end: int
    passages: Sequence[Passage]
    write: Callable[..., str]  # gets the translation of each passage


class Malformed(Exception):
    def __init__(self, line: int, problem: str) -> None:
        """`problem` goes on from "FILE, line N"."""
        self.line, self.problem = line, problem


def line_at(source: str, offset: int) -> int:
    return source.count("\n", 0, offset) + 1


def line_starts(source: str) -> list[int]:
    """The offset of each line, and one beyond the last."""
    return [0, *itertools.accumulate(len(line) + 1 for line in source.split("\n"))]


def merged(pieces: Iterable[Span]) -> list[Span]:
    """With neighbouring TEXT pieces as one, since nothing is found across two."""
    result = []
    for is_text, run in itertools.groupby(pieces, lambda piece: piece.kind is Kind.TEXT):
        neighbours = list(run)
        result += [Span(Kind.TEXT, text_of(neighbours))] if is_text else neighbours
    return result


def is_one_sentence(before: str, after: str) -> bool:
    """Whether a sentence runs on over the line end between these texts."""
    return after[:1].islower() or not _ENDS_SENTENCE(before)


def wrapped(translation: Passage, width: float) -> list[Span]:
    """With line ends in place of some spaces of its prose, for even lines of about that width."""
    offsets = [0, *itertools.accumulate(len(piece.text) for piece in translation)]
    text = text_of(translation)
    spaces = [
        space.start()
        for piece, (start, end) in zip(translation, itertools.pairwise(offsets), strict=True)
        if piece.kind is Kind.TEXT
        for space in _SPACE_BETWEEN_WORDS.finditer(text, max(start - 1, 0), end + 1)
        if start <= space.start() < end
    ]
    characters = list(text)
    for start, end in itertools.pairwise(line_starts(text)):
        lines = math.ceil((end - 1 - start) / width)
        for line in range(1, lines):
            wanted = start + (end - 1 - start) * line / lines
            following = bisect.bisect(spaces, wanted)
            nearby = [x for x in spaces[max(following - 1, 0) : following + 1] if start < x < end]
            if nearby:
                characters[min((abs(space - wanted), space) for space in nearby)[1]] = "\n"
    return [
        piece._replace(text="".join(characters[start:end]))
        for piece, (start, end) in zip(translation, itertools.pairwise(offsets), strict=True)
    ]
