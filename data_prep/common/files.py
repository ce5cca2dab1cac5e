"""Atomic writing of files and folders, and JSON files that carry a format number.

These functions replace their target without asking, so they are for the toolkit's own files. A
path that a user names goes through `unmt_tf.storage.outputs`.
"""

import contextlib
import errno
import glob
import hashlib
import json
import os
import platform
import secrets
import shutil
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from data_prep.common.errors import UserError

_DISK_FULL = "free some space, and run the same command again"
_NOT_WRITABLE = "choose a place that you may write to"
_ADVICE_BY_ERRNO = {
    **dict.fromkeys([errno.ENOSPC, errno.EDQUOT, errno.EFBIG], _DISK_FULL),
    **dict.fromkeys([errno.EROFS, errno.EACCES, errno.EPERM], _NOT_WRITABLE),
}
_MACHINE_ID = f"{zlib.crc32(platform.node().encode()):08x}"


@contextlib.contextmanager
def named_write_errors(target: Path) -> Iterator[None]:
    """Turns a full disk or a missing write permission into a `UserError` that names `target`."""
    try:
        yield
    except OSError as error:
        if error.errno not in _ADVICE_BY_ERRNO or _is_about_another_file(error, target):
            raise
        advice = _ADVICE_BY_ERRNO[error.errno]
        raise UserError(f"{target} cannot be written ({error.strerror}): {advice}") from error


def _is_about_another_file(error: OSError, target: Path) -> bool:
    """Returns whether a permission error concerns some other file, such as an input."""
    if not isinstance(error, PermissionError) or not isinstance(error.filename, str):
        return False
    path, target = Path(error.filename).absolute(), target.absolute()
    is_above_or_below = path.is_relative_to(target) or target.is_relative_to(path)
    return not (is_above_or_below or ".partial." in error.filename)


@contextlib.contextmanager
def written_atomically(target: Path) -> Iterator[Path]:
    """Yields a temporary path, at which the caller writes a file or a folder.

    That replaces `target` if the block succeeds, and is deleted otherwise. Each writer gets its
    own path, so several may write the same target at once.
    """
    with named_write_errors(target), temporary_beside(target) as temporary:
        yield temporary
        sync_to_disk(temporary)
        replaced = _new_partial_path(target)
        if temporary.is_dir() and target.is_dir():  # A rename cannot replace a non-empty folder.
            target.rename(replaced)
        os.replace(temporary, target)
        _remove(replaced)


@contextlib.contextmanager
def temporary_beside(target: Path) -> Iterator[Path]:
    """Yields an unused hidden path in `target`'s folder, and deletes what is left there afterwards.

    It first creates that folder, and deletes what killed writers of `target` left in it.
    """
    target.parent.mkdir(parents=True, exist_ok=True)
    for partial in filter(_is_abandoned, _partial_paths(target)):
        _remove(partial)
    temporary = _new_partial_path(target)
    try:
        yield temporary
    finally:
        _remove(temporary)


def remove_partial(target: Path) -> None:
    """Deletes the temporary files that writers of `target` left behind, on any machine.

    The caller must hold the lock on `target`, so that none of those writers is still running.
    """
    for partial in _partial_paths(target):
        _remove(partial)


def _new_partial_path(target: Path) -> Path:
    """Returns a unique hidden path that ends in `target`'s name, whose suffix may set a format."""
    writer = f"{_MACHINE_ID}-{os.getpid():08x}-{secrets.token_hex(4)}"
    return target.with_name(f".partial.{writer}.{target.name}")


def _partial_paths(target: Path) -> list[Path]:
    """Returns the existing temporary paths of all writers of `target`."""
    any_writer = "-".join(["[0-9a-f]" * 8] * 3)
    return list(target.parent.glob(f".partial.{any_writer}.{glob.escape(target.name)}"))


def _is_abandoned(partial: Path) -> bool:
    """Returns whether the writer of a temporary path ran on this machine and no longer exists."""
    machine, process, _ = partial.name.split(".")[2].split("-")
    if machine != _MACHINE_ID or os.name != "posix":
        return False
    try:
        os.kill(int(process, 16), 0)  # Signal 0 only tests whether the process exists.
    except (OSError, OverflowError) as error:
        return isinstance(error, ProcessLookupError)
    return False


def sync_to_disk(path: Path) -> None:
    """Flushes a file, or all files in a folder, so that a power cut cannot leave them empty."""
    for written in filter(Path.is_file, [path, *path.rglob("*")]):
        with written.open("rb") as file:
            os.fsync(file.fileno())


def _remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path, ignore_errors=True)
    elif path.exists():  # On a read-only disk, removing even a missing file fails.
        path.unlink(missing_ok=True)


def sha256(path: Path) -> str:
    """Returns the SHA-256 hash of a file's content, in hexadecimal."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def write_json(path: Path, content: Any, is_compact: bool = False) -> None:
    """Writes `content` to `path` atomically, as UTF-8 JSON that is indented unless compact."""
    text = json.dumps(content, ensure_ascii=False, indent=None if is_compact else 1)
    with written_atomically(path) as temporary:
        temporary.write_text(text + "\n", "utf-8")


def read_json(path: Path, newest_format: int | None = None) -> Any:
    """Returns the content of a JSON file.

    With `newest_format`, the file must be an object whose "format" is at most that number.
    """
    try:
        content = json.loads(path.read_text("utf-8"))
    except (ValueError, RecursionError) as error:
        raise UserError(f"{path} is damaged: {error}") from error
    if newest_format is None:
        return content
    if not (isinstance(content, dict) and isinstance(content.get("format"), int)):
        raise UserError(f"{path} has no format number: it is damaged, or another program wrote it")
    if content["format"] > newest_format:
        raise UserError(
            f"{path} has format {content['format']}, and this version reads up to "
            f"{newest_format}: upgrade unmt_tf"
        )
    return content
