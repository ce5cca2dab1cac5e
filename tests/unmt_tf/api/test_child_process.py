"""`api.train` trains in a child process, which must behave like a plain call."""

import contextlib
import inspect
import io
import linecache
import logging
import os
import signal
import subprocess
import sys
from unittest import mock

import pytest

from data_prep.common.errors import UserError
from tests.support import shell, toy
from tests.support.base import TestCase
from unmt_tf.api.child_process import call_in_child_process

# It has no `if __name__ == "__main__"`, and its regularizer uses the script's globals.
SCRIPT = """
import logging, threading
import keras
import tensorflow as tf
from unmt_tf import api

def mean(side):
    return tf.reduce_mean(side.embeddings * side.mask[..., None], 1)

class Centroid(api.Regularizer):
    def __init__(self, width):
        super().__init__()
        self.map = keras.layers.Dense(width)

    def call(self, pair):
        gap = tf.reduce_sum(tf.square(self.map(mean(pair.synthetic)) - mean(pair.real)), 1)
        return {{"centroid": api.Loss.over(gap, pair.mask)}}

def train(reg, run):
    return api.train("aa-bb", reg=reg, recipe="basic", mono={mono}, run=run, settings={settings})

def mappings():
    return len(open("/proc/self/maps").readlines())

lock = threading.Lock()
api.register_regularizer("centroid", Centroid)
api.register_regularizer("locked", lambda width: lock and Centroid(width))
try:
    train("locked", "refused")
except api.UserError as error:
    print(error)
before = mappings()
run = train("centroid", "first")
print(mappings() - before)
counts = []
for _ in range(3):
    api.evaluate(run / "last", {test})
    api.Translator.load(run / "last").translate(["Bada gele."], to="bb")
    counts.append(mappings())
print(counts[-1] - counts[0])
"""

WAITING_CALLER = """
import pathlib, signal, sys, time
from unmt_tf.api.child_process import call_in_child_process

def save_when_stopped():
    received = []
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda number, _: received.append(number))
    pathlib.Path("started").touch()
    while not received:
        time.sleep(0.01)
    time.sleep(0.2)
    pathlib.Path("saved").touch()
    raise KeyboardInterrupt if received[0] == signal.SIGINT else SystemExit(143)

try:
    call_in_child_process(save_when_stopped)
except BaseException as error:
    print(type(error).__name__, pathlib.Path("saved").exists())
"""


class ChildProcessTest(TestCase):
    def test_the_result_the_logs_and_the_printed_text_reach_the_caller(self):
        def work():
            logging.getLogger("unmt_tf.child").info("step %d", 1)
            logging.getLogger("unmt_tf.child").debug("hidden")
            print("für", file=sys.stderr)
            return os.getpid()

        with (
            self.assertLogs("unmt_tf", "INFO") as logs,
            contextlib.redirect_stderr(io.StringIO()) as printed,
        ):
            self.assertNotEqual(call_in_child_process(work), os.getpid())
        self.assertEqual(logs.output, ["INFO:unmt_tf.child:step 1"])
        self.assertEqual(printed.getvalue(), "für\n")

    def test_a_user_error_stays_one_line_and_a_bug_brings_its_traceback(self):
        def refuse():
            raise UserError("the cause: the fix")

        with self.assertRefused("the cause: the fix"):
            call_in_child_process(refuse)
        with self.assertRaises(ZeroDivisionError) as caught:
            call_in_child_process(lambda: 1 / 0)
        self.assertIn("test_child_process.py", caught.exception.__notes__[0])

    def test_the_source_of_a_notebook_cell_can_be_read_in_the_child(self):
        """AutoGraph needs it, for any `tf.function` that a regularizer calls."""
        source, cell = "def helper():\n    return 1\n", {"__name__": "__main__"}
        exec(compile(source, "/no/such/cell.py", "exec"), cell)
        entry = len(source), None, source.splitlines(keepends=True), "/no/such/cell.py"
        helper = cell["helper"]
        with mock.patch.dict(linecache.cache, {"/no/such/cell.py": entry}):
            self.assertEqual(call_in_child_process(lambda: inspect.getsource(helper)), source)

    def test_a_killed_child_is_reported(self):
        with self.assertRefused("was killed", "memory", "resumes"):
            call_in_child_process(lambda: signal.raise_signal(signal.SIGKILL))

    @TestCase.cases(
        interrupt=(os.kill, signal.SIGINT, "KeyboardInterrupt True\n"),
        ctrl_c_in_a_terminal=(os.killpg, signal.SIGINT, "KeyboardInterrupt True\n"),
        terminate=(os.kill, signal.SIGTERM, "SystemExit True\n"),
        kill=(os.kill, signal.SIGKILL, ""),
    )
    def test_the_child_saves_when_the_caller_is_stopped(self, case):
        send, number, expected = case
        with subprocess.Popen(
            [sys.executable, "-c", WAITING_CALLER],
            cwd=self.folder,
            env=shell.ENVIRONMENT,
            start_new_session=True,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        ) as caller:
            shell.wait_for(self.folder, "started", caller)
            send(caller.pid, number)
            # The child shares these pipes, so this also waits for it to end.
            self.assertEqual(caller.communicate(timeout=300), (expected, ""))
        self.assertTrue((self.folder / "saved").exists())

    @pytest.mark.slow
    def test_a_script_trains_with_its_own_regularizer_and_keeps_no_compiled_code(self):
        mono, test = (
            {language: str(toy.folder() / f"{name}.{language}") for language in toy.LANGUAGES}
            for name in ("mono", "dev")
        )
        settings = toy.settings() | {"train.steps": 2, "search.beam": 1}
        script = self.file("script.py", SCRIPT.format(mono=mono, test=test, settings=settings))
        result = subprocess.run(
            [sys.executable, script],
            cwd=self.folder,
            env=shell.ENVIRONMENT,
            capture_output=True,
            encoding="utf-8",
        )
        self.assertEqual(result.returncode, 0, result.stderr)
        refusal, from_training, from_translating = result.stdout.splitlines()
        self.assertRegex(refusal, "'locked' cannot be copied.*lock")
        self.assertIn("loss/centroid/aa-bb", (self.folder / "first" / "metrics.jsonl").read_text())
        # Training in the script's own process would leave over a thousand.
        self.assertLess(int(from_training), 50)
        self.assertLess(int(from_translating), 100)
