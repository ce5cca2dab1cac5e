"""Two real worker processes on loopback."""

import json
import socket

import pytest

from data_prep.common.errors import UserError
from tests.support import shell, toy
from tests.support.base import TestCase
from unmt_tf.training.interfaces import require_closed_to_internet


def free_addresses():
    with socket.create_server(("127.0.0.1", 0)) as a, socket.create_server(("127.0.0.1", 0)) as b:
        return [f"127.0.0.1:{server.getsockname()[1]}" for server in (a, b)]


class WorkersTest(TestCase):
    more_keys = ()

    def start(self, run, **environment):
        keys = [f"{key}={value}" for key, value in toy.COMPARABLE.items()]
        flags = shell.toy_flags(*keys, *self.more_keys, "train.checkpoint_every=10", sets=["mono"])
        home = self.folder / f"home-{len(list(self.folder.glob('home-*')))}"
        home.mkdir()
        process = shell.start("train", *flags, "--run", self.folder / run, cwd=home, **environment)
        self.addCleanup(process.kill)
        return process

    def start_workers(self):
        try:
            require_closed_to_internet("of a worker")
        except UserError as error:
            self.skipTest(str(error))
        cluster = {"worker": free_addresses()}
        tasks = [{"cluster": cluster, "task": {"type": "worker", "index": i}} for i in (0, 1)]
        return [self.start("two", TF_CONFIG=json.dumps(task)) for task in tasks]

    @pytest.mark.slow
    def test_after_one_is_killed_both_resume_and_reach_the_weights_of_one_process(self):
        chief, second = self.start_workers()
        shell.wait_for(self.folder, "two/checkpoints/step-*020", chief)
        second.kill()
        alone = self.start("one")
        self.assertRegex(chief.communicate(timeout=300)[1], "error: another worker has stopped")
        workers = self.start_workers()
        (samples, messages), (silence, _) = (
            process.communicate(timeout=600) for process in workers
        )
        alone.communicate(timeout=600)
        self.assertEqual([process.returncode for process in (*workers, alone)], [0, 0, 0], messages)
        self.assertRegex(messages, "(?s)as worker 0.*Resuming after step [2-5]0")
        self.assertAllClose(
            *(shell.weights(self.folder / run) for run in ("one", "two")), atol=1e-3
        )
        self.assertIn("-> bb", samples)
        self.assertEqual((silence, list((self.folder / "home-4").iterdir())), ("", []))

    @pytest.mark.full
    def test_workers_share_retranslation_and_reach_the_weights_of_one_process(self):
        self.more_keys = ["back_translation.mode=batch", "train.epochs=3", "train.steps=9"]
        for processes in (self.start_workers(), [self.start("one")]):
            messages = [process.communicate(timeout=600)[1] for process in processes]
            self.assertEqual({process.returncode for process in processes}, {0}, messages)
            self.assertEqual(messages[0].count("Back-translating for the epoch"), 3)
        runs = self.folder / "one", self.folder / "two"
        self.assertAllClose(*map(shell.weights, runs), atol=1e-3)
