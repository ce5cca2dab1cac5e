"""Finds stored sentences in passages, and keeps the model away from their translations.

A stored text matches from one sentence boundary to another. Its translation takes its place as
breaks, which translation copies. So offsets into the result need no correction afterwards.
"""

import bisect
import itertools
from collections.abc import Callable, Iterator, Sequence

import regex

from data_prep.common.direction import Direction
from data_prep.vocabulary.orthography import Orthography
from data_prep.vocabulary.pipeline import TextPipeline
from unmt_tf.translation.markup.glossary import NO_GLOSSARY
from unmt_tf.translation.markup.memory import Memory
from unmt_tf.translation.markup.memory_markup import with_markup_of
from unmt_tf.translation.markup.passage_translation import Translation
from unmt_tf.translation.markup.span_finder import find_spans
from unmt_tf.translation.markup.spans import Kind, Passage, Span, paired

_STORED = "stored translation"  # the name of a break that is really text
_LOCKED = "locked"  # the name of text that a document protects
_HALVES = (Kind.OPEN, Kind.CLOSE)
# A match inside a passage crosses at most this many boundaries, which keeps the search linear.
_MAX_BOUNDARIES = 16
# While boundaries are sought, these stand for each character of the spans that are not prose.
_OPAQUE, _BREAK, _MARK = "\ufffc", "\ufffa", "\ufffb"
_TERMINAL = r"[\p{Sentence_Terminal}…:]"
_CLOSER = rf"(?<closer>[\p{{Pe}}\p{{Quotation_Mark}}]|{_MARK}++|\p{{Zs}}»(?!\w))"
_OPENER = regex.compile(rf"\s*+(?:[\p{{Ps}}\p{{Quotation_Mark}}]|{_MARK}++)")
_SENTENCE_END = regex.compile(
    # A footnote may follow the closing mark, and some scripts have no space after that mark.
    rf"(?<!{_TERMINAL})(?<marks>{_TERMINAL}++)(?:{_CLOSER}|(?<closer>{_OPAQUE}++))*+"
    rf"(?:(?=[\s{_BREAK}]|$)|(?<=[。！？：][\p{{Pe}}{_MARK}]*))"
    # A heading has no closing mark. The last branch keeps the search linear.
    rf"|{_CLOSER}++(?=\s*+(?:{_BREAK}|$))|{_CLOSER}++(*SKIP)(*FAIL)"
)
_LAST_QUOTES = regex.compile(r"(?r)[\p{Ps}\p{Quotation_Mark}]*+(?:«\p{Zs})?").match
_FIRST_QUOTES = regex.compile(r"(?:\p{Zs}»(?!\w))?[\p{Pe}\p{Quotation_Mark}]*+").match
_WORD_BEFORE = regex.compile(r"(?r)\w*+").match
_WORD_AFTER = regex.compile(rf"[^\w{_OPAQUE}]{{0,20}}+(\w*+)").match
_LINE_BREAK = regex.compile(r"(?<!\s)\s*?[\n\r]\s*+")


def translate_with_memory(
    pipeline: TextPipeline,
    passages: Sequence[Passage],
    direction: Direction,
    memory: Memory,
    translate: Callable[[Sequence[Passage]], list[Translation]],
) -> list[Translation]:
    """Returns each passage's translation. What `memory` lacks is left to one `translate` call."""
    if not memory:
        return translate(passages)
    recalled = [_with_stored(passage, pipeline, direction, memory) for passage in passages]
    return [found._replace(spans=list(map(_as_text, found.spans))) for found in translate(recalled)]


def sentence_ends(text: str, orthography: Orthography) -> Iterator[list[int]]:
    """Yields where each sentence ends: after its closing mark, and after each quote or bracket.

    A colon before a capital counts as a closing mark, and the stop of an abbreviation does not.
    """
    has_capitals = not text.islower()
    for found in _SENTENCE_END.finditer(text):
        word, next_word = _WORD_BEFORE(text, 0, found.start())[0], _WORD_AFTER(text, found.end())[1]
        marks = found["marks"] or ""
        if marks.endswith((".", "…", ":")) and next_word[:1].islower() and has_capitals:
            continue
        is_abbreviation = marks == "." and next_word and orthography.is_abbreviation(word)
        if not is_abbreviation or orthography.starts_sentence(next_word):
            yield [found.start() + len(marks), *found.ends("closer")]


def _as_text(span: Span) -> Span:
    return Span(Kind.TEXT, span.text) if span.name == _STORED else span


def _with_stored(
    passage: Passage, pipeline: TextPipeline, direction: Direction, memory: Memory
) -> Passage:
    """Returns the passage with each stored sentence replaced by its translation.

    Marks in the text itself, such as `**`, are first taken to be a part of the stored sentence,
    and then to be markup around its words.
    """
    for reads_marks in (True, False):
        search = _Search(passage, reads_marks)
        passage = search.replaced(pipeline, direction, memory) or passage
        if not search.has_marks:
            break
    return passage


class _Search:
    """One passage's spans, and the text in which stored sentences are sought."""

    def __init__(self, passage: Passage, reads_marks: bool) -> None:
        given = [_named_if_locked(span) for span in passage]
        given_ids = {id(span) for span in given if span.kind is not Kind.TEXT}
        found = find_spans(given, NO_GLOSSARY, hides_quotes=False)
        self.has_marks = False
        self._spans: list[Span] = []  # What the document did not single out is TEXT again here.
        texts, masks = [], []
        for span, is_given in zip(paired(found), (id(s) in given_ids for s in found), strict=True):
            is_half = span.kind in _HALVES
            self.has_marks |= is_half and not is_given
            if is_half and (is_given or not reads_marks):
                text = mask = ""
            elif is_given and span.kind is Kind.BREAK:
                text, mask = "\0", _BREAK
            else:
                text, mask = span.text, _masked(span)
                span = span if is_given else Span(Kind.TEXT, text)
            if span.kind is Kind.TEXT and not text:
                continue
            self._spans.append(span)
            texts.append(text)
            masks.append(mask)
        self._text, self._masked = "".join(texts), "".join(masks)
        self._starts = [0, *itertools.accumulate(map(len, texts))]

    def replaced(
        self, pipeline: TextPipeline, direction: Direction, memory: Memory
    ) -> list[Span] | None:
        """Returns the spans with the stored translations, or None if nothing matches.

        Of the matches at one place, the longest wins.
        """
        boundaries = self._boundaries(pipeline.orthographies[direction.source])
        result: list[Span] = []
        done = 0
        for start, end in self._candidates(boundaries):
            source = self._text[start:end]
            if start < done or not (entry := memory.find(source, direction)):
                continue
            translation = entry.translation
            if "\n" not in source:  # One line must give one line.
                translation = _LINE_BREAK.sub(" ", translation)
            own = self._between(start, end)
            if placed := with_markup_of(own, translation, pipeline, direction):
                # The model would not know on which side its quotation marks need a space.
                opening = _LAST_QUOTES(self._masked, done, start).start()
                closing = _FIRST_QUOTES(self._masked, end).end()
                placed = [*self._between(opening, start), *placed, *self._between(end, closing)]
                edge = Span(Kind.BREAK, "")
                result += [*self._between(done, opening), edge, *map(_as_break, placed), edge]
                done = closing
        return result + self._between(done, len(self._text) + 1) if done else None

    def _boundaries(self, orthography: Orthography) -> list[int]:
        """Returns the offsets at which a stored text may start or end, in order."""
        offsets = {0, len(self._text)}
        for layout in regex.finditer(f"{_BREAK}++", self._masked):
            offsets.update(layout.span())
        offsets.update(*(found.span() for found in regex.finditer("\0", self._text)))
        offsets.update(*sentence_ends(self._masked, orthography))
        for offset in list(offsets):
            for _ in range(_MAX_BOUNDARIES):
                if not (opener := _OPENER.match(self._masked, offset)):
                    break
                offsets.add(offset := opener.end())
        return sorted(offsets)

    def _candidates(self, boundaries: Sequence[int]) -> Iterator[tuple[int, int]]:
        """Yields the ranges that may be stored, without the space around them, longest first."""
        for between_breaks in regex.finditer("[^\0]++", self._text):
            first, last = (bisect.bisect_left(boundaries, at) for at in between_breaks.span())
            for index in range(first, last):
                ends = set(boundaries[index + 1 : min(index + _MAX_BOUNDARIES, last) + 1])
                if index == first:
                    ends.add(boundaries[last])
                for end in sorted(ends, reverse=True):
                    text = self._text[boundaries[index] : end]
                    if text.strip():
                        yield end - len(text.lstrip()), boundaries[index] + len(text.rstrip())

    def _between(self, start: int, end: int) -> list[Span]:
        """Returns the spans of a range, so that neighbouring ranges share none and lose none.

        At the edge of a range, an opening mark goes with the text after it, and a closing mark
        with the text before it.
        """
        spans = []
        for span, offset in self._touching(start, end):
            if span.kind is not Kind.TEXT:
                spans += [span] if start <= offset < end else []
            elif text := span.text[max(start - offset, 0) : max(end - offset, 0)]:
                spans.append(Span(Kind.TEXT, text))
        return spans

    def _touching(self, start: int, end: int) -> Iterator[tuple[Span, int]]:
        """Yields the spans in and beside a range, each with the offset that it belongs to."""
        first = max(bisect.bisect_left(self._starts, start) - 1, 0)
        stop = min(bisect.bisect_right(self._starts, end), len(self._spans))
        follows_opening = False  # If so, an empty pair is closing, and must stay together.
        for span, offset in zip(self._spans[first:stop], self._starts[first:stop], strict=True):
            is_closing = span.kind is Kind.CLOSE and not follows_opening
            yield span, max(offset - 1, 0) if is_closing else offset
            follows_opening = span.kind is Kind.OPEN or (span.kind is Kind.CLOSE and not is_closing)


def _named_if_locked(span: Span) -> Span:
    """Names a document's protected text, so that `find_spans` passes the span on unchanged."""
    is_locked = span.kind is Kind.PROTECTED and not span.is_markup and not span.name
    return span._replace(name=_LOCKED) if is_locked else span


def _masked(span: Span) -> str:
    if span.kind is Kind.TEXT:
        return span.text
    mask = _MARK if span.kind in _HALVES else _BREAK if span.kind is Kind.BREAK else _OPAQUE
    return mask * len(span.text)


def _as_break(span: Span) -> Span:
    return Span(Kind.BREAK, span.text, _STORED) if span.kind is Kind.TEXT else span
