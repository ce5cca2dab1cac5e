"""Runs that are short, stopped, killed or damaged."""

import json
import signal

from tests import shell
from tests.base import TestCase


class ResumeTest(TestCase):
    def test_one_step_on_two_files_alone_ends_well_with_a_warning(self):
        flags = shell.toy_flags("train.steps=1", sets=["mono"])
        result = shell.run("train", *flags, "--reg=autoencoder", cwd=self.folder)
        self.assertEqual(result.returncode, 0, result.stderr)
        self.assertRegex(result.stderr, "warning: .* has no best model")
        self.assertIn("-> bb", result.stdout)

    def test_a_stopped_and_damaged_run_ends_with_the_weights_of_an_unbroken_one(self):
        keys = ["train.steps=200", "train.checkpoint_every=20", "reg.refresh=70"]
        flags = [*shell.toy_flags(*keys, sets=["mono"]), "--reg=naive"]
        whole, broken = self.folder / "whole", self.folder / "broken"
        with (
            shell.start("train", *flags, "--run", whole, cwd=self.folder) as unbroken,
            shell.start("train", *flags, "--run", broken, cwd=self.folder) as first,
        ):
            shell.wait_for(broken / "checkpoints" / "step-0000000080", first)
            first.send_signal(signal.SIGTERM)
            self.assertRegex(first.communicate()[1], "Stopped after step")
            newest = max(broken.glob("checkpoints/step-*")) / "state.weights.h5"
            newest.write_bytes(newest.read_bytes()[:1000])
            second = shell.run("train", *flags, "--run", broken, cwd=self.folder)
            unbroken.communicate()
        self.assertRegex(second.stderr, "(?s)is damaged.*Resuming after step")
        self.assertEqual((unbroken.returncode, second.returncode), (0, 0))
        self.assertAllEqual(shell.weights(broken), shell.weights(whole))
        steps = [
            [json.loads(line)["step"] for line in (run / "metrics.jsonl").read_text().splitlines()]
            for run in (whole, broken)
        ]
        self.assertEqual(*steps)
