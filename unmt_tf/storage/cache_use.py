"""What is using the cache, so that `clean` never removes what a process or a run still needs.

A process holds a lock file in `active/` while it prepares or trains. An unfinished run has a file
in `reserved/` that lists its prepared folders, wherever the run itself lies.
"""

import contextlib
import os
import secrets
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import filelock

from data_prep.common.errors import UserError
from data_prep.common.files import read_json, write_json
from data_prep.stages.cache import short_hash
from unmt_tf.storage.runs import Record

_ACTIVE, _RESERVED = "active", "reserved"
_GATE = ".clean.lock"  # `clean` holds it while it works, and a process while it becomes active.


class Reservation(NamedTuple):
    """The prepared `folders` that an unfinished `run` needs, as its `file` in the cache says."""

    file: Path
    run: Path
    folders: list[str]


@contextlib.contextmanager
def using_cache(cache: Path) -> Iterator[None]:
    """Keeps `clean` away from the cache during the block. A read-only cache needs no guard."""
    path = cache / _ACTIVE / f"{os.getpid()}-{secrets.token_hex(4)}.lock"
    lock = filelock.FileLock(path)
    with contextlib.suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True)
        with filelock.FileLock(cache / _GATE):
            lock.acquire()
    try:
        yield
    finally:
        lock.release()
        with contextlib.suppress(OSError):
            path.unlink()


@contextlib.contextmanager
def idle_cache(cache: Path) -> Iterator[bool]:
    """Yields whether no process is using the cache. None can start to during the block."""
    with filelock.FileLock(cache / _GATE):
        yield not any(map(is_locked, (cache / _ACTIVE).glob("*.lock")))


def is_locked(path: Path) -> bool:
    """Returns whether a process holds this lock file."""
    if not path.exists():
        return False
    try:
        with filelock.FileLock(path, timeout=0):
            return False
    except filelock.Timeout:
        return True


def reserve(run: Path, record: Record) -> None:
    """Notes in the cache that the run needs its prepared folders, until `release` is called."""
    content = {"run": os.path.realpath(run), "folders": sorted(record.prepared_folders)}
    with contextlib.suppress(UserError, OSError):  # `clean` cannot change a read-only cache either.
        write_json(_reservation_file(run, record), content)


def release(run: Path, record: Record) -> None:
    """Notes in the cache that the run has finished."""
    with contextlib.suppress(OSError):
        _reservation_file(run, record).unlink()


def reservations(cache: Path) -> list[Reservation]:
    """Returns what each unfinished run has reserved."""
    contents = {file: read_json(file) for file in sorted((cache / _RESERVED).glob("[!.]*.json"))}
    return [Reservation(file, Path(c["run"]), c["folders"]) for file, c in contents.items()]


def _reservation_file(run: Path, record: Record) -> Path:
    cache = Path(record.cache) if record.cache else record.config.data.cache_folder
    return cache / _RESERVED / f"{short_hash(os.path.realpath(run))}.json"
