"""Gives a stored translation the tags and protected spans of the sentence that it replaces."""

import functools

from data_prep.common.direction import Direction
from data_prep.tokenization.tokens import PROTECTED, tokenize
from data_prep.vocabulary.pipeline import TextPipeline
from unmt_tf.translation.markup.paired_marks import LinkedSegment, MarkPair, MarkPlacer
from unmt_tf.translation.markup.spans import CLOSED_LATER, OPENED_EARLIER, Kind, Passage, Span
from unmt_tf.translation.markup.word_links import link_words


def with_markup_of(
    source: Passage, translation: str, pipeline: TextPipeline, direction: Direction
) -> list[Span] | None:
    """Returns the translation as spans, with each pair of `source` around the matching words.

    It returns None if the translation lacks one of the source's protected spans, which would be
    lost. `source` has no breaks, and its pairs may begin before it or end after it.
    """
    protected = [span for span in source if span.kind is Kind.PROTECTED]
    text = _with_substitutes(translation.replace(PROTECTED, ""), protected)
    if text is None:
        return None
    source_text, pairs = _without_marks(source)
    marks: list[tuple[Span, int]] = []
    if pairs:
        tokens = [tokenize(" ".join(one.split())) for one in (source_text, text)]
        link = functools.cache(lambda: link_words(tokens[0], tokens[1], pipeline, direction))
        placer = MarkPlacer([LinkedSegment(tokens[0], tokens[1], link)], source_text, text)
        marks = [(mark.span, mark.offset) for mark in placer.place(pairs)]

    spans, position, remaining = [], 0, iter(protected)
    for mark, offset in [*marks, (CLOSED_LATER, len(text))]:
        first, *rest = text[position:offset].split(PROTECTED)
        spans.append(Span(Kind.TEXT, first))
        for after in rest:
            spans += [next(remaining), Span(Kind.TEXT, after)]
        if mark is not OPENED_EARLIER and mark is not CLOSED_LATER:
            spans.append(mark)
        position = offset
    return spans


def _with_substitutes(translation: str, protected: Passage) -> str | None:
    """Returns the text with PROTECTED for each of the spans, or None unless all are in order."""
    parts = []
    for span in protected:
        before, found, translation = translation.partition(span.text or PROTECTED)
        if not found:
            return None
        parts.append(before)
    return PROTECTED.join([*parts, translation])


def _without_marks(source: Passage) -> tuple[str, list[MarkPair]]:
    """Returns the source's text with PROTECTED for each protected span, and its outermost pairs."""
    text = ""
    root = MarkPair(OPENED_EARLIER, 0)
    opened = [root]
    for span in source:
        if span.kind is Kind.OPEN:
            opened[-1].inner.append(MarkPair(span, len(text)))
            opened.append(opened[-1].inner[-1])
        elif span.kind is Kind.CLOSE and len(opened) == 1:  # It holds everything so far.
            root.inner = [MarkPair(OPENED_EARLIER, 0, span, len(text), root.inner)]
        elif span.kind is Kind.CLOSE:
            pair = opened.pop()
            pair.closing, pair.end = span, len(text)
        else:
            text += span.text if span.kind is Kind.TEXT else PROTECTED
    for pair in opened[1:]:
        pair.closing, pair.end = CLOSED_LATER, len(text)
    return text, root.inner
