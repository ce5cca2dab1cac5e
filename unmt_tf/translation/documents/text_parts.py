"""Builds a slot from text with inline markup, and remembers how the source wrote each part.

HTML and Markdown read a passage differently from how it is written: entities are decoded, and
lines are joined. Whatever translation leaves unchanged gets its source's spelling back.
"""

import itertools
from collections import defaultdict, deque
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from unmt_tf.translation.documents.base import Slot, combined, template_of
from unmt_tf.translation.markup.spans import Kind, Passage, Span, has_letters, merged_text, text_of


class Part(NamedTuple):
    """A span, with its spelling in the source.

    `inner` has the slots within a span of markup, such as the `alt` text of a tag. Their offsets
    count from the start of the span's text.
    """

    span: Span
    written: str
    inner: Sequence[Slot] = ()

    @classmethod
    def of_text(cls, text: str, written: str) -> "Part":
        """Returns a part with prose to translate."""
        return cls(Span(Kind.TEXT, text), written)

    @classmethod
    def of_markup(
        cls, kind: Kind, written: str, name: str = "", inner: Sequence[Slot] = ()
    ) -> "Part":
        """Returns a part that is written as it is, except for its inner slots."""
        return cls(Span(kind, written, name, is_markup=True), written, inner)


def shifted(slot: Slot, distance: int) -> Slot:
    """Returns the slot with `distance` added to both of its offsets."""
    return slot._replace(start=slot.start + distance, end=slot.end + distance)


def slot_of_parts(
    start: int, end: int, parts: Sequence[Part], write: Callable[[Passage], str]
) -> Slot:
    """Returns the slot that translates the parts as one passage, and fills their inner slots.

    `write` turns the translation into source text. It must escape the spans that are not markup.
    """
    spans = merged_text(part.span for part in parts)
    own_passages = [spans] if has_letters(spans) else []
    inner = combined(
        {part.span.text: template_of(part.span.text, part.inner) for part in parts if part.inner}
    )

    def write_all(*translations: Passage) -> str:
        translation = translations[0] if own_passages else spans
        filled = inner.write(translations[len(own_passages) :])
        return write(
            [
                span._replace(text=filled.get(span.text, span.text)) if span.is_markup else span
                for span in _with_source_spelling(translation, parts)
            ]
        )

    return Slot(start, end, [*own_passages, *inner.passages], write_all)


def _with_source_spelling(translation: Passage, parts: Sequence[Part]) -> Iterator[Span]:
    """Yields the spans. Text between markup that is the same as in the source gets its spelling."""
    spellings: defaultdict[tuple[str, str], deque[str]] = defaultdict(deque)
    for markup, run in _runs(parts):
        text = text_of(part.span for part in run)
        spellings[markup, text].append("".join(part.written for part in run))
    for markup, run in _runs([Part(span, span.text) for span in translation]):
        spans = [part.span for part in run]
        waiting = spellings.get((markup, text_of(spans)))
        if waiting and not spans[0].is_markup:
            yield Span(Kind.TEXT, waiting.popleft(), is_markup=True)
        else:
            yield from spans


def _runs(parts: Sequence[Part]) -> Iterator[tuple[str, list[Part]]]:
    """Yields each run of markup and each run of other parts, with the last markup before it."""
    markup = ""
    visible_parts = (part for part in parts if part.span.text)
    for is_markup, group in itertools.groupby(visible_parts, lambda part: part.span.is_markup):
        run = list(group)
        yield markup, run
        if is_markup:
            markup = run[-1].span.text
