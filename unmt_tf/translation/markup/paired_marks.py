"""Puts pairs of tags, quotation marks and brackets around the matching words of a translation.

The model never sees these marks, so word links decide where they go. However wrong the links are,
each pair comes out exactly once, inside the same outer pair and around the same protected spans.
"""

import bisect
import itertools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from data_prep.tokenization.tokens import GLUE, PROTECTED
from unmt_tf.translation.markup.spans import CLOSED_LATER, OPENED_EARLIER, Span
from unmt_tf.translation.markup.word_links import TokenLink, is_word

# The most characters expected between two tokens: a space, and what Moses may have rewritten.
_SLACK = 3
# The offsets, in tokens, at which a pair looks for a word that no other pair has taken.
_NEAREST_FIRST = sorted(range(-20, 21), key=abs)


@dataclass
class MarkPair:
    """An opening and a closing mark in the source, with the pairs nested inside them.

    `start` and `end` are their character offsets in the source text without any marks.
    """

    opening: Span
    start: int
    closing: Span | None = None
    end: int = 0
    inner: list["MarkPair"] = field(default_factory=list)


class Mark(NamedTuple):
    """One half of a pair, with the character offset at which it goes into the translation."""

    pair: MarkPair
    span: Span
    offset: int


class LinkedSegment(NamedTuple):
    """A segment's source and output tokens, and a function that computes their links on demand."""

    source: list[str]
    output: list[str]
    links: Callable[[], list[TokenLink]]


def token_offsets(tokens: Sequence[str], text: str) -> tuple[list[int], list[int]]:
    """Returns the offsets in the text at which each token starts, and those at which each ends.

    A token that the tokenizer rewrote cannot be found, and gets an empty range.
    """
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


class MarkPlacer:
    """Decides where the pairs of one text run go in its translation.

    All ranges are of token positions, counted through all of the text run's segments.
    """

    def __init__(self, segments: Sequence[LinkedSegment], source: str, translation: str) -> None:
        """`source` and `translation` are the texts that the segments' tokens spell."""
        self._segments, self._source, self._translation = segments, source, translation
        self._first_source = [0, *itertools.accumulate(len(part.source) for part in segments)]
        self._first_output = [0, *itertools.accumulate(len(part.output) for part in segments)]
        sources = self._sources = [token for part in segments for token in part.source]
        outputs = [token for part in segments for token in part.output]
        self._source_starts, self._source_ends = token_offsets(sources, source)
        self._output_starts, self._output_ends = token_offsets(outputs, translation)
        # Protected spans keep their order, so these two lists match.
        self._protected_in_source = [i for i, token in enumerate(sources) if PROTECTED in token]
        self._protected_in_output = [j for j, token in enumerate(outputs) if PROTECTED in token]
        self._is_protected = [PROTECTED in token for token in outputs]
        self._is_word = list(map(is_word, outputs))

    def place(self, pairs: Sequence[MarkPair]) -> Iterator[Mark]:
        """Yields both halves of every pair, including nested ones, in the translation's order."""
        return self._marks(pairs, range(len(self._output_starts)), 0, len(self._translation))

    def matching_space(self, offset: int) -> int | None:
        """Returns the offset of the translation's space that matches the source's at `offset`.

        That is the space before the next word's translation, or after the previous word's, which
        is preferred if that word is a number. There may be none.
        """
        right = bisect.bisect_right(self._source_ends, offset)
        if not 0 < right < len(self._source_ends):
            return None
        before, after = (self._match(range(token, token + 1)) for token in (right - 1, right))
        offsets = [self._output_starts[after.start] - 1, self._output_ends[before[-1]]]
        if not is_word(self._sources[right]):  # Only some languages have a space before a mark.
            offsets = [] if self._is_word[after.start] else offsets[:1]
        elif not self._sources[right - 1].isalpha():
            offsets.reverse()
        return next((i for i in offsets if i >= 0 and self._translation[i : i + 1] == " "), None)

    def _marks(self, pairs: Sequence[MarkPair], room: range, low: int, high: int) -> Iterator[Mark]:
        """Yields the marks of sibling pairs, and of the pairs inside them.

        They must lie within the output tokens `room`, which span the characters `low` to `high`.
        """
        for tokens, pair in self._in_output_order(pairs, room):
            opens = high if tokens.start == room.stop else self._output_starts[tokens.start]
            if not tokens and tokens.start and self._source[pair.start - 1 : pair.start].strip():
                opens = self._output_ends[tokens.start - 1]  # It touched the word before it.
            opens = min(max(opens, low), high)
            low = max(self._output_ends[tokens[-1]], opens) if tokens else opens
            assert pair.closing
            yield Mark(pair, pair.opening, opens)
            yield from self._marks(pair.inner, tokens, opens, low)
            yield Mark(pair, pair.closing, low)

    def _in_output_order(
        self, pairs: Sequence[MarkPair], room: range
    ) -> list[tuple[range, MarkPair]]:
        """Returns each sibling pair with its output tokens.

        A pair that began before this text run stays first, and one that ends after it stays last.
        """
        first, last = [], []
        if pairs and pairs[0].opening is OPENED_EARLIER:
            if pairs[0].closing is CLOSED_LATER:
                return [(room, pairs[0])]
            cut = min(self._cuts(self._enclosed(pairs[0]).stop, room))
            first = [(range(room.start, cut), pairs[0])]
            pairs, room = pairs[1:], range(cut, room.stop)
        if pairs and pairs[-1].closing is CLOSED_LATER:
            cut = max(self._cuts(self._enclosed(pairs[-1]).start, room))
            last = [(range(cut, room.stop), pairs[-1])]
            pairs, room = pairs[:-1], range(room.start, cut)
        placed = zip(self._ranges(pairs, room), pairs, strict=True)
        return [*first, *sorted(placed, key=lambda item: (item[0].start, item[0].stop)), *last]

    def _cuts(self, token: int, room: range) -> tuple[int, int]:
        """Returns where the output for the source before `token` ends, and where the rest starts.

        Both positions lie in `room`, and have the same protected spans on each side as `token`.
        """
        before, after = range(token), range(token, len(self._source_ends))
        low = self._protected_range(before).stop
        high = (self._protected_range(after) or range(room.stop, room.stop)).start
        ends = range(self._match(before).stop if before else 0, self._match(after).start)
        ends = _within(_within(ends, range(low, high)), room)
        return ends.start, ends.stop

    def _ranges(self, pairs: Sequence[MarkPair], room: range) -> list[range]:
        """Returns the output tokens that each sibling pair encloses. The ranges do not overlap.

        A pair's match is the output that translates its content, but matches can overlap. So each
        pair first takes its own protected spans, or else one word, and then grows into its match.
        """
        enclosed = [self._enclosed(pair) for pair in pairs]
        matches = [_within(self._match(tokens), room) for tokens in enclosed]
        ranges = [_within(self._protected_range(tokens), room) for tokens in enclosed]
        taken = {token for tokens in ranges for token in tokens}

        def is_free(token: int) -> bool:
            return token in room and token not in taken and not self._is_protected[token]

        # Pairs with the shortest matches have the least choice, so they take their word first.
        for index in sorted(range(len(pairs)), key=lambda index: len(matches[index])):
            if ranges[index]:
                continue
            match = matches[index]
            middle = (match.start + match.stop - 1) // 2
            segment = self._segment_around(middle) if enclosed[index] else range(0)
            nearby = (middle + step for step in _NEAREST_FIRST if middle + step in segment)
            # Prefer a token inside the match, then a word, and then the nearest.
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

    def _segment_around(self, token: int) -> range:
        """Returns the output tokens of the segment that has this one, which no pair may leave."""
        number = bisect.bisect_right(self._first_output, token, hi=len(self._segments))
        return range(self._first_output[number - 1], self._first_output[number])

    def _enclosed(self, pair: MarkPair) -> range:
        """Returns the source tokens that the pair encloses."""
        first = bisect.bisect_right(self._source_ends, pair.start)
        stop = bisect.bisect_left(self._source_starts, pair.end) if pair.end > pair.start else first
        return range(first, stop)

    def _protected_range(self, enclosed: range) -> range:
        """Returns the output range from the first to the last protected span among these tokens."""
        first, stop = (
            bisect.bisect_left(self._protected_in_source, i)
            for i in (enclosed.start, enclosed.stop)
        )
        return (
            range(self._protected_in_output[first], self._protected_in_output[stop - 1] + 1)
            if stop > first
            else range(0)
        )

    def _match(self, enclosed: range) -> range:
        """Returns the output that translates these source tokens, across any number of segments."""
        if enclosed and all(PROTECTED in self._sources[i] for i in enclosed):
            return self._protected_range(enclosed)
        if enclosed.start == len(self._source_ends):
            return range(len(self._output_starts), len(self._output_starts))
        if not enclosed and not enclosed.start:
            return range(0)
        if not enclosed:
            start = self._window(enclosed.start, range(enclosed.start, enclosed.start + 1)).start
            return range(start, start)
        return range(
            self._window(enclosed[0], enclosed).start, self._window(enclosed[-1], enclosed).stop
        )

    def _window(self, token: int, enclosed: range) -> range:
        """Returns the output that best matches `enclosed`, in the segment that has `token`."""
        number = bisect.bisect_right(self._first_source, token) - 1
        segment, offset = self._segments[number], self._first_source[number]
        inside = range(
            max(enclosed.start - offset, 0), min(enclosed.stop - offset, len(segment.source))
        )
        window = _best_window(segment, inside)
        first_output = self._first_output[number]
        return range(first_output + window.start, first_output + window.stop)


def _within(tokens: range, room: range) -> range:
    """Returns `tokens` with both ends clamped to `room`."""
    start, stop = (min(max(end, room.start), room.stop) for end in (tokens.start, tokens.stop))
    return range(start, stop)


def _best_window(segment: LinkedSegment, inside: range) -> range:
    """Returns the run of output tokens that best translates the source tokens `inside`.

    A link from `inside` counts for a run and any other link against it, double if it is certain.
    """
    source, output = segment.source, segment.output
    if len(inside) == len(source):
        return range(len(output))
    weights = [0] * len(output)
    for link in segment.links():
        weight = 2 if link.is_certain else 1
        weights[link.output] = weight if link.source in inside else -weight
    # Kadane's algorithm finds the run with the highest sum.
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
    return _extended_to_edges(window, weights, segment, inside)


def _extended_to_edges(
    window: range, weights: Sequence[int], segment: LinkedSegment, inside: range
) -> range:
    """Adds unlinked tokens to the window on each side where `inside` reaches the source's edge."""
    source, output = segment.source, segment.output
    start, stop = window.start, window.stop
    if not any(map(is_word, source[: inside.start])):
        while start > 0 and weights[start - 1] == 0:
            start -= 1
    if not any(map(is_word, source[inside.stop :])):
        includes_last_token = inside.stop == len(source)
        while (
            stop < len(output)
            and not weights[stop]
            and (includes_last_token or is_word(output[stop]))
        ):
            stop += 1
    return range(start, stop)
