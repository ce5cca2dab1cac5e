"""Runs that are short, stopped, killed or damaged, in real processes."""

import os
import random
import re
import resource
import shutil
import signal
import time

import pytest

from tests.support import shell, toy
from tests.support.base import TestCase

KEYS = [
    "train.steps=250",
    "train.validate_every=50",
    "train.checkpoint_every=25",
    "optimizer.warmup=40",
    "model.dropout=0.1",
    "reg.refresh=60",
    "train.log_every=20",
    "reg.weight=[[0, 0], [1, 1]]",
    "data.cache=cache",
]


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.suffix != ".h5"}


class ResumeTest(TestCase):
    def setUp(self):
        super().setUp()
        self.flags = [*shell.toy_flags(*KEYS, sets=["mono"]), "--reg=gan"]
        self.random = random.Random(0)

    def start(self, run="broken"):
        return self.enterContext(shell.start("train", *self.flags, "--run", run, cwd=self.folder))

    def reach(self, pattern, process):
        shell.wait_for(self.folder, pattern, process)

    def kill_soon(self, process, within):
        time.sleep(self.random.uniform(0, within))
        process.kill()
        self.assertEqual(process.wait(), -signal.SIGKILL)

    def kill_in_a_checkpoint(self, process):
        """Gives its folder. The process is frozen first, to see that it is still writing there."""
        checkpoints = self.folder / "broken" / "checkpoints"
        # An earlier kill may have left one, which would pass for this process's.
        for stale in checkpoints.glob(".partial*"):
            shutil.rmtree(stale)
        while True:
            self.reach("broken/checkpoints/.partial*/*.h5", process)
            process.send_signal(signal.SIGSTOP)
            os.waitid(os.P_PID, process.pid, os.WSTOPPED | os.WEXITED | os.WNOWAIT)
            for folder in checkpoints.glob(".partial*"):
                if not (folder / "progress.json").exists():  # It is written last.
                    self.kill_soon(process, within=0)
                    return folder
            process.send_signal(signal.SIGCONT)

    @pytest.mark.full
    def test_one_step_on_two_files_alone_ends_well_with_a_warning(self):
        flags = shell.toy_flags("train.steps=1", sets=["mono"])
        result = shell.run("train", *flags, "--reg=autoencoder", cwd=self.folder)
        self.assertEqual(result.returncode, 0, result.stderr)
        self.assertIn("The model failed validation", result.stdout)
        self.assertIn("-> bb", result.stdout)

    def test_a_preparation_killed_in_each_stage_ends_complete(self):
        # The sources of `basic` do not depend on fastText, whose threads race.
        flags = [*shell.toy_flags("data.cache=cache"), "--recipe=basic"]
        stages = ["cleaning", "corpus", "tokens", "vectors", "lexicon", "vocabulary", "pairs"]
        for stage in stages:
            with shell.start("prepare", *flags, cwd=self.folder) as process:
                self.reach(f"cache/prepared/.{stage}-*.lock", process)
                self.kill_soon(process, within=0.03)
        self.assertEqual(shell.run("prepare", *flags, cwd=self.folder).returncode, 0)
        whole = toy.prepared()
        for expected in (
            whole.ids_folder / "real.aa.ids",
            whole.synthetic_folder / "start.bb.ids",
            whole.pipeline_folder / "text.aa.json",
        ):
            found = self.folder / "cache" / "prepared" / expected.parent.name / expected.name
            self.assertEqual(found.read_bytes(), expected.read_bytes())
        self.assertEmpty(list(self.folder.glob("cache/prepared/.partial*")))

    @pytest.mark.full
    def test_a_run_killed_during_retranslation_ends_as_an_unbroken_one(self):
        self.flags += ["--recipe=rwth-batch", "--set=train.steps=60", "--set=train.epochs=2"]
        self.flags += ["--set=back_translation.batch_sentences=100"]
        self.reach("broken/synthetic/31-60/aa.0.npy", process := self.start())
        self.kill_soon(process, within=0)
        messages = self.start().communicate()[1]
        left, total = map(
            int, re.search(r"step 31: (\d+) of (\d+) sentences left", messages).groups()
        )
        self.assertBetween(left, 1, total - 1)
        self.start("whole").communicate()
        runs = self.folder / "broken", self.folder / "whole"
        self.assertAllEqual(*(shell.weights(run, "checkpoints/step-*60/*.h5") for run in runs))

    @pytest.mark.slow
    def test_a_run_that_meets_every_mishap_ends_as_an_unbroken_one(self):
        broken, whole = self.folder / "broken", self.folder / "whole"
        self.reach("cache/prepared/.vectors-*.lock", process := self.start())
        self.kill_soon(process, within=0.5)
        self.reach("broken/run.json", process := self.start())
        unbroken = self.start("whole")
        self.reach("broken/validation/step-50", process)
        self.kill_soon(process, within=1)  # in validation, in saving, or in the steps after

        half_written = self.kill_in_a_checkpoint(self.start())
        self.assertTrue(half_written.is_dir())
        self.assertFalse(half_written.with_name(half_written.suffix[1:]).exists())

        saved = max((int(path.name[5:]) for path in broken.glob("checkpoints/step-*")), default=0)
        self.reach(f"broken/checkpoints/step-{saved + 25:010d}", process := self.start())
        # For this process the disk is now full: a model still fits, but no checkpoint.
        size = (broken / "last" / "model.weights.h5").stat().st_size
        resource.prlimit(process.pid, resource.RLIMIT_FSIZE, (size + 9999, size + 9999))
        messages = process.communicate()[1]
        self.assertEqual(process.returncode, 1, messages)
        self.assertRegex(messages, r"\nerror: .*checkpoints.*\n\Z")
        self.assertNotIn("Traceback", messages)

        self.reach(f"broken/checkpoints/step-{saved + 50:010d}", process := self.start())
        process.send_signal(signal.SIGTERM)
        self.assertRegex(process.communicate()[1], "Stopped after step")
        newest = max(broken.glob("checkpoints/step-*")) / "state.weights.h5"
        newest.write_bytes(newest.read_bytes()[:1000])

        messages = (process := self.start()).communicate()[1]
        self.assertRegex(messages, "(?s)is damaged.*Resuming after step")
        unbroken.communicate()
        self.assertEqual((unbroken.returncode, process.returncode), (0, 0))
        for pattern in ("checkpoints/step-*/*.h5", "best/*.h5"):
            self.assertAllEqual(shell.weights(broken, pattern), shell.weights(whole, pattern))
        self.assertEqual(contents(broken / "best"), contents(whole / "best"))
        self.assertEqual(*((run / "metrics.jsonl").read_text() for run in (broken, whole)))
        self.assertLen(list(broken.glob("checkpoints/*")), 2)
