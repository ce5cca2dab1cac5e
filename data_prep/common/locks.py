"""Locks that keep other processes out of a file or a folder.

The operating system releases a lock when its process ends, so a crash leaves no stale lock.
"""

import contextlib
import os
import platform
from collections.abc import Callable, Iterator
from pathlib import Path

import filelock

from data_prep.common.files import named_write_errors


@contextlib.contextmanager
def locked(path: Path, if_busy: Callable[[], None] = lambda: None) -> Iterator[None]:
    """Holds the lock file `path` during the block, waiting for it if necessary.

    `if_busy` is called before any wait. It can raise an exception to refuse to wait.
    """
    lock = filelock.FileLock(path)
    try:
        with named_write_errors(path.parent):
            path.parent.mkdir(parents=True, exist_ok=True)
            held = lock.acquire(timeout=0)
    except filelock.Timeout:
        if_busy()
        held = lock.acquire()
    with held:
        yield


@contextlib.contextmanager
def locked_folder(folder: Path, if_busy: Callable[[str], None]) -> Iterator[None]:
    """Holds a lock on `folder` during the block, waiting for it if necessary.

    Before any wait, `if_busy` is called with a description of the process that holds the lock.
    """
    holder = folder / ".holder"

    def report_holder() -> None:
        if_busy(holder.read_text() if holder.exists() else "another process")

    with locked(folder / ".lock", report_holder):
        holder.write_text(f"process {os.getpid()} on {platform.node()}")
        yield
