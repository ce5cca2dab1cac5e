"""The text side of translation, around any model that translates ids. Only the words change."""

import functools
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from data_prep.common.direction import Direction
from data_prep.tokenization.tokens import GLUE, PROTECTED
from data_prep.vocabulary.codec import Encoded
from data_prep.vocabulary.pipeline import TextPipeline
from unmt_tf.translation.markup import repairs
from unmt_tf.translation.markup.glossary import NO_GLOSSARY, Glossary
from unmt_tf.translation.markup.span_finder import find_spans
from unmt_tf.translation.markup.spans import (
    Passage,
    Span,
    between_breaks,
    has_letters,
    paired,
    text_of,
)
from unmt_tf.translation.markup.text_runs import TextRun
from unmt_tf.translation.markup.word_links import TokenLink, is_word, link_words

Ids = list[int]
TranslateIds = Callable[[list[Ids]], list[Ids]]


class Segment(NamedTuple):
    """A part of a line that went through the model."""

    source: list[str]
    output: list[str]  # empty if the model wrote no word, so that the lexicon had to step in
    source_ids: Ids
    output_ids: Ids


class SegmentAlignment(NamedTuple):
    """A segment's tokens as a reader sees them."""

    source: list[str]
    output: list[str]
    links: list[TokenLink]


class Translation(NamedTuple):
    text: str
    segments: list[Segment]
    pieces: Passage = ()
    alignments: Sequence[SegmentAlignment] = ()


def translate_passages(
    pipeline: TextPipeline,
    passages: Iterable[Passage],
    direction: Direction,
    translate_ids: TranslateIds,
    glossary: Glossary = NO_GLOSSARY,
    with_alignments: bool = False,
) -> list[Translation]:
    """`translate_ids` is the model. It is called once, with the segments of all the passages."""
    parts_by_passage = [_parts(passage, pipeline, direction, glossary) for passage in passages]
    sources = [
        _encoded(cell, source, pipeline, direction)
        for parts in parts_by_passage
        for cell in parts
        if isinstance(cell, TextRun)
        for source in cell.sources
        if pipeline.needs_model(source, direction)
    ]
    outputs = translate_ids([source.ids for source in sources]) if sources else []
    from_model = zip(sources, outputs, strict=True)
    return [
        _translation(parts, from_model, pipeline, direction, with_alignments)
        for parts in parts_by_passage
    ]


def _parts(
    passage: Passage, pipeline: TextPipeline, direction: Direction, glossary: Glossary
) -> list[TextRun | Passage]:
    """The cells to translate, and the pieces between them."""
    # The prose tokenizer keeps quotation marks and brackets between its segments by itself.
    pieces = paired(find_spans(passage, glossary, hides_quotes=pipeline.tokenizer != "prose"))
    return [
        TextRun(part, pipeline, direction) if has_letters(part) else part
        for part in between_breaks(pieces)
    ]


def _encoded(
    cell: TextRun, source: list[str], pipeline: TextPipeline, direction: Direction
) -> Encoded:
    codec = pipeline.codecs[direction.source]
    protected = {
        token: cell.shown([token], is_source=True)[0] for token in source if PROTECTED in token
    }
    tokens = source
    if repairs.is_in_capitals(source):  # A cased vocabulary would spell them letter by letter.
        known = {token: token.lower() for token in source if token.lower() in codec.word_ids}
        tokens = [codec.casing.forms.get(word, word) for word in map(known.get, source, source)]
    return codec.encode(tokens, protected=protected)


def _translation(
    parts: Sequence[TextRun | Passage],
    from_model: Iterator[tuple[Encoded, Ids]],
    pipeline: TextPipeline,
    direction: Direction,
    with_alignments: bool,
) -> Translation:
    pieces: list[Span] = []
    segments, alignments = [], []
    for cell in parts:
        if not isinstance(cell, TextRun):
            pieces += cell
            continue
        outputs = []
        for source in cell.sources:
            output: list[str] = []
            if pipeline.needs_model(source, direction):
                encoded, output_ids = next(from_model)
                output = _model_output(output_ids, encoded, source, pipeline, direction)
                shown = cell.shown(source, is_source=True), cell.shown(output, is_source=False)
                segments.append(Segment(*shown, encoded.ids, output_ids))
            outputs.append(_finished(output, source, pipeline, direction))
        if len(outputs) == 1 and pipeline.expansion[direction.target] == 1:
            links = functools.partial(link_words, source, outputs[0], pipeline, direction)
            outputs[0] = repairs.without_padding(outputs[0], source, links)
        known = pipeline.codecs[direction.target].word_ids
        outputs[-1] = repairs.with_final_mark(outputs[-1], cell.sources[-1], known)
        linked = cell.linked(outputs)
        pieces += cell.pieces(linked)
        if with_alignments:
            alignments += [
                SegmentAlignment(
                    [token.strip(GLUE) for token in cell.shown(source, is_source=True)],
                    [token.strip(GLUE) for token in cell.shown(output, is_source=False)],
                    links(),
                )
                for source, output, links in linked
                if any(map(is_word, source))
            ]
    return Translation(text_of(pieces), segments, [p for p in pieces if p.text], alignments)


def _model_output(
    ids: Ids, encoded: Encoded, source: list[str], pipeline: TextPipeline, direction: Direction
) -> list[str]:
    """Its tokens with the copied ones, or none if that makes no word."""
    output = pipeline.restore(ids, encoded, direction)
    copied = pipeline.copies(encoded, direction)
    output = repairs.without_new_symbols(repairs.in_source_order(output, source, copied), source)
    return output if any(map(is_word, output)) else []


def _finished(
    output: list[str], source: list[str], pipeline: TextPipeline, direction: Direction
) -> list[str]:
    """With no output, the lexicon translates each word."""
    if output:
        output = repairs.without_new_punctuation(output, source)
    else:
        looked_up = zip(pipeline.without_model(source, direction), source, strict=True)
        output = [word if is_word(word) else token for word, token in looked_up]
    return repairs.without_new_symbols(pipeline.completed(output, source, direction), source)
