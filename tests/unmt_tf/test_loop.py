"""The loop's decisions, with stand-ins for the step and for validation."""

import contextlib
from unittest import mock

from data_prep.files import read_json
from tests import toy
from tests.base import TestCase
from unmt_tf.runs.folder import open_run
from unmt_tf.training.cluster import Cluster
from unmt_tf.training.learner import Learner
from unmt_tf.training.loop import Loop
from unmt_tf.training.step import Report
from unmt_tf.training.validation import Validation


class LoopTest(TestCase):
    def train(self, norms, validations, **overrides):
        config = toy.config(train__steps=len(norms), train__validate_every=2, **overrides)
        with (
            mock.patch.object(Learner, "learn", side_effect=[Report({}, norm) for norm in norms]),
            mock.patch("unmt_tf.training.recorder.validate", side_effect=validations),
        ):
            Loop(self.folder, config, toy.prepared(), Cluster()).train()

    @TestCase.cases(round_trip=("round_trip", 4), dev=("dev", 2))
    def test_the_best_model_follows_the_criterion_and_is_never_a_failing_one(self, case):
        validations = [
            Validation({"round_trip": {"x": round_trip}, "dev": {"x": dev}}, faults)
            for round_trip, dev, faults in [
                (5, 9, []),
                (7, 8, []),
                (99, 99, ["copies"]),
                (6, 1, []),
            ]
        ]
        self.train([1.0] * 8, validations, train__select=case[0])
        card = read_json(self.folder / "best" / "model.json")
        self.assertEqual(
            (card["step"], "parallel" in card["chosen_by"]), (case[1], case[0] == "dev")
        )
        self.assertLen(list(self.folder.glob("checkpoints/*")), 2)

    def test_many_bad_gradients_in_a_row_stop_the_run_with_its_checkpoint_whole(self):
        validations = [Validation({"round_trip": {"x": 1}}, [])] * 99
        with self.assertRefused("20 gradients"):
            self.train([float("nan")] * 19 + [1.0] + [float("inf")] * 30, validations)
        progress = read_json(max(self.folder.glob("checkpoints/*")) / "progress.json")
        self.assertEqual((progress["step"], progress["skipped"]), (38, 37))


class RunFolderTest(TestCase):
    def open(self, **overrides):
        return open_run(self.folder / "run", toy.config(**overrides), toy.prepared())

    def setUp(self):
        super().setUp()
        self.enterContext(contextlib.chdir(self.folder))

    def test_a_run_in_use_is_refused_with_its_holder(self):
        with self.open(), self.assertRefused("in use by process"), self.open():
            pass

    def test_a_run_may_grow_longer_but_not_shorter(self):
        with self.open(train__steps=10):
            pass
        with self.assertLogs("unmt_tf", "WARNING"), self.open(train__steps=20, pair="bb-aa"):
            pass
        with self.assertRefused("train.steps=20, not 10"), self.open(train__steps=10):
            pass
