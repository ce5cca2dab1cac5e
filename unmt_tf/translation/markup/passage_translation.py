"""Translates passages with any model that maps ids to ids, changing nothing but their words.

A passage is cut into text runs at its breaks, a text run into sentences, and a sentence into
segments. The model translates the segments, its output is corrected, and each text run then gets
its markup back.
"""

import functools
import itertools
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from data_prep.common.direction import Direction
from data_prep.tokenization.tokens import GLUE, PROTECTED
from data_prep.vocabulary.orthography import mark_class
from data_prep.vocabulary.pipeline import TextPipeline
from unmt_tf.translation.backend import Backend, Ids
from unmt_tf.translation.confidence import Confidence, WordConfidence, with_marks
from unmt_tf.translation.markup import repairs
from unmt_tf.translation.markup.accelerators import without_accelerator
from unmt_tf.translation.markup.capitals import Capitals
from unmt_tf.translation.markup.closing_marks import ClosingMarks, is_inverted_mark
from unmt_tf.translation.markup.glossary import NO_GLOSSARY, Glossary
from unmt_tf.translation.markup.labels import with_labels_apart
from unmt_tf.translation.markup.paired_marks import LinkedSegment
from unmt_tf.translation.markup.sentences import (
    Sentence,
    with_speech_apart,
    with_speech_marks_as_text,
)
from unmt_tf.translation.markup.span_finder import find_spans, with_terms
from unmt_tf.translation.markup.spans import (
    Passage,
    Span,
    between_breaks,
    has_letters,
    paired,
    text_of,
)
from unmt_tf.translation.markup.text_runs import TextRun
from unmt_tf.translation.markup.word_groups import WordGroups
from unmt_tf.translation.markup.word_links import TokenLink, is_word, link_words
from unmt_tf.translation.meaning.search import (
    Hypothesis,
    Request,
    checked_translations,
    unchecked_translations,
    word_by_word,
)


class Extras(NamedTuple):
    """What to do besides translating. Each of these takes extra time."""

    checks_meaning: bool = True  # Without it, the model's own best translation is taken as it is.
    alignments: bool = False  # Whether to fill in `Translation.alignments`.
    confidence: bool = False  # Whether to fill in `Translation.confidence` and `doubtful`.
    marks: bool = False  # Whether to put brackets around the doubtful words instead.


class _Answer(NamedTuple):
    """A segment's translation, and the probability of each of its words if that was asked for."""

    hypothesis: Hypothesis
    words: Sequence[tuple[str, float]] = ()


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
    is written, and what `Extras` asked for. `doubtful` has the start and the end of each word with
    a low confidence.
    """

    text: str
    segments: list[Segment]
    spans: Passage = ()
    alignments: Sequence[SegmentAlignment] = ()
    confidence: Sequence[WordConfidence] = ()
    doubtful: Sequence[tuple[int, int]] = ()


def translate_passages(
    pipeline: TextPipeline,
    passages: Iterable[Passage],
    direction: Direction,
    backend: Backend,
    beam: int | None = None,
    glossary: Glossary = NO_GLOSSARY,
    extras: Extras = Extras(),  # noqa: B008 (It is immutable.)
) -> list[Translation]:
    """Returns the translation of each passage.

    Args:
        pipeline: The model's tokenizers, codecs and lexicons.
        passages: The lines or paragraphs to translate, each as a sequence of spans.
        direction: The source and target language.
        backend: The model, which gets the segments of all passages at once.
        beam: The width of its search, or None for the model's own.
        glossary: Terms whose translation is fixed.
        extras: What to do besides translating.
    """
    parts_by_passage = [_split(passage, pipeline, direction, glossary) for passage in passages]
    text_runs = [part for parts in parts_by_passage for part in parts if isinstance(part, TextRun)]
    capitals = Capitals(pipeline, direction)
    requests = [
        _request(text_run, tokens)
        for text_run in text_runs
        for source in itertools.chain(*text_run.sentences)
        if pipeline.needs_model(tokens := _for_model(source, capitals), direction)
    ]
    answers = iter(_answers(pipeline, direction, requests, backend, beam, extras))
    return [_assemble(parts, answers, pipeline, direction, extras) for parts in parts_by_passage]


def _answers(
    pipeline: TextPipeline,
    direction: Direction,
    requests: Sequence[Request],
    backend: Backend,
    beam: int | None,
    extras: Extras,
) -> list[_Answer]:
    if not requests:
        return []
    checks = extras.checks_meaning and pipeline.meaning
    search = checked_translations if checks else unchecked_translations
    hypotheses = search(pipeline, direction, requests, backend, beam)
    if not (extras.confidence or extras.marks):
        return list(map(_Answer, hypotheses))
    sources, outputs = [one.source.ids for one in hypotheses], [one.ids for one in hypotheses]
    scored = zip(
        requests, hypotheses, backend.token_scores(sources, outputs, direction), strict=True
    )
    judge = Confidence(pipeline, direction).of_segment
    return [_Answer(one, judge(request.tokens, one, scores)) for request, one, scores in scored]


def _split(
    passage: Passage, pipeline: TextPipeline, direction: Direction, glossary: Glossary
) -> list[TextRun | Passage]:
    """Returns the passage's text runs, and between them the spans with nothing to translate."""
    spans = find_spans(passage, glossary, hides_quotes=True)
    if pipeline.tokenizer == "prose":
        spans = with_speech_marks_as_text(spans)
    codec, lexicon = pipeline.codecs[direction.source], pipeline.lexicons[direction.source]

    def is_known(word: str) -> bool:
        return word.lower() in codec.word_ids or word.lower() in lexicon.words

    spans = list(map(WordGroups(pipeline, direction).alternatives_as_term, spans))
    parts: list[TextRun | Passage] = []
    for part in between_breaks(with_labels_apart(with_speech_apart(paired(spans)), is_known)):
        run, accelerator = without_accelerator(part, is_known)
        run = with_terms(run, glossary) if accelerator else run
        parts.append(TextRun(run, pipeline, direction, accelerator) if has_letters(run) else run)
    return parts


def _for_model(source: list[str], capitals: Capitals) -> list[str]:
    """Returns the tokens that the model reads for a segment.

    A label such as "Name:" is read without its colon, which would make a model go on writing.
    """
    is_label = mark_class(source[-1]) == ":" and repairs.is_heading(source[:-1])
    return capitals.for_model(source[:-1] if is_label else source)


def _request(text_run: TextRun, source: list[str]) -> Request:
    """Returns one of the text run's segments, with the text of its protected spans."""
    protected = {
        token: text_run.readable([token], is_source=True)[0]
        for token in source
        if PROTECTED in token
    }
    return Request(source, protected)


def _assemble(
    parts: Sequence[TextRun | Passage],
    answers: Iterator[_Answer],
    pipeline: TextPipeline,
    direction: Direction,
    extras: Extras,
) -> Translation:
    """Builds one passage's translation, taking its segments' results from `answers`."""
    spans: list[Span] = []
    segments, alignments, words = [], [], []
    for part in parts:
        if not isinstance(part, TextRun):
            spans += part
            continue
        outputs, model_segments, judged = _segment_outputs(part, answers, pipeline, direction)
        segments += model_segments
        words += judged
        linked = part.cased_segments(outputs)
        spans += part.translated_spans(linked)
        if extras.alignments:
            alignments += [_alignment(part, one) for one in linked if any(map(is_word, one.source))]
    spans = [span for span in spans if span.text or span.is_markup]
    if extras.marks:
        spans = with_marks(spans, Confidence(pipeline, direction).located(spans, words)[1])
    located = Confidence(pipeline, direction).located(spans, words) if extras.confidence else ()
    return Translation(text_of(spans), segments, spans, alignments, *located)


def _segment_outputs(
    text_run: TextRun, answers: Iterator[_Answer], pipeline: TextPipeline, direction: Direction
) -> tuple[list[Sentence], list[Segment], list[tuple[str, float]]]:
    """Returns each sentence's corrected output, a record of the model's work, and `_Answer.words`.

    A word that the model was not asked about, and that the lexicon translates, has probability 0.
    """
    capitals, closing_marks = Capitals(pipeline, direction), ClosingMarks(pipeline, direction)
    is_one_segment = list(map(len, text_run.sentences)) == [1]
    translations, model_segments = [], []
    words: list[tuple[str, float]] = []
    for sources in text_run.sentences:
        outputs = []
        for source in sources:
            output: list[str] = []
            tokens = _for_model(source, capitals)
            if pipeline.needs_model(tokens, direction):
                (encoded, ids, output), judged = next(answers)
                output = _decode(output, source, text_run)
                readable_source = text_run.readable(source, is_source=True)
                readable_output = text_run.readable(output, is_source=False)
                model_segments.append(Segment(readable_source, readable_output, encoded.ids, ids))
                words += judged
            is_answered, output = bool(output), _complete(output, tokens, pipeline, direction)
            if not is_answered:
                words += [(word, 0.0) for word in output if word.isalpha()]
            is_label = len(tokens) < len(source)
            if (is_one_segment or is_label) and pipeline.expansion[direction.target] == 1:
                link = functools.partial(link_words, tokens, pipeline=pipeline, direction=direction)
                output = repairs.without_padding(output, tokens, link)
            outputs.append(output)
        translations.append(closing_marks.corrected(outputs, sources))
    return translations, model_segments, words


def _decode(output: list[str], source: list[str], text_run: TextRun) -> list[str]:
    """Returns the model's tokens with the copied ones in order, or none if there is no word."""

    def text_of_token(token: str) -> str:
        return text_run.readable([token], is_source=True)[0]

    output = repairs.without_new_symbols(repairs.in_source_order(output, text_of_token), source)
    has_word = any(is_word(token) and PROTECTED not in token for token in output)
    return list(map(str, output)) if has_word else []


def _complete(
    output: list[str], source: list[str], pipeline: TextPipeline, direction: Direction
) -> list[str]:
    """Returns the output without invented punctuation. If it is empty, the lexicon translates."""
    if output:
        without_inverted = list(itertools.filterfalse(is_inverted_mark, source))
        return repairs.without_new_punctuation(output, without_inverted)
    output = word_by_word(pipeline, direction, source)
    return repairs.without_new_symbols(output, source)


def _alignment(text_run: TextRun, segment: LinkedSegment) -> SegmentAlignment:
    return SegmentAlignment(
        [token.strip(GLUE) for token in text_run.readable(segment.source, is_source=True)],
        [token.strip(GLUE) for token in text_run.readable(segment.output, is_source=False)],
        segment.links(),
    )
