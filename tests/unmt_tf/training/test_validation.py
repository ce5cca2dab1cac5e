"""No way of shirking may raise the score that picks a model. The models here are stand-ins."""

import zlib
from unittest import mock

from data_prep.vocabulary.symbols import EOS
from tests.support import toy
from tests.support.base import TestCase
from unmt_tf.training.validation import validate
from unmt_tf.translation.translator import Translator


def is_among_a_third(words):
    return zlib.crc32(repr(words).encode()) % 3 == 0


class ShirkingTest(TestCase):
    def validate(self, change=lambda source, output: output):
        """Of a weak model, which confuses some words. `change` has the last word on its output."""
        data = toy.prepared(toy.config(recipe="random", text__vocabulary_size=200))
        pipeline = data.pipeline
        words = [list(toy.dictionary(language).values()) for language in toy.LANGUAGES]

        def translate(sources, direction, beam):
            reader, writer = (pipeline.codecs[language] for language in direction)
            meaning = {word: n - (n % 4 == 3) for n, word in enumerate(words[direction.source])}
            outputs = []
            for ids in sources:
                source = [t.lower() if isinstance(t, str) else t for t in reader.decode(ids)]
                output = [
                    words[direction.target][meaning[w]] if w in meaning else w for w in source
                ]
                tokens = change(source, output)
                outputs.append([i for t in tokens for i in spelled(t, reader, writer)] or [EOS])
            return outputs

        def spelled(token, reader, writer):
            if isinstance(token, int):  # a placeholder
                return [token]
            return writer.encode_token(token) or reader.encode_token(token)

        # Close languages share their subwords, so that a model can write its source's words.
        every_id = range(pipeline.codecs[0].ids.start, pipeline.vocabulary_size)
        with (
            mock.patch.object(pipeline.codecs[0], "ids", every_id),
            mock.patch.object(pipeline.codecs[1], "ids", every_id),
        ):
            return validate(
                Translator(pipeline, mock.Mock(translate=translate)), data, self.folder / "v"
            )

    @TestCase.cases(nothing=[], punctuation=["."])
    def test_empty_outputs_lower_both_scores_and_are_named(self, answer):
        honest = self.validate()
        self.assertEmpty(honest.faults)
        self.assertBetween(honest.score("round_trip"), 20, 80)
        silent = self.validate(
            lambda source, output: answer if is_among_a_third(source) else output
        )
        for criterion in ("round_trip", "dev"):
            self.assertLess(silent.score(criterion), 0.8 * honest.score(criterion))
        self.assertRegex(silent.faults[0], r"empty for \d+% of the text")

    @TestCase.cases(
        sentences=lambda source, output: source if is_among_a_third(source) else output,
        words=lambda source, output: source[:3] + output[3:],
    )
    def test_what_is_left_untranslated_does_not_come_back(self, change):
        honest, copier = self.validate(), self.validate(change)
        self.assertLess(copier.score("round_trip"), 0.8 * honest.score("round_trip"))
