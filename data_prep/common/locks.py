"""Keeping other processes out of a folder or a file. The system frees a dead process's lock."""

import contextlib
import os
import platform
from collections.abc import Callable, Iterator
from pathlib import Path

import filelock

from data_prep.common.files import named_write_errors


@contextlib.contextmanager
def locked(path: Path, if_busy: Callable[[], None] = lambda: None) -> Iterator[None]:
    """Waits for the lock file `path`. `if_busy` runs before any wait, and may raise instead."""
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
    """As `locked`. `if_busy` is told which process holds the folder."""
    holder = folder / ".holder"

    def name_holder() -> None:
        if_busy(holder.read_text() if holder.exists() else "another process")

    with locked(folder / ".lock", name_holder):
        holder.write_text(f"process {os.getpid()} on {platform.node()}")
        yield
