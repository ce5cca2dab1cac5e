"""Tests that the second process returns its result or its error, and never outlives the first."""

import os
import subprocess
import sys
import time
from unittest import mock

import psutil

from data_prep.common import processes
from data_prep.common.errors import UserError
from data_prep.common.processes import in_two_processes
from tests.support.base import ROOT, TestCase

WAITS_FOREVER = """
import os, time
from data_prep.common import processes
processes.usable_cores, processes.MIN_BYTES = lambda: 2, 0
def work(side):
    if side:
        print(os.getpid(), flush=True)
    time.sleep(600)
processes.in_two_processes(work, [1, 1])
"""


def has_ended(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


class TwoProcessesTest(TestCase):
    def setUp(self):
        super().setUp()
        self.enterContext(mock.patch.object(processes, "usable_cores", return_value=2))
        self.long = [processes.MIN_BYTES] * 2

    def test_only_a_long_text_gets_a_second_process(self):
        for sizes, count in (self.long, 2), ([self.long[0], 1], 1):
            sides, pids = zip(*in_two_processes(lambda i: (i, os.getpid()), sizes), strict=True)
            self.assertEqual(sides, (0, 1))
            self.assertLen(set(pids), count)

    def test_a_mistake_in_the_second_language_is_raised_as_it_is(self):
        def work(side):
            if side:
                raise UserError("the bb text is empty")

        with self.assertRefused("the bb text is empty"):
            in_two_processes(work, self.long)

    def test_the_second_process_ends_when_the_first_is_killed(self):
        command = [sys.executable, "-c", WAITS_FOREVER]
        with subprocess.Popen(command, cwd=ROOT, stdout=subprocess.PIPE) as first:
            second = int(first.stdout.readline())
            first.kill()
        for _ in range(600):
            if has_ended(second):
                return
            time.sleep(0.1)
        self.fail("the second process is still running")
