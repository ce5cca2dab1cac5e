"""Fitting a run to its minutes, with made-up costs. Real times belong to the benchmarks."""

import contextlib
import dataclasses
from unittest import mock

from tests.support import toy
from tests.support.base import TestCase
from unmt_tf.api.training import run_training
from unmt_tf.config.request import Request
from unmt_tf.storage.runs import read_config
from unmt_tf.training import timing
from unmt_tf.training.cluster import Cluster
from unmt_tf.training.timing import Costs


class TimingTest(TestCase):
    def test_the_steps_leave_time_for_every_validation_and_the_test_set(self):
        config = toy.config(train__validate_every=100)
        steps = timing.steps_within(
            600, Costs(start=30, step=0.5, line=0.1), config, toy.prepared()
        )
        validation, test = 2 * (50 + 50) * 0.1, 200 * 0.1
        used = 30 + 0.5 * steps + (steps / 100 + 1) * validation + test
        self.assertBetween(used, 599, 600)

    def test_too_little_time_gets_a_warning_and_a_short_run(self):
        config = toy.config(train__minutes=1)
        with self.assertLogs("unmt_tf", "WARNING") as logs:
            fitted = timing.fit_to_time(
                config, toy.prepared(), Cluster().strategy, None, deadline=0
            )
        self.assertIn("raise --minutes", logs.output[0])
        self.assertEqual(fitted.train, dataclasses.replace(config.train, steps=100))

    def test_a_run_keeps_its_length_on_a_faster_machine_and_refuses_other_minutes(self):
        def steps_taken(minutes, step_seconds):
            values = {"pair": "aa-bb", "data.mono": toy.files("mono"), "train.minutes": minutes}
            with (
                mock.patch.object(timing, "measure", return_value=Costs(0, step_seconds, 0)),
                mock.patch("unmt_tf.training.phases.train", side_effect=KeyboardInterrupt) as train,
                self.assertRaises(KeyboardInterrupt),
            ):
                run_training(Request("basic", values=values | toy.settings()), "run")
            return train.call_args.args[1].config.train.steps

        self.enterContext(contextlib.chdir(self.folder))
        first = steps_taken(1000, step_seconds=60)
        self.assertBetween(first, 980, 999)
        self.assertEqual(read_config(self.folder / "run").train.steps, first)
        self.assertEqual(steps_taken(1000, step_seconds=6), first)
        with self.assertRefused("train.minutes"):
            steps_taken(2000, step_seconds=60)

    def test_minutes_with_steps_or_pretraining_are_refused(self):
        with self.assertRefused("--minutes", "only one"):
            toy.config(train__minutes=5, train__steps=9)
        with self.assertRefused("--minutes", "pre-training"):
            toy.config(recipe="xlm", train__minutes=5)
