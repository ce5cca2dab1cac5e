"""The part of a translation that is the model's own work, for the scores that pick a model.

Where a model writes nothing, `translate` falls back on the source. That serves a reader, but text
that is left untranslated comes back perfectly from a round trip.
"""

from data_prep.common.direction import Direction
from data_prep.vocabulary.pipeline import TextPipeline
from unmt_tf.evaluation.faults import SegmentPair, words_of
from unmt_tf.translation.markup.passage_translation import Segment, Translation

_TELLING_WORDS = 4  # Fewer may rightly be the same in both languages.


class ModelContribution:
    def __init__(self, pipeline: TextPipeline, direction: Direction) -> None:
        self._source_words = pipeline.codecs[direction.source].word_ids
        self._codec = pipeline.codecs[direction.target]
        self._detokenize = pipeline.tokenizers[direction.target].detokenize

    def segments(self, translation: Translation) -> list[SegmentPair]:
        """The output is empty where the model wrote no word."""
        return [(segment.source, self._answer(segment)) for segment in translation.segments]

    def answered(self, translation: Translation) -> str:
        """The text, less the segments for which the model wrote no word."""
        return self._text(translation, list(map(self._answer, translation.segments)))

    def translated(self, translation: Translation) -> str:
        """As `answered`, and less what the model left in the source language."""
        return self._text(translation, list(map(self._without_copies, translation.segments)))

    def _text(self, translation: Translation, outputs: list[list[str]]) -> str:
        if all(outputs) and outputs == [segment.output for segment in translation.segments]:
            return translation.text
        return self._detokenize([token for output in outputs for token in output])

    def _written(self, segment: Segment) -> tuple[str, ...]:
        """The words that the model spelled out. Copied tokens come back whatever it writes."""
        tokens = self._codec.decode(segment.output_ids)
        return words_of([token for token in tokens if isinstance(token, str)])

    def _answer(self, segment: Segment) -> list[str]:
        return segment.output if self._written(segment) else []

    def _without_copies(self, segment: Segment) -> list[str]:
        source = words_of(segment.source)
        if len(source) >= _TELLING_WORDS and words_of(segment.output) == source:
            return []
        untranslated = {
            word
            for word in set(source).intersection(self._written(segment))
            if word in self._source_words and word not in self._codec.word_ids
        }
        return [token for token in self._answer(segment) if token.lower() not in untranslated]
