"""Chooses the process in which a test trains.

XLA never frees what it compiles. A training run leaves about 1,000 memory mappings, and a process
crashes at Linux's limit of 65,530 (`vm.max_map_count`). So a grid of runs needs a process for each.
"""

import functools
import importlib
import multiprocessing
from concurrent.futures import ProcessPoolExecutor
from unittest import mock

from unmt_tf.api import child_process


def _run(case_class, name):
    case_class(name).debug()  # Unlike `run`, it raises the test's failure.


def in_own_process(test):
    """Runs the decorated test in a new process. Put it below `@TestCase.cases`.

    That process runs `setUp`, but neither `setUpClass` nor any fixture.
    """

    @functools.wraps(test)
    def run(case, *arguments):
        if multiprocessing.parent_process():
            test(case, *arguments)
            return
        with ProcessPoolExecutor(
            max_workers=1,
            mp_context=multiprocessing.get_context("spawn"),
            initializer=importlib.import_module,
            initargs=["tests.conftest"],
        ) as process:
            process.submit(_run, type(case), case._testMethodName).result()

    return run


def training_in_this_process():
    """Returns a context in which `api.train` starts no child process, so that mocks reach it."""
    return mock.patch.object(child_process, "call_in_child_process", lambda function: function())
