"""Times contenders in turns. Each framework has its own process, and one runs at a time."""

import importlib
import logging
import multiprocessing
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from typing import Any

import numpy as np

from unmt_tf.model.startup import start_tensorflow

# A contender is the name "module.function" of a function in this package, followed by its
# arguments. That function sets up the work, and returns a function that is timed.
Contender = tuple[Any, ...]
_SETTLE_SECONDS = 0.05  # for the previous contender's threads to stop spinning
_timed_functions: dict[Contender, Callable[[], object]] = {}
log = logging.getLogger("unmt_tf")


def _call(contender: Contender) -> Any:
    """Calls the function that the contender names, and returns its result."""
    module, function = contender[0].split(".")
    if module == "ours":
        start_tensorflow()
    return getattr(importlib.import_module(f"benchmarks.{module}"), function)(*contender[1:])


def in_own_process(contender: Contender) -> Any:
    """Calls the contender's function in a new process, and returns its result.

    The main process must stay small, since Linux counts its memory in each later command's peak.
    """
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(_call, contender).result()


def _time(contender: Contender) -> float:
    """Returns the seconds of one run. The first call also sets the contender up and warms it up."""
    if contender not in _timed_functions:
        _timed_functions[contender] = _call(contender)
        _timed_functions[contender]()
    time.sleep(_SETTLE_SECONDS)
    start = time.perf_counter()
    _timed_functions[contender]()
    return time.perf_counter() - start


def race(contenders: dict[str, Contender], rounds: int) -> dict[str, np.ndarray]:
    """Returns each contender's seconds in each round. Their order changes from round to round."""
    seconds: dict[str, list[float]] = {name: [] for name in contenders}
    context, rng = multiprocessing.get_context("spawn"), np.random.default_rng(0)
    with ExitStack() as stack:
        modules = {name: contender[0].split(".")[0] for name, contender in contenders.items()}
        pools = {
            module: stack.enter_context(ProcessPoolExecutor(1, context))
            for module in set(modules.values())
        }
        for turn in range(rounds):
            for name in rng.permutation(list(contenders)):
                if turn == 0:
                    log.info("Warming up: %s", name)
                seconds[name].append(pools[modules[name]].submit(_time, contenders[name]).result())
    return {name: np.array(times) for name, times in seconds.items()}
