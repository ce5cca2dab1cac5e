"""Spans, the parts into which a passage is cut before it is translated.

A passage is a line or a paragraph. Its spans separate the prose from everything that translation
must leave unchanged, such as layout, tags, addresses and code.
"""

import enum
import itertools
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

_MAX_DEPTH = 40  # Pairs that are nested more deeply count as unpaired, which bounds recursion.


class Kind(enum.Enum):
    """How translation treats a span."""

    TEXT = enum.auto()  # prose to translate
    PROTECTED = enum.auto()  # protected text, such as a URL, which acts as a word and never changes
    TERM = enum.auto()  # a glossary term, which acts as a word and has a fixed translation
    OPEN = enum.auto()  # an opening tag, quotation mark or bracket, which the model does not see
    CLOSE = enum.auto()  # its closing partner
    OPEN_OR_CLOSE = enum.auto()  # a mark such as `"`, until `paired` decides which it is
    BREAK = enum.auto()  # layout, such as a tab; each side of it is translated on its own


class Span(NamedTuple):
    """A part of a passage.

    Attributes:
        kind: How translation treats it.
        text: Its characters. For a glossary term, this is the translation.
        name: What the two halves of a pair have in common, such as "b" for `<b>` and `</b>`.
            For a glossary term, this is the source text.
        is_markup: Whether a document writes the text unchanged. All other text is escaped.
        unpaired: The kind that an opening or closing span gets if it has no partner.
    """

    kind: Kind
    text: str
    name: str = ""
    is_markup: bool = False
    unpaired: Kind = Kind.BREAK


Passage = Sequence[Span]
HALVES = (Kind.OPEN, Kind.CLOSE, Kind.OPEN_OR_CLOSE)
# The names of the pairs whose content is a unit of its own, unlike a change of formatting.
LINKS = frozenset(["a", "label", "link"])
QUOTES = frozenset(["quote", "single quote"])
PUNCTUATION_PAIRS = QUOTES | {"bracket"}
# In a text run, these stand for the halves of a pair that lie before and after it.
OPENED_EARLIER = Span(Kind.OPEN, "", "continued")
CLOSED_LATER = Span(Kind.CLOSE, "", "continued")


def text_of(spans: Iterable[Span]) -> str:
    """Returns the spans' text, joined."""
    return "".join(span.text for span in spans)


def length_of(spans: Iterable[Span]) -> int:
    """Returns the number of characters in the spans."""
    return sum(len(span.text) for span in spans)


def has_letters(spans: Iterable[Span]) -> bool:
    """Returns whether the spans have anything to translate: letters in prose, or a term."""
    return any(
        span.kind is Kind.TERM or (span.kind is Kind.TEXT and any(map(str.isalpha, span.text)))
        for span in spans
    )


def merged_text(spans: Iterable[Span]) -> list[Span]:
    """Returns the spans with neighbouring TEXT spans joined into one."""
    merged = []
    for is_text, group in itertools.groupby(spans, lambda span: span.kind is Kind.TEXT):
        neighbours = list(group)
        merged += [Span(Kind.TEXT, text_of(neighbours))] if is_text else neighbours
    return merged


def paired(spans: Passage) -> list[Span]:
    """Returns the spans with each opening span matched to its closing partner.

    Only pairs that nest properly come out as OPEN and CLOSE. Any other half of a pair gets its
    `unpaired` kind. Where a document's tags and a pair in its text overlap, the tags win.
    """
    kinds = [span.unpaired if span.kind in HALVES else span.kind for span in spans]
    opened: list[int] = []  # the indices of the spans that still wait for a partner
    for index, span in enumerate(spans):
        may_close = span.kind in (Kind.CLOSE, Kind.OPEN_OR_CLOSE)
        depth = _depth_of_partner(span, [spans[i] for i in opened]) if may_close else None
        if depth is not None:
            kinds[opened[depth]], kinds[index] = Kind.OPEN, Kind.CLOSE
            del opened[depth:]
        elif span.kind in (Kind.OPEN, Kind.OPEN_OR_CLOSE) and len(opened) < _MAX_DEPTH:
            opened.append(index)
    return [span._replace(kind=kind) for span, kind in zip(spans, kinds, strict=True)]


def _depth_of_partner(closing: Span, opened: Passage) -> int | None:
    """Returns the index in `opened` of the span that `closing` closes, or None."""
    for depth in reversed(range(len(opened))):
        if (opened[depth].name, opened[depth].is_markup) == (closing.name, closing.is_markup):
            return depth
        if opened[depth].is_markup and not closing.is_markup:
            break
    return None


def between_breaks(spans: Passage) -> Iterator[list[Span]]:
    """Yields each run of spans between two breaks, and each BREAK as a list of its own.

    The spans must have been through `paired`. A pair that has a break inside is completed in each
    of its runs by OPENED_EARLIER or CLOSED_LATER, so that every run is balanced.
    """
    run: list[Span] = []
    depth = 0
    for span in spans:
        if span.kind is Kind.BREAK:
            yield from (run + [CLOSED_LATER] * depth, [span])
            run = [OPENED_EARLIER] * depth
        else:
            run.append(span)
            depth += (span.kind is Kind.OPEN) - (span.kind is Kind.CLOSE)
    yield run


# HTML elements, by their effect on the sentence around them.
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
# The content of these elements is not prose.
INLINE_CODE = frozenset(["code", "kbd", "math", "samp", "sub", "sup", "svg", "tt", "var"])
BLOCK_CODE = frozenset(["pre", "script", "style", "textarea"])
VOID = frozenset("area base br col embed hr img input link meta param source track wbr".split())


def is_inline(name: str) -> bool:
    """Returns whether the HTML element with this lower-case name can be inside a sentence."""
    return name in _INLINE or name in INLINE_CODE or name in _LIKE_A_WORD


def tag_span(tag: str, name: str) -> Span:
    """Returns the span for an HTML tag in plain text, given its element's lower-case name.

    An unknown tag with no partner is a placeholder to protect, as in `cat <file>`.
    """
    if name in _BLOCKS:
        kind = Kind.BREAK
    elif name in _LIKE_A_WORD or tag.endswith("/>"):
        kind = Kind.PROTECTED
    else:
        kind = Kind.CLOSE if tag.startswith("</") else Kind.OPEN
    return Span(kind, tag, name, unpaired=Kind.BREAK if is_inline(name) else Kind.PROTECTED)
