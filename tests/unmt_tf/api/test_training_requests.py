"""Whole requests, with a stand-in for the step."""

import contextlib
import itertools
from unittest import mock

import yaml

from data_prep.common.options import LanguageFile
from tests.support import shell, toy
from tests.support.base import TestCase
from tests.support.isolation import training_in_this_process
from unmt_tf import api
from unmt_tf.api.evaluation import evaluate_saved
from unmt_tf.config import files
from unmt_tf.training.learner import Learner
from unmt_tf.training.step import LEFT_OUT, Report


class RequestTest(TestCase):
    def setUp(self):
        super().setUp()
        self.enterContext(contextlib.chdir(self.folder))
        self.enterContext(training_in_this_process())
        self.enterContext(mock.patch.object(Learner, "learn", return_value=Report({}, 1.0)))
        self.enterContext(mock.patch("unmt_tf.training.recorder.Recorder._validate"))
        self.enterContext(mock.patch("unmt_tf.api.training._score", return_value=""))

    def train(self, base, run, **keys):
        keys |= {"base": base, "train.steps": 1, "train.checkpoint_every": 1}
        recipe = self.file("mine.yaml", yaml.safe_dump(keys | toy.settings()))
        mono = {language: toy.folder() / f"mono.{language}" for language in toy.LANGUAGES}
        return api.train("aa-bb", reg="none", recipe=recipe, mono=mono, run=run)

    def test_the_recipe_is_read_once_also_to_start_from_a_model(self):
        for run, keys in (("first", {}), ("second", {"train.init": "first"})):
            with mock.patch.object(files, "read_yaml", wraps=files.read_yaml) as read:
                self.train("basic", run, **keys)
            names = [call.args[0].name for call in read.call_args_list]
            self.assertCountEqual(names, ["mine.yaml", "basic.yaml", "none.yaml"])

    @TestCase.cases(at_first=([0.5] * 2 + [0] * 8, 0), lasting=([0.5] * 10, 1))
    def test_skipped_tokens_get_one_warning_once_the_model_is_trained(self, case):
        shares, warnings = case
        Learner.learn.side_effect = [Report({LEFT_OUT: share}, 1.0) for share in shares]
        keys = toy.settings() | {"train.steps": 10, "train.log_every": 1}
        mono = {language: toy.folder() / f"mono.{language}" for language in toy.LANGUAGES}
        with self.assertLogs("unmt_tf") as logs:
            api.train("aa-bb", reg="none", recipe="basic", mono=mono, settings=keys)
        self.assertEqual(
            "".join(logs.output).count("start a run with --set train.packing=0"), warnings
        )

    def test_a_model_without_a_lexicon_does_not_claim_one(self):
        run = self.train("random", "run", **{"search.beam": 1, "text.vocabulary_size": 200})
        test = [LanguageFile.parse(flag) for flag in toy.files("dev")]
        evaluation = evaluate_saved(run, test)
        swapped = [LanguageFile(a.language, b.path) for a, b in itertools.permutations(test)]
        with self.assertRefused("swap their labels"):
            evaluate_saved(run, swapped)
        self.assertIn("source, untranslated", str(evaluation))
        self.assertNotIn("word by word", str(evaluation))
        self.assertTrue(evaluation.scores["aa-bb"]["word_by_word"]["untranslated"])

        result = shell.run("lexicon", "--model=run/last", "--to=bb", "--initial", cwd=self.folder)
        self.assertEqual((result.returncode, result.stdout), (1, ""))
        caveat, error = result.stderr.splitlines()
        self.assertIn("before its first validation", caveat)
        self.assertRegex(error, "^error: .*no initial lexicon.*--recipe basic")
