"""Extracts the part of a translation that is the model's own work, for scores that judge it.

Where a model writes nothing, `translate` falls back on the lexicon or the source. That serves a
reader, but it must not be scored: text that is left untranslated survives a round trip perfectly.
"""

from data_prep.common.direction import Direction
from data_prep.vocabulary.pipeline import TextPipeline
from unmt_tf.evaluation.faults import SegmentPair, Words, words_of
from unmt_tf.translation.markup.passage_translation import Segment, Translation

_MIN_COPIED_WORDS = 4  # A shorter segment may correctly be the same in both languages.


class ModelContribution:
    """Strips fallbacks and copies from the translations of one direction."""

    def __init__(self, pipeline: TextPipeline, direction: Direction) -> None:
        self._source_words = pipeline.codecs[direction.source].word_ids
        self._target_codec = pipeline.codecs[direction.target]
        self._detokenize = pipeline.tokenizers[direction.target].detokenize

    def segments(self, translation: Translation) -> list[SegmentPair]:
        """Returns each segment's source and output. It is empty if the model wrote no word."""
        return [(segment.source, self._own_output(segment)) for segment in translation.segments]

    def answered(self, translation: Translation) -> str:
        """Returns the translation without the segments for which the model wrote no word."""
        return self._text(translation, list(map(self._own_output, translation.segments)))

    def translated(self, translation: Translation) -> str:
        """Returns the translation without unanswered segments, and without what was only copied."""
        return self._text(translation, list(map(self._without_copies, translation.segments)))

    def _text(self, translation: Translation, outputs: list[list[str]]) -> str:
        """Joins the tokens that remain of each segment. If all remain, the text is unchanged."""
        if all(outputs) and outputs == [segment.output for segment in translation.segments]:
            return translation.text
        return self._detokenize([token for output in outputs for token in output])

    def _spelled_words(self, segment: Segment) -> Words:
        """Returns the words that the model wrote in subwords, rather than by a placeholder."""
        tokens = self._target_codec.decode(segment.output_ids)
        return words_of(token for token in tokens if isinstance(token, str))

    def _own_output(self, segment: Segment) -> list[str]:
        return segment.output if self._spelled_words(segment) else []

    def _without_copies(self, segment: Segment) -> list[str]:
        """Returns the output without the words that the model left in the source language."""
        source = words_of(segment.source)
        if len(source) >= _MIN_COPIED_WORDS and words_of(segment.output) == source:
            return []
        untranslated = {
            word
            for word in set(source).intersection(self._spelled_words(segment))
            if word in self._source_words and word not in self._target_codec.word_ids
        }
        return [token for token in self._own_output(segment) if token.lower() not in untranslated]
