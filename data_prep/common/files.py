"""Writing that is whole or absent, and files that carry a format number."""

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

_FULL = "make room, and give the same command"
_CLOSED = "choose a place that you may write to"
_ADVICE = {
    **dict.fromkeys([errno.ENOSPC, errno.EDQUOT, errno.EFBIG], _FULL),
    **dict.fromkeys([errno.EROFS, errno.EACCES, errno.EPERM], _CLOSED),
}
_MACHINE = f"{zlib.crc32(platform.node().encode()):08x}"


@contextlib.contextmanager
def named_write_errors(target: Path) -> Iterator[None]:
    """A full or read-only disk becomes a `UserError` about `target`."""
    try:
        yield
    except OSError as error:
        if error.errno not in _ADVICE or _is_about_another_file(error, target):
            raise
        advice = _ADVICE[error.errno]
        raise UserError(f"{target} cannot be written ({error.strerror}): {advice}") from error


def _is_about_another_file(error: OSError, target: Path) -> bool:
    """A block that writes may also fail to read its input."""
    if not isinstance(error, PermissionError) or not isinstance(error.filename, str):
        return False
    path, target = Path(error.filename).absolute(), target.absolute()
    is_on_its_way = path.is_relative_to(target) or target.is_relative_to(path)
    return not (is_on_its_way or ".partial." in error.filename)


@contextlib.contextmanager
def written_atomically(target: Path) -> Iterator[Path]:
    """Yields a path for a file or folder, which replaces `target` only if the block ends well.

    Each writer has a path of its own, so several may write one target at once.
    """
    aside, old = _partial_path(target), _partial_path(target)
    with named_write_errors(target):
        target.parent.mkdir(parents=True, exist_ok=True)
        for partial in filter(_is_abandoned, _partial_paths(target)):
            _remove(partial)
        try:
            yield aside
            _flush(aside)
            if aside.is_dir() and target.is_dir():  # A rename cannot replace a full folder.
                target.rename(old)
            os.replace(aside, target)
        finally:
            _remove(aside)
        _remove(old)


def remove_partial(target: Path) -> None:
    """Removes what writers on any machine left of `target`. The caller must hold its lock."""
    for partial in _partial_paths(target):
        _remove(partial)


def _partial_path(target: Path) -> Path:
    """It ends as `target` does, since the suffix may name the format."""
    writer = f"{_MACHINE}-{os.getpid():08x}-{secrets.token_hex(4)}"
    return target.with_name(f".partial.{writer}.{target.name}")


def _partial_paths(target: Path) -> list[Path]:
    writer = "-".join(["[0-9a-f]" * 8] * 3)
    return list(target.parent.glob(f".partial.{writer}.{glob.escape(target.name)}"))


def _is_abandoned(partial: Path) -> bool:
    """Whether its writer ran on this machine, and was killed."""
    machine, process, _ = partial.name.split(".")[2].split("-")
    if machine != _MACHINE or os.name != "posix":
        return False
    try:
        os.kill(int(process, 16), 0)  # Sends nothing.
    except (OSError, OverflowError) as error:
        return isinstance(error, ProcessLookupError)
    return False


def _flush(path: Path) -> None:
    """To the disk: after a power cut, a renamed file may otherwise be empty."""
    for written in filter(Path.is_file, [path, *path.rglob("*")]):
        with written.open("rb") as file:
            os.fsync(file.fileno())


def _remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path, ignore_errors=True)
    elif path.exists():  # On a read-only disk, removing even a missing file fails.
        path.unlink(missing_ok=True)


def sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def write_json(path: Path, content: Any) -> None:
    with written_atomically(path) as aside:
        aside.write_text(json.dumps(content, ensure_ascii=False, indent=1) + "\n", "utf-8")


def read_json(path: Path, newest_format: int | None = None) -> Any:
    """Reads a JSON file; with `newest_format`, refuses one from a later version."""
    try:
        content = json.loads(path.read_text("utf-8"))
    except (ValueError, RecursionError) as error:
        raise UserError(f"{path} is damaged: {error}") from error
    if newest_format is None:
        return content
    if not (isinstance(content, dict) and isinstance(content.get("format"), int)):
        raise UserError(f"{path} has no format number: it is damaged, or another program's")
    if content["format"] > newest_format:
        raise UserError(
            f"{path} has format {content['format']}, and this version reads up to "
            f"{newest_format}: upgrade unmt_tf"
        )
    return content
