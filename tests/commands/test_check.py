"""`check`, and the measure behind its outlook."""

import dataclasses
import json

import numpy as np
import pytest

from data_prep.common.messages import UNRELIABLE
from data_prep.vocabulary.lexicon import Lexicon
from tests.support import shell, toy
from tests.support.base import TestCase
from unmt_tf.api.checking import next_steps
from unmt_tf.evaluation.outlook import bigram_match, outlook_for

SWAPPED = (("aa", "bb"), ("bb", "aa"))


class OutlookTest(TestCase):
    def test_a_right_lexicon_is_far_above_a_shuffled_one_and_a_lazy_one_is_failing(self):
        """The toy languages differ in word order, so that even the right one is only fair."""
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

    def test_an_unreliable_lexicon_is_failing_whatever_it_matches(self):
        self.assertEqual(outlook_for(0.6, ["something else"]).name, "good")
        self.assertEqual(outlook_for(0.6, [f"{UNRELIABLE} (only 13%)"]).name, "failing")

    def test_advice_is_in_amounts_and_leaves_out_what_was_given(self):
        words = {"aa": 100_000, "bb": 9_000_000}
        advice = " ".join(next_steps(toy.config(), toy.prepared(), words, "failing"))
        self.assertRegex(advice, "^Do not train yet.* 500 translated .* 250,000 words of aa")
        self.assertNotRegex(advice, "words of bb|--dev")
        config = toy.config(data__parallel=toy.parallel_files(50))
        advice = " ".join(next_steps(config, toy.prepared(config), words, "fair"))
        self.assertRegex(advice, r"^Give 95\d more translated")


class CommandTest(TestCase):
    @pytest.mark.slow
    def test_it_reports_on_everything_and_train_reuses_its_work(self):
        flags = shell.toy_flags(f"data.cache={self.folder / 'cache'}", "train.steps=200")
        flags.append("--recipe=basic")
        result = shell.run("check", *flags, cwd=self.folder)
        self.assertEqual(result.returncode, 0, result.stderr)
        self.assertRegex(
            result.stdout,
            r"(?s)aa: [\d,]+ words.*Lexicon, aa-bb.* -> .*BLEU of \d.*200 steps of basic take about"
            r".*Outlook: fair.*--parallel",
        )
        self.assertFalse((self.folder / "runs").exists())
        self.assertNotIn("Preparing", shell.run("prepare", *flags, cwd=self.folder).stderr)

    def test_a_text_with_an_error_is_reported_and_fails(self):
        flags = shell.toy_flags(sets=("mono",))
        flags += [f"--test={one}={toy.folder()}/test.{other}" for one, other in SWAPPED]
        result = shell.run("check", "--json", *flags, cwd=self.folder)
        self.assertNotEqual(result.returncode, 0)
        report = json.loads(result.stdout)
        self.assertGreater(report["text"]["kept"]["aa"]["words"], 10_000)
        self.assertIn("error", [finding["level"] for finding in report["text"]["findings"]])
        self.assertIsNone(report["training"])
