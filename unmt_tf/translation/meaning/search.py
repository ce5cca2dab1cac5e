"""Translates segments, and searches again for those whose translation changes the meaning.

The second search hides the words that were lost behind placeholders, which always come out, and
takes the least faulty of several hypotheses. Word-by-word translation competes with them.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from data_prep.common.direction import Direction
from data_prep.tokenization.tokens import PROTECTED
from data_prep.vocabulary.codec import Encoded, Verbatim
from data_prep.vocabulary.pipeline import TextPipeline
from data_prep.vocabulary.symbols import max_output_length
from unmt_tf.translation.backend import Backend, Ids
from unmt_tf.translation.markup.word_links import is_word
from unmt_tf.translation.meaning.check import Faults, MeaningCheck
from unmt_tf.translation.meaning.corrections import corrected
from unmt_tf.translation.meaning.fixed_words import Fixed, FixedWords, Kind

_HYPOTHESES = 8  # More find a faultless one more often, and take longer.
# These are on the scale of `Faults.cost`. Word-by-word translation is faithful, but reads badly.
_RANK_COST, _WORD_BY_WORD_COST = 0.1, 5.0
_TIE = 1e-6  # Costs that differ only by rounding are equal, and the earlier hypothesis stays.
_FIRST_SUBSTITUTE = 10**7  # No text run has this many protected spans of its own.


class Request(NamedTuple):
    """A segment's tokens, and the text that each of its protected tokens stands for."""

    tokens: list[str]
    protected: Mapping[str, str]


class Hypothesis(NamedTuple):
    """What the model read and wrote, and the resulting tokens. Word by word, it has no ids."""

    source: Encoded
    ids: Ids
    tokens: list[str]


def unchecked_translations(
    pipeline: TextPipeline,
    direction: Direction,
    requests: Sequence[Request],
    backend: Backend,
    beam: int | None,
) -> list[Hypothesis]:
    """Returns the model's own best translation of each segment."""
    sources = [pipeline.encode(tokens, direction, protected=spans) for tokens, spans in requests]
    outputs = backend.translate([source.ids for source in sources], direction, beam)
    return [
        Hypothesis(source, ids, pipeline.restore(ids, source, direction))
        for source, ids in zip(sources, outputs, strict=True)
    ]


def checked_translations(
    pipeline: TextPipeline,
    direction: Direction,
    requests: Sequence[Request],
    backend: Backend,
    beam: int | None,
) -> list[Hypothesis]:
    """Returns a translation of each segment that keeps its names, numbers and negation."""
    check = MeaningCheck(pipeline, direction)
    segments = [_Segment(check, request) for request in requests]
    sources = [segment.encoded() for segment in segments]
    outputs = backend.translate([source.ids for source in sources], direction, beam)
    for segment, source, ids in zip(segments, sources, outputs, strict=True):
        segment.consider(source, ids, rank=0)

    if faulty := [segment for segment in segments if segment.faults.cost]:
        sources = [segment.encoded(segment.lost_spans()) for segment in faulty]
        found = backend.alternatives([source.ids for source in sources], direction, _HYPOTHESES)
        for segment, source, hypotheses in zip(faulty, sources, found, strict=True):
            for rank, ids in enumerate(hypotheses, 1):
                segment.consider(source, ids, rank)
            segment.consider_word_by_word()
    return [segment.result() for segment in segments]


def word_by_word(pipeline: TextPipeline, direction: Direction, source: Sequence[str]) -> list[str]:
    """Returns the lexicon's translation of each word, but the right one of each fixed span."""
    looked_up = zip(pipeline.without_model(source, direction), source, strict=True)
    output = [word if is_word(word) and is_word(token) else token for word, token in looked_up]
    fixed = FixedWords(pipeline, direction).find(source, {}) if pipeline.meaning else []
    for span in reversed(fixed):
        output[span.start : span.stop] = [span.text]
    return _in_words(output)


def _in_words(tokens: Sequence[str]) -> list[str]:
    """Splits the copied translations that have several words."""
    return [part for token in tokens for part in (token.split() if " " in token else [token])]


class _Segment:
    """One segment, with the best of the translations that have been considered so far."""

    _best: Hypothesis
    faults: Faults

    def __init__(self, check: MeaningCheck, request: Request) -> None:
        self._check, self._pipeline, self._direction = check, check.pipeline, check.direction
        self._tokens, self._protected = request
        self._fixed = check.fixed_words.find(self._tokens, self._protected)
        self._cost = float("inf")

    def encoded(self, also_hidden: Sequence[Fixed] = ()) -> Encoded:
        """Returns the model's input, in which hidden spans are copied as their translations."""
        tokens, texts = self._with_substitutes(
            [*(span for span in self._fixed if span.is_hidden), *also_hidden]
        )
        kinds = {token: span.value or span.text for token, span in texts.items()}
        protected = {**self._protected, **kinds}
        ids, copied = self._pipeline.encode(tokens, self._direction, protected=protected)
        return Encoded(ids, [Verbatim(texts[t].text) if t in texts else t for t in copied])

    def lost_spans(self) -> list[Fixed]:
        """Returns what the best translation lacks. Content words count only if several are lost."""
        spans = [span for span in self.faults.lost if span.kind is not Kind.ANSWER]
        if self.faults.missing_words > 1:
            taken = {i for span in self._fixed for i in range(span.start, span.stop)}
            spans += [
                Fixed(i, i + 1, Kind.NAME, self._pipeline.look_up(self._tokens[i], self._direction))
                for i in self.faults.unmatched
                if i not in taken
            ]
        return spans

    def consider(self, source: Encoded, ids: Ids, rank: int) -> None:
        """Keeps a hypothesis of the model if it is the best so far."""
        to_beat = self._cost - _RANK_COST * rank - _TIE
        if to_beat <= 0:
            return
        tokens = _in_words(self._pipeline.restore(ids, source, self._direction))
        faults = self._check.faults(self._tokens, self._fixed, tokens, enough=to_beat)
        expansion = self._pipeline.expansion[self._direction.target]
        if len(ids) + 1 >= max_output_length(len(source.ids) + 1, expansion):
            faults.is_malformed = True  # The search was stopped, and had not ended.
        if faults.cost < to_beat:
            self._best, self.faults = Hypothesis(source, ids, tokens), faults
            self._cost = faults.cost + _RANK_COST * rank

    def consider_word_by_word(self) -> None:
        """Keeps the lexicon's translation if the model's best is worse still."""
        if self._cost <= _WORD_BY_WORD_COST:
            return
        tokens = word_by_word(self._pipeline, self._direction, self._tokens)
        faults = self._check.faults(self._tokens, self._fixed, tokens)
        faults.is_malformed = False
        self._best, self.faults = Hypothesis(self._best.source, [], tokens), faults

    def result(self) -> Hypothesis:
        """Returns the best translation, with its remaining faults corrected."""
        best = self._best
        if not self.faults.cost or not best.tokens:
            return best
        return best._replace(tokens=corrected(self._check, self._tokens, best.tokens, self.faults))

    def _with_substitutes(self, spans: Sequence[Fixed]) -> tuple[list[str], dict[str, Fixed]]:
        """Returns the tokens with one substitute for each span, and the span of each substitute."""
        tokens, span_of = list(self._tokens), {}
        for span in sorted(set(spans), key=lambda span: -span.start):
            substitute = f"x{PROTECTED}{_FIRST_SUBSTITUTE + span.start}{PROTECTED}x"
            tokens[span.start : span.stop] = [substitute]
            span_of[substitute] = span
        return tokens, span_of
