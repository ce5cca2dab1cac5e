"""Validation of scripted models: what earns BLEU, and when a baseline is said to win."""

import zlib
from unittest import mock

from data_prep.vocabulary.symbols import EOS
from tests.support import close_pair, scripted, toy
from tests.support.base import TestCase
from unmt_tf.training.validation import validate
from unmt_tf.translation.translator import Translator


def is_among_a_third(words):
    return zlib.crc32(repr(words).encode()) % 3 == 0


class OwnWorkTest(TestCase):
    def validate(self, change=lambda source, output: output):
        """Validates a weak model that confuses some words. `change` then rewrites its output."""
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
    def test_what_is_left_untranslated_earns_no_round_trip_bleu(self, change):
        honest, copier = self.validate(), self.validate(change)
        self.assertLess(copier.score("round_trip"), 0.8 * honest.score("round_trip"))


class BaselineTest(TestCase):
    """Between close languages, a correct model copies most of its words."""

    def validate(self, has_dev, rewrite=list, lines=None):
        """Validates a model that translates correctly, and then lets `rewrite` change its words."""
        data = close_pair.prepared(has_dev)
        translator = Translator(data.pipeline, scripted.Rewrites(data.pipeline, rewrite))
        return validate(translator, data, self.folder / "v", lines)

    @TestCase.cases(with_a_dev_set=True, without=False)
    def test_a_correct_model_is_never_said_to_lose_to_its_source(self, has_dev):
        result = self.validate(has_dev)
        self.assertEmpty(result.faults)
        self.assertNotIn("untranslated", "".join(result.comparisons))
        # It equals word-by-word translation, which only references can show.
        self.assertLen(result.comparisons, 2 if has_dev else 0)

    @TestCase.cases(
        drops_words=lambda words: words[::2],
        swaps_words=lambda words: [close_pair.SWAPPED.get(word, word) for word in words],
    )
    def test_a_model_that_loses_content_is_worse_than_both_baselines(self, rewrite):
        for has_dev, verdict in (
            (True, "is no better.*on the dev set"),
            (False, "seems no better"),
        ):
            result = self.validate(has_dev, rewrite)
            self.assertEmpty(result.faults)
            self.assertLen(result.comparisons, 2)
            for caveat in result.comparisons:
                self.assertRegex(caveat, verdict)
                self.assertRegex(caveat, "untranslated source.* or word-by-word")
        self.assertEmpty(self.validate(False, rewrite, lines=20).comparisons)  # a spot check
