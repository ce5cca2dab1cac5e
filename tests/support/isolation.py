"""Tests that each need a process of their own.

XLA never frees what it compiles. A training run leaves about 1,000 memory mappings, and the process
crashes at Linux's limit of 65,530 (`vm.max_map_count`).
"""

import functools
import importlib
import multiprocessing
from concurrent.futures import ProcessPoolExecutor


def _run(case_class, name):
    case_class(name).debug()  # Unlike `run`, it raises the test's failure.


def in_own_process(test):
    """Put it below `@TestCase.cases`. That process runs `setUp`, but no `setUpClass` or fixture."""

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
