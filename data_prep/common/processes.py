"""Gives one language's share of some work in plain Python to a second process.

Threads cannot share such work, since only one of them runs Python at a time.
"""

import os
import signal
import threading
import time
from collections.abc import Callable, Iterable
from typing import TypeVar

from tqdm import tqdm

from data_prep.common.cores import usable_cores
from data_prep.common.garbage import collect_garbage_rarely

_Result = TypeVar("_Result")
MIN_BYTES = 1_000_000  # On a shorter text, starting a process takes longer than it saves.


def in_two_processes(work: Callable[[int], _Result], sizes: Iterable[int]) -> list[_Result]:
    """Returns `[work(0), work(1)]`, of which another process computes the second if that is faster.

    `sizes` are the bytes that the work reads for each language, which say how long it takes. `work`
    is copied with all that it refers to, so it must return or write its results, and log nothing.
    """
    if usable_cores() < 2 or min(sizes) < MIN_BYTES:
        return [work(0), work(1)]
    import loky  # Unlike `multiprocessing`, it does not run the user's script a second time.

    quiet = {"TQDM_DISABLE": "1", "OMP_NUM_THREADS": "1"}
    pool = loky.ProcessPoolExecutor(1, initializer=_follow, initargs=(os.getpid(),), env=quiet)
    try:
        second = pool.submit(work, 1)
        return [work(0), second.result()]
    finally:
        pool.shutdown(kill_workers=True)


def _follow(parent: int) -> None:
    """Leaves Ctrl-C to the `parent` process, and ends this one if that is killed."""

    def exit_with_parent() -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        os._exit(1)

    collect_garbage_rarely()
    tqdm.set_lock(threading.RLock())  # Its own lock would be reported as leaked at the end.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=exit_with_parent, daemon=True).start()
