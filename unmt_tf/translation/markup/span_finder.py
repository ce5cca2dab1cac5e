"""Cuts the text of a passage into prose and everything else.

The search has four steps: `delimited` parts, emphasis, `chunks` that are not words, and quotation
marks and brackets. Each step reads a copy of the text in which the earlier results are masked.
"""

import bisect
from collections.abc import Iterator, Mapping, Sequence

import regex

from data_prep.tokenization.tokens import ALPHANUMERIC
from unmt_tf.translation.markup.chunks import OPAQUE, protected_ranges
from unmt_tf.translation.markup.delimited import Found, find_delimited, find_emphasis, mask_for
from unmt_tf.translation.markup.glossary import Glossary
from unmt_tf.translation.markup.invisible import (
    DIRECTION_CLOSERS,
    DIRECTION_MARKS,
    DIRECTION_OPENERS,
    cleaned,
)
from unmt_tf.translation.markup.spans import Kind, Passage, Span, merged_text

_DIRECTION = (
    rf"(?<direction>[{DIRECTION_MARKS}]++)"
    rf"|(?<embedding>(?<opens>[{DIRECTION_OPENERS}])|[{DIRECTION_CLOSERS}])"
)
_DIRECTIONS_ONLY = regex.compile(_DIRECTION)
# A space on the inner side of a guillemet or a bracket is a part of that mark.
_MARKS = regex.compile(
    rf"{_DIRECTION}|(?<quote>(?<!\S)[«‹]\p{{Zs}}|\p{{Zs}}[»›](?!\w)"
    r"|(?!(?<=\p{L})['’‘]\p{L})\p{Quotation_Mark})"
    r"|(?<opens>(?<!\S)\p{Ps}\p{Zs}|\p{Ps})|\p{Zs}\p{Pe}(?!\w)|\p{Pe}"
)
_SINGLE_QUOTES = frozenset("'‘’‚‛")
_IS_SPACED_LETTER = regex.compile(ALPHANUMERIC).fullmatch
_IS_INSIDE_WORD = regex.compile(rf"(?<={ALPHANUMERIC}).{ALPHANUMERIC}").match
# Most sentences hold nothing to find, and the full search is slow.
_IS_PROSE = regex.compile(
    r"(?:(?!\p{L}\.)[\p{Lu}\p{Ll}]\p{Ll}*+(?:['’-][\p{Lu}\p{Ll}]\p{Ll}*+)*+[.,;:!?]?(?: |$))*+"
).fullmatch


def find_spans(passage: Passage, glossary: Glossary, hides_quotes: bool) -> list[Span]:
    """Returns the passage with its TEXT spans cut into prose, terms, layout and protected spans.

    If `hides_quotes`, quotation marks and brackets become OPEN and CLOSE spans, which the model
    does not see. Otherwise they stay in the prose, for the tokenizer to handle.
    """
    text, masked, given = _as_one_text(passage)
    found = [] if _IS_PROSE(masked) else _find(masked, hides_quotes)
    return list(_spans(text, _with_terms(found, text, glossary), given))


def with_terms(passage: Passage, glossary: Glossary) -> list[Span]:
    """Returns the passage with the glossary's terms cut out of its TEXT spans."""
    spans: list[Span] = []
    for span in merged_text(passage):
        is_text = span.kind is Kind.TEXT
        spans += _spans(span.text, _with_terms([], span.text, glossary), {}) if is_text else [span]
    return spans


def _as_one_text(passage: Passage) -> tuple[str, str, dict[int, Span]]:
    """Returns the passage's text, its masked copy, and the spans that are already final, by offset.

    A final span is one character of the text. Protected text that is not markup is masked but not
    final, because it can be a part of a longer span, as the `%s` of `<a href="%s">` is.
    """
    texts, masks, given, length = [], [], {}, 0
    for span in merged_text(passage):
        if span.kind is Kind.TEXT:
            text = mask = cleaned(span.text)
        elif span.kind is Kind.PROTECTED and not span.is_markup and not span.name:
            text, mask = span.text, OPAQUE * len(span.text)
        else:
            text = mask = mask_for(span)
            given[length] = span
        texts.append(text)
        masks.append(mask)
        length += len(text)
    return "".join(texts), "".join(masks), given


def _find(text: str, hides_quotes: bool) -> list[Found]:
    """Returns everything in the text that is not prose, in order."""
    found = list(find_delimited(text))
    text = _masked(text, found)
    found += (emphasis := list(find_emphasis(text)))
    text = _masked(text, emphasis)
    chunks = list(protected_ranges(text))
    found += [Found(start, end, Span(Kind.PROTECTED, "")) for start, end in chunks]
    text = _masked(text, [Found(start, end, None) for start, end in chunks])
    for mark in (_MARKS if hides_quotes else _DIRECTIONS_ONLY).finditer(text):
        found += _paired_mark(mark)
    return sorted((part for part in found if part.span), key=lambda part: (part.start, part.end))


def _masked(text: str, found: Sequence[Found]) -> str:
    if not found:
        return text
    characters = list(text)
    for start, end, span in found:
        characters[start:end] = mask_for(span) * (end - start)
    return "".join(characters)


def _paired_mark(mark: regex.Match[str]) -> list[Found]:
    """Returns what a quotation mark, a bracket or a direction mark becomes."""
    start, end = mark.span()
    if mark["direction"]:  # As an empty pair, it keeps its place, and the model does not see it.
        opening, closing = (Span(kind, "", "direction") for kind in (Kind.OPEN, Kind.CLOSE))
        return [Found(start, end, opening), Found(end, end, closing)]
    if mark["embedding"] or not mark["quote"]:
        half = Kind.OPEN if mark["opens"] else Kind.CLOSE
        return [Found(start, end, Span(half, "", "embedding" if mark["embedding"] else "bracket"))]
    kind = _opens_or_closes(mark)
    if mark[0] in _SINGLE_QUOTES:  # With no partner, it is an apostrophe.
        return [Found(start, end, Span(kind or Kind.TEXT, "", "single quote", unpaired=Kind.TEXT))]
    unpaired = Kind.TEXT if _IS_INSIDE_WORD(mark.string, start) else Kind.BREAK
    return [Found(start, end, Span(kind or Kind.OPEN_OR_CLOSE, "", "quote", unpaired=unpaired))]


def _opens_or_closes(match: regex.Match[str]) -> Kind | None:
    """Returns whether a mark opens a pair, closes one or may do either. None means neither.

    A mark opens before a word and closes after one, whatever its shape.
    """
    before = match.string[max(0, match.start() - 1) : match.start()]
    after = match.string[match.end() : match.end() + 1]
    opens = not after.isspace() and not _IS_SPACED_LETTER(before)
    closes = not before.isspace() and not _IS_SPACED_LETTER(after)
    if opens and closes:
        return Kind.OPEN_OR_CLOSE
    if opens or closes:
        return Kind.OPEN if opens else Kind.CLOSE
    return None


def _with_terms(found: Sequence[Found], text: str, glossary: Glossary) -> list[Found]:
    """Returns what was found, together with the glossary's terms.

    A term replaces what it covers, as "C++" does, but is not taken from a part of a longer span.
    Of two terms that overlap, the first wins.
    """
    starts, ends = [part.start for part in found], [part.end for part in found]

    def is_inside_a_span(offset: int) -> bool:
        index = bisect.bisect_left(starts, offset) - 1
        return index >= 0 and found[index].end > offset

    merged: list[Found] = []
    used = position = 0
    for start, end, translation in glossary.find(text):
        if start < position or is_inside_a_span(start) or is_inside_a_span(end):
            continue
        merged += found[used : bisect.bisect_right(ends, start)]
        merged.append(Found(start, end, Span(Kind.TERM, translation, text[start:end])))
        used, position = bisect.bisect_right(ends, end), end
    return [*merged, *found[used:]]


def _spans(text: str, found: Sequence[Found], given: Mapping[int, Span]) -> Iterator[Span]:
    """Yields the spans of the text: those found, the prose between them, and those `given`."""
    offsets = list(given)

    def parts(start: int, end: int, span: Span) -> Iterator[Span]:
        first, stop = (bisect.bisect_left(offsets, offset) for offset in (start, end))
        for offset in [*offsets[first:stop], end]:
            if offset > start:
                yield span._replace(text=text[start:offset])
            if offset < end:
                yield given[offset]
            start = offset + 1

    position = 0
    for start, end, span in found:
        assert span
        yield from parts(position, start, Span(Kind.TEXT, ""))
        yield from [span] if span.kind is Kind.TERM or start == end else parts(start, end, span)
        position = end
    yield from parts(position, len(text), Span(Kind.TEXT, ""))
