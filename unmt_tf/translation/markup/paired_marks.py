"""Putting pairs of tags, quotation marks and brackets around the matching words of a translation.

Whatever the links say, each pair comes out once, inside the pair that held it before, and around
the same protected spans.
"""

import bisect
import itertools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from data_prep.tokenization.tokens import GLUE, PROTECTED
from unmt_tf.translation.markup.spans import Span
from unmt_tf.translation.markup.word_links import TokenLink, is_word

_SLACK = 3  # characters between two tokens: a space, and what Moses rules may have rewritten
_NEAREST_FIRST = sorted(range(-20, 21), key=abs)  # steps from a pair's match to a free word


@dataclass
class MarkPair:
    opening: Span
    start: int  # characters of the source before it
    closing: Span | None = None
    end: int = 0
    inner: list["MarkPair"] = field(default_factory=list)


class Mark(NamedTuple):
    pair: MarkPair
    piece: Span
    offset: int  # characters of the translation before it


class Linked(NamedTuple):
    """A segment. Its links are found only if they are asked for."""

    source: list[str]
    output: list[str]
    links: Callable[[], list[TokenLink]]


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
    """Its ranges are of tokens, counted through all the segments."""

    def __init__(self, segments: Sequence[Linked], source: str, translation: str) -> None:
        self._segments = segments
        self._first_source = [0, *itertools.accumulate(len(part.source) for part in segments)]
        self._first_output = [0, *itertools.accumulate(len(part.output) for part in segments)]
        sources = [token for part in segments for token in part.source]
        outputs = [token for part in segments for token in part.output]
        self._source_starts, self._source_ends = token_offsets(sources, source)
        self._starts, self._ends = token_offsets(outputs, translation)
        self._length = len(translation)
        # Protected spans keep their order, so these two lists match.
        self._source_spans = [i for i, token in enumerate(sources) if PROTECTED in token]
        self._spans = [j for j, token in enumerate(outputs) if PROTECTED in token]
        self._is_span = [PROTECTED in token for token in outputs]
        self._is_word = list(map(is_word, outputs))

    def place(self, pairs: Sequence[MarkPair]) -> Iterator[Mark]:
        """Both halves of every pair, in the translation's order."""
        return self._marks(pairs, range(len(self._starts)), 0, self._length)

    def _marks(self, pairs: Sequence[MarkPair], room: range, low: int, high: int) -> Iterator[Mark]:
        """Of pairs side by side in the tokens of `room`, whose characters are `low` to `high`."""
        placed = zip(self._ranges(pairs, room), pairs, strict=True)
        for tokens, pair in sorted(placed, key=lambda item: (item[0].start, item[0].stop)):
            opens = high if tokens.start == room.stop else self._starts[tokens.start]
            opens = min(max(opens, low), high)
            low = max(self._ends[tokens[-1]], opens) if tokens else opens
            assert pair.closing
            yield Mark(pair, pair.opening, opens)
            yield from self._marks(pair.inner, tokens, opens, low)
            yield Mark(pair, pair.closing, low)

    def _ranges(self, pairs: Sequence[MarkPair], room: range) -> list[range]:
        """Each pair takes its own spans, or else one word, and then grows towards its match."""
        held = [self._held(pair) for pair in pairs]
        matches = [_within(self._match(tokens), room) for tokens in held]
        ranges = [_within(self._own_spans(tokens), room) for tokens in held]
        taken = {token for tokens in ranges for token in tokens}

        def is_free(token: int) -> bool:
            return token in room and token not in taken and not self._is_span[token]

        for index in sorted(range(len(pairs)), key=lambda index: len(matches[index])):
            if ranges[index]:
                continue
            match = matches[index]
            middle = (match.start + match.stop - 1) // 2
            nearby = (middle + step for step in _NEAREST_FIRST if held[index])
            free = sorted(
                filter(is_free, nearby), key=lambda j: (j not in match, not self._is_word[j])
            )
            ranges[index] = range(free[0], free[0] + 1) if free else range(match.start, match.start)
            taken.update(free[:1])
        for index, match in enumerate(matches):
            start, stop = ranges[index].start, ranges[index].stop
            while start < stop and start - 1 in match and is_free(start - 1):
                start -= 1
            while start < stop and stop in match and is_free(stop):
                stop += 1
            ranges[index] = range(start, stop)
            taken.update(ranges[index])
        return ranges

    def _held(self, pair: MarkPair) -> range:
        """Its source tokens."""
        first = bisect.bisect_right(self._source_ends, pair.start)
        stop = bisect.bisect_left(self._source_starts, pair.end) if pair.end > pair.start else first
        return range(first, stop)

    def _own_spans(self, held: range) -> range:
        first, stop = (bisect.bisect_left(self._source_spans, i) for i in (held.start, held.stop))
        return range(self._spans[first], self._spans[stop - 1] + 1) if stop > first else range(0)

    def _match(self, held: range) -> range:
        """The output for some source tokens, which may be of several segments."""
        if held.start == len(self._source_ends):
            return range(len(self._starts), len(self._starts))
        if not held:
            start = self._window(held.start, range(held.start, held.start + 1)).start
            return range(start, start)
        return range(self._window(held[0], held).start, self._window(held[-1], held).stop)

    def _window(self, token: int, held: range) -> range:
        """In the segment of that source token, the output that best matches the tokens `held`."""
        number = bisect.bisect_right(self._first_source, token) - 1
        segment, offset = self._segments[number], self._first_source[number]
        inside = range(max(held.start - offset, 0), min(held.stop - offset, len(segment.source)))
        window = _best_window(segment, inside)
        first_output = self._first_output[number]
        return range(first_output + window.start, first_output + window.stop)


def _within(tokens: range, room: range) -> range:
    return range(*(min(max(end, room.start), room.stop) for end in (tokens.start, tokens.stop)))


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
