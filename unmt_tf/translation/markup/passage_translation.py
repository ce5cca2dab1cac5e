"""Translates passages with any model that maps ids to ids, changing nothing but their words.

A passage is cut into text runs at its breaks, and each text run into segments. The model translates
the segments, `repairs` corrects its output, and each text run then gets its markup back.
"""

import functools
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from data_prep.common.direction import Direction
from data_prep.tokenization.tokens import GLUE, PROTECTED
from data_prep.vocabulary.codec import Encoded
from data_prep.vocabulary.pipeline import TextPipeline
from unmt_tf.translation.markup import repairs
from unmt_tf.translation.markup.glossary import NO_GLOSSARY, Glossary
from unmt_tf.translation.markup.labels import with_labels_apart
from unmt_tf.translation.markup.paired_marks import LinkedSegment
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
    """A part of a line that the model translated, as tokens and as ids."""

    source: list[str]
    output: list[str]  # This is empty if the model wrote no word, and the lexicon was used instead.
    source_ids: Ids
    output_ids: Ids


class SegmentAlignment(NamedTuple):
    """A segment's tokens as a reader sees them, and which output token translates which."""

    source: list[str]
    output: list[str]
    links: list[TokenLink]


class Translation(NamedTuple):
    """The translation of one passage.

    Besides the text, it has what the model read and wrote, the text's spans, from which a document
    is written, and the word alignments if they were asked for.
    """

    text: str
    segments: list[Segment]
    spans: Passage = ()
    alignments: Sequence[SegmentAlignment] = ()


def translate_passages(
    pipeline: TextPipeline,
    passages: Iterable[Passage],
    direction: Direction,
    translate_ids: TranslateIds,
    glossary: Glossary = NO_GLOSSARY,
    with_alignments: bool = False,
) -> list[Translation]:
    """Returns the translation of each passage.

    Args:
        pipeline: The model's tokenizers, codecs and lexicons.
        passages: The lines or paragraphs to translate, each as a sequence of spans.
        direction: The source and target language.
        translate_ids: The model. It is called at most once, with the segments of all passages.
        glossary: Terms whose translation is fixed.
        with_alignments: Whether to fill in `Translation.alignments`, which takes extra time.
    """
    parts_by_passage = [_split(passage, pipeline, direction, glossary) for passage in passages]
    text_runs = [part for parts in parts_by_passage for part in parts if isinstance(part, TextRun)]
    sources = [
        _encode(text_run, source, pipeline, direction)
        for text_run in text_runs
        for source in text_run.sources
        if pipeline.needs_model(source, direction)
    ]
    outputs = translate_ids([source.ids for source in sources]) if sources else []
    from_model = zip(sources, outputs, strict=True)
    return [
        _assemble(parts, from_model, pipeline, direction, with_alignments)
        for parts in parts_by_passage
    ]


def _split(
    passage: Passage, pipeline: TextPipeline, direction: Direction, glossary: Glossary
) -> list[TextRun | Passage]:
    """Returns the passage's text runs, and between them the spans with nothing to translate."""
    # The prose tokenizer already keeps quotation marks and brackets out of its segments.
    spans = paired(find_spans(passage, glossary, hides_quotes=pipeline.tokenizer != "prose"))
    return [
        TextRun(part, pipeline, direction) if has_letters(part) else part
        for part in between_breaks(with_labels_apart(spans))
    ]


def _encode(
    text_run: TextRun, source: list[str], pipeline: TextPipeline, direction: Direction
) -> Encoded:
    """Returns the ids of one of the text run's segments."""
    codec = pipeline.codecs[direction.source]
    protected = {
        token: text_run.readable([token], is_source=True)[0]
        for token in source
        if PROTECTED in token
    }

    def in_usual_case(token: str) -> str:
        word = token.lower() if token.lower() in codec.word_ids else token
        return codec.casing.forms.get(word, word)

    if repairs.is_in_capitals(source):  # A cased vocabulary would spell it letter by letter.
        source = [in_usual_case(token) for token in source]
    return codec.encode(source, protected=protected)


def _assemble(
    parts: Sequence[TextRun | Passage],
    from_model: Iterator[tuple[Encoded, Ids]],
    pipeline: TextPipeline,
    direction: Direction,
    with_alignments: bool,
) -> Translation:
    """Builds one passage's translation, taking its segments' results from `from_model`."""
    spans: list[Span] = []
    segments, alignments = [], []
    for part in parts:
        if not isinstance(part, TextRun):
            spans += part
            continue
        outputs, model_segments = _segment_outputs(part, from_model, pipeline, direction)
        segments += model_segments
        linked = part.cased_segments(outputs)
        spans += part.translated_spans(linked)
        if with_alignments:
            alignments += [_alignment(part, one) for one in linked if any(map(is_word, one.source))]
    spans = [span for span in spans if span.text or span.is_markup]
    return Translation(text_of(spans), segments, spans, alignments)


def _segment_outputs(
    text_run: TextRun,
    from_model: Iterator[tuple[Encoded, Ids]],
    pipeline: TextPipeline,
    direction: Direction,
) -> tuple[list[list[str]], list[Segment]]:
    """Returns the repaired output tokens of each segment, and a record of the model's work."""
    outputs, model_segments = [], []
    for source in text_run.sources:
        output: list[str] = []
        if pipeline.needs_model(source, direction):
            encoded, output_ids = next(from_model)
            output = _decode(output_ids, encoded, source, pipeline, direction)
            readable_source = text_run.readable(source, is_source=True)
            readable_output = text_run.readable(output, is_source=False)
            model_segments.append(
                Segment(readable_source, readable_output, encoded.ids, output_ids)
            )
        outputs.append(_complete(output, source, pipeline, direction))

    last_source = text_run.sources[-1]
    if len(outputs) == 1 and pipeline.expansion[direction.target] == 1:
        links = functools.partial(link_words, last_source, outputs[0], pipeline, direction)
        outputs[0] = repairs.without_padding(outputs[0], last_source, links)
    known = pipeline.codecs[direction.target].word_ids
    outputs[-1] = repairs.with_final_mark(outputs[-1], last_source, known)
    return outputs, model_segments


def _decode(
    ids: Ids, encoded: Encoded, source: list[str], pipeline: TextPipeline, direction: Direction
) -> list[str]:
    """Returns the model's tokens with the copied ones in place, or none if there is no word."""
    output = pipeline.restore(ids, encoded, direction)
    copied = pipeline.copies(encoded, direction)
    output = repairs.in_source_order(output, source, copied)
    output = repairs.without_new_symbols(output, source)
    return output if any(map(is_word, output)) else []


def _complete(
    output: list[str], source: list[str], pipeline: TextPipeline, direction: Direction
) -> list[str]:
    """Returns the output with fitting punctuation. If it is empty, the lexicon translates."""
    if output:
        output = repairs.without_new_punctuation(output, source)
    else:
        looked_up = zip(pipeline.without_model(source, direction), source, strict=True)
        output = [word if is_word(word) else token for word, token in looked_up]
    return repairs.without_new_symbols(pipeline.completed(output, source, direction), source)


def _alignment(text_run: TextRun, segment: LinkedSegment) -> SegmentAlignment:
    return SegmentAlignment(
        [token.strip(GLUE) for token in text_run.readable(segment.source, is_source=True)],
        [token.strip(GLUE) for token in text_run.readable(segment.output, is_source=False)],
        segment.links(),
    )
