"""The `check` command: its comparison with untranslated text, its advice and its output."""

import json

import pytest

from data_prep.common.direction import BOTH_DIRECTIONS
from tests.support import close_pair, relatives, shell, toy
from tests.support.base import TestCase
from unmt_tf.api.checking import check_lexicon, next_steps
from unmt_tf.api.preparation import prepare_data

SWAPPED = (("aa", "bb"), ("bb", "aa"))


class LexiconTest(TestCase):
    @TestCase.cases(with_a_dev_set=True, without=False)
    def test_a_lexicon_that_spoils_shared_words_does_not_beat_the_untranslated_text(self, has_dev):
        for is_correct in (True, False):
            data = close_pair.prepared(has_dev, is_lexicon_correct=is_correct)
            for direction in BOTH_DIRECTIONS:
                found = check_lexicon(data, direction)
                self.assertEqual(found.beats_untranslated, is_correct)
                if has_dev:
                    self.assertEqual(found.dev_bleu > found.untranslated_dev_bleu, is_correct)


class AdviceTest(TestCase):
    def test_advice_is_in_amounts_and_leaves_out_what_was_given(self):
        words = {"aa": 100_000, "bb": 9_000_000}
        advice = " ".join(next_steps(toy.config(), toy.prepared(), words, "failing"))
        self.assertRegex(advice, "^Do not train yet.* 500 translated .* 250,000 words of aa")
        self.assertNotRegex(advice, "words of bb|--dev")
        config = toy.config(data__parallel=toy.parallel_files(50))
        advice = " ".join(next_steps(config, toy.prepared(config), words, "fair"))
        self.assertRegex(advice, r"^Give 95\d more translated")

    def test_a_close_pair_is_advised_to_double_its_smaller_text_on_any_topic(self):
        config = relatives.request("related").config
        words = {"cc": 100_000, "dd": 1_000_000}
        advice = " ".join(next_steps(config, prepare_data(config), words, "good"))
        self.assertIn("Add about 100,000 words of cc, on any topic", advice)
        self.assertNotRegex(advice, "words of dd|--encoder")


class CommandTest(TestCase):
    @pytest.mark.slow
    def test_it_reports_on_everything_and_train_reuses_its_work(self):
        flags = shell.toy_flags(f"data.cache={self.folder / 'cache'}", "train.steps=200")
        flags.append("--recipe=basic")
        result = shell.run("check", *flags, cwd=self.folder)
        self.assertEqual(result.returncode, 0, result.stderr)
        self.assertRegex(
            result.stdout,
            r"(?s)aa: [\d,]+ words.*Lexicon, aa-bb.* -> .*BLEU of \d.*Untranslated, .*BLEU of 0"
            r".*200 steps of basic take about.*Outlook: fair.* 0% untranslated.*--parallel",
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
