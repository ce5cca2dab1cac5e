"""Putting pairs of tags, quotation marks and brackets around the matching words of a translation.

Whatever the links say, each pair comes out once, inside the pair that held it before.
"""

import bisect
import itertools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from data_prep.text.pieces import Piece
from data_prep.text.tokens import GLUE
from data_prep.text.word_links import Link, is_word

_SLACK = 3  # characters between two tokens: a space, and what Moses rules may have rewritten


@dataclass
class Pair:
    opening: Piece
    start: int  # characters of the source before it
    closing: Piece | None = None
    end: int = 0
    inner: list["Pair"] = field(default_factory=list)


class Mark(NamedTuple):
    piece: Piece
    offset: int  # characters of the translation before it


class Linked(NamedTuple):
    """A segment. Its links are found only if they are asked for."""

    source: list[str]
    output: list[str]
    links: Callable[[], list[Link]]


def token_offsets(tokens: Sequence[str], text: str) -> tuple[list[int], list[int]]:
    """Where each token starts and ends in the text. One that was rewritten gets no characters."""
    starts, ends = [], []
    position, slack = 0, _SLACK
    for token in tokens:
        bare = token.replace(GLUE, "")
        start = text.find(bare, position, position + slack + len(bare))
        if start < 0:
            start, slack = position, min(slack + len(bare) + 1, 100)
        else:
            position, slack = start + len(bare), _SLACK
        starts.append(start)
        ends.append(position)
    return starts, ends


class Placer:
    def __init__(self, segments: Sequence[Linked], source: str, translation: str) -> None:
        self._segments = segments
        sources, outputs = [part.source for part in segments], [part.output for part in segments]
        self._first_source = [0, *itertools.accumulate(map(len, sources))]
        self._first_output = [0, *itertools.accumulate(map(len, outputs))]
        self._source_starts, self._source_ends = token_offsets([*itertools.chain(*sources)], source)
        self._starts, self._ends = token_offsets([*itertools.chain(*outputs)], translation)
        self._length = len(translation)

    def place(self, pairs: Sequence[Pair]) -> Iterator[Mark]:
        """Both halves of every pair, in the translation's order."""
        return self._place(pairs, range(len(self._starts)), 0, self._length)

    def _place(self, pairs: Sequence[Pair], room: range, low: int, high: int) -> Iterator[Mark]:
        """Side by side within the output tokens of `room`, whose characters are `low` to `high`."""
        wishes = sorted(
            ((self._wish(pair), pair) for pair in pairs),
            key=lambda item: (item[0].start, bool(item[0])),
        )
        later_starts = [wish.start for wish, _ in wishes if wish][::-1]
        free = room.start
        for wish, pair in wishes:
            start = stop = min(max(wish.start, free), room.stop)
            if wish:  # Each pair that held words gets some, as far as they go.
                later_starts.pop()
                last_stop = room.stop - len(later_starts)
                start = max(min(start, last_stop - 1), free)
                stop = min(wish.stop, last_stop, *later_starts[-1:])
                stop = min(max(stop, start + 1), room.stop)
            opens = min(max(self._starts[start], low), high) if start < room.stop else high
            closes = self._ends[stop - 1] if stop > start else opens
            assert pair.closing
            yield Mark(pair.opening, opens)
            yield from self._place(pair.inner, range(start, stop), opens, closes)
            yield Mark(pair.closing, closes)
            free, low = stop, closes

    def _wish(self, pair: Pair) -> range:
        """The output tokens that match what the pair held. It may have held several segments."""
        first = bisect.bisect_right(self._source_ends, pair.start)
        stop = bisect.bisect_left(self._source_starts, pair.end)
        if first == len(self._source_ends):
            return range(len(self._starts), len(self._starts))
        if stop <= first:
            start = self._window(first, range(first, first + 1)).start
            return range(start, start)
        held = range(first, stop)
        return range(self._window(first, held).start, self._window(stop - 1, held).stop)

    def _window(self, token: int, held: range) -> range:
        """In the segment of that source token, the output that best matches the tokens `held`."""
        number = bisect.bisect_right(self._first_source, token) - 1
        segment, offset = self._segments[number], self._first_source[number]
        inside = range(max(held.start - offset, 0), min(held.stop - offset, len(segment.source)))
        window = _best_window(segment, inside)
        first_output = self._first_output[number]
        return range(first_output + window.start, first_output + window.stop)


def _best_window(segment: Linked, inside: range) -> range:
    """The run of output tokens with the most links from `inside`, less those from elsewhere."""
    source, output = segment.source, segment.output
    if len(inside) == len(source):
        return range(len(output))
    weights = [0] * len(output)
    for link in segment.links():
        weight = 2 if link.is_certain else 1
        weights[link.output] = weight if link.source in inside else -weight
    best, window = 0, range(0)
    total = start = 0
    for position, weight in enumerate(weights):
        if total <= 0:
            total, start = 0, position
        total += weight
        if total > best:
            best, window = total, range(start, position + 1)
    if not window:  # The model dropped these words.
        words = [position for position, token in enumerate(output) if is_word(token)] or [0]
        nearest = words[inside.start * len(words) // len(source)]
        window = range(nearest, nearest + 1)

    # Tokens with no link go with a pair that reaches their end of the segment.
    start, stop = window.start, window.stop
    if not any(map(is_word, source[: inside.start])):
        while start > 0 and weights[start - 1] == 0:
            start -= 1
    if not any(map(is_word, source[inside.stop :])):
        holds_the_end = inside.stop == len(source)
        while stop < len(output) and not weights[stop] and (holds_the_end or is_word(output[stop])):
            stop += 1
    return range(start, stop)
