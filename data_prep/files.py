"""Writing that is whole or absent, and files that carry a format number."""

import contextlib
import errno
import hashlib
import json
import os
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from data_prep.errors import UserError


@contextlib.contextmanager
def written_aside(target: Path) -> Iterator[Path]:
    """Yields a path for a file or folder, which replaces `target` only if the block ends well."""
    target.parent.mkdir(parents=True, exist_ok=True)
    aside = target.with_name(f".partial.{target.name}")  # The suffix may name the format.
    _remove(aside)
    try:
        yield aside
        _flush(aside)
        if aside.is_dir() and target.is_dir():  # A rename cannot replace a full folder.
            old = target.with_name(f".old.{target.name}")
            _remove(old)
            target.rename(old)
            aside.rename(target)
            _remove(old)
        else:
            os.replace(aside, target)
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            raise
        advice = "make room, and give the same command"
        raise UserError(f"{target} cannot be written ({error.strerror}): {advice}") from error
    finally:
        _remove(aside)


def _flush(path: Path) -> None:
    """To the disk: after a power cut, a renamed file may otherwise be empty."""
    for written in filter(Path.is_file, [path, *path.rglob("*")]):
        with written.open("rb") as file:
            os.fsync(file.fileno())


def _remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


def sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def write_json(path: Path, content: Any) -> None:
    with written_aside(path) as aside:
        aside.write_text(json.dumps(content, ensure_ascii=False, indent=1) + "\n", "utf-8")


def read_json(path: Path, newest_format: int | None = None) -> Any:
    """Reads a JSON file; with `newest_format`, refuses one from a later version."""
    try:
        content = json.loads(path.read_text("utf-8"))
    except ValueError as error:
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
