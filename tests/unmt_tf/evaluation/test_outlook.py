"""The bigram match of a lexicon, and the outlook that follows from it."""

import dataclasses

import numpy as np

from data_prep.common.messages import UNRELIABLE
from data_prep.vocabulary.lexicon import Lexicon
from tests.support import toy
from tests.support.base import TestCase
from unmt_tf.evaluation.outlook import bigram_match, outlook_for


class OutlookTest(TestCase):
    def test_a_correct_lexicon_matches_far_more_than_a_shuffled_or_constant_one(self):
        """The toy languages differ in word order, so even the correct lexicon is only fair."""
        pipeline = toy.prepared().pipeline
        samples = [toy.lines("mono", language) for language in toy.LANGUAGES]
        words = [list(toy.dictionary(language).values()) for language in toy.LANGUAGES]

        def match(change):
            lexicons = [
                Lexicon(dict(zip(words[i], change(words[1 - i]), strict=True))) for i in (0, 1)
            ]
            return bigram_match(dataclasses.replace(pipeline, lexicons=lexicons), samples)

        rng = np.random.default_rng(0)
        shuffled = np.mean([match(lambda w: rng.permutation(w).tolist()) for _ in range(5)])
        self.assertEqual(outlook_for(match(list)).name, "fair")
        self.assertLess(shuffled, match(list) / 5)
        self.assertEqual(outlook_for(match(lambda w: [w[0]] * len(w))).name, "failing")
        self.assertEqual(bigram_match(pipeline, samples, untranslated=True), 0)

    def test_an_unreliable_lexicon_is_failing_whatever_it_matches(self):
        self.assertEqual(outlook_for(0.6, ["something else"]).name, "good")
        self.assertEqual(outlook_for(0.6, [f"{UNRELIABLE} (only 13%)"]).name, "failing")

    def test_a_lexicon_that_does_not_beat_the_untranslated_text_is_poor_at_best(self):
        outlook = outlook_for(0.6, beats_untranslated=False)
        self.assertEqual(outlook.name, "poor")
        self.assertIn("untranslated", outlook.meaning)
        self.assertEqual(outlook_for(0, beats_untranslated=False).name, "failing")
