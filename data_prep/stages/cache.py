"""A stage's result is a folder named after a hash of all its inputs. It is whole or absent."""

import contextlib
import contextvars
import hashlib
import json
import logging
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from data_prep.common.errors import UserError
from data_prep.common.files import read_json, remove_partial, write_json, written_atomically
from data_prep.common.locks import locked
from data_prep.common.messages import Notices

FORMAT = 1
RECORD = "stage.json"
log = logging.getLogger(__name__)

_versions = contextvars.ContextVar[dict[str, int]]("versions")  # See `keeping_versions`.


def short_hash(inputs: Any) -> str:
    return hashlib.sha256(json.dumps(inputs, sort_keys=True).encode()).hexdigest()[:16]


@contextlib.contextmanager
def keeping_versions(earlier: Mapping[str, int]) -> Iterator[dict[str, int]]:
    """Lets a run resume on the data that it began with, though a stage has changed since.

    In the block, a stage gives the result of its `earlier` version, if the cache has that. The
    block gets a dictionary that fills with the version of each stage used, by its name.
    """
    versions = dict(earlier)
    token = _versions.set(versions)
    try:
        yield versions
    finally:
        _versions.reset(token)


@dataclass(frozen=True)
class Stage:
    name: str  # of its folders
    task: str  # for the user
    version: int = 1  # Raise it when the stage would write something else for the same inputs.

    def folder(self, cache: Path, inputs: Any) -> Path:
        """`inputs` is JSON data. An earlier stage is given by the name of its folder."""
        versions = _versions.get({})
        kept = self._folder(versions.setdefault(self.name, self.version), cache, inputs)
        if _is_whole(kept):
            return kept
        versions[self.name] = self.version
        return self._folder(self.version, cache, inputs)

    def _folder(self, version: int, cache: Path, inputs: Any) -> Path:
        return cache / "prepared" / f"{self.name}-{short_hash([version, inputs])}"

    def run(self, cache: Path, inputs: Any, write: Callable[[Path], Notices | None]) -> Path:
        """As `fill`, and shows the stage's notices."""
        folder = self.fill(cache, inputs, write)
        show_notices(folder)
        return folder

    def fill(self, cache: Path, inputs: Any, write: Callable[[Path], Notices | None]) -> Path:
        """The folder that `write` fills, written now unless it is cached."""
        folder = self.folder(cache, inputs)
        if not _is_whole(folder):  # Reading needs no lock, so a cache may be read-only.
            with locked(folder.with_name(f".{folder.name}.lock")):
                if not _is_whole(folder):
                    self._write(folder, write)
        return folder

    def _write(self, folder: Path, write: Callable[[Path], Notices | None]) -> None:
        if folder.exists():
            log.warning("%s is damaged, and is prepared again", folder)
        log.info("Preparing: %s", self.task)
        remove_partial(folder)
        with written_atomically(folder) as aside:
            aside.mkdir()
            notices = write(aside) or Notices()
            write_json(
                aside / RECORD,
                {
                    "format": FORMAT,
                    "choices": notices.info,
                    "caveats": notices.caveats,
                    "bytes": _sizes(aside),
                },
            )


def _sizes(folder: Path) -> dict[str, int]:
    return {path.name: path.stat().st_size for path in sorted(folder.iterdir()) if path.is_file()}


def _is_whole(folder: Path) -> bool:
    """Programs that clear out old files remove some of a folder, and leave the rest."""
    try:
        return read_json(folder / RECORD).get("bytes", {}).items() <= _sizes(folder).items()
    except (FileNotFoundError, UserError, AttributeError):
        return False


def read_notices(folder: Path) -> Notices:
    record = read_json(folder / RECORD, FORMAT)
    return Notices(record["choices"], record["caveats"])


def show_notices(folder: Path) -> None:
    notices = read_notices(folder)
    for choice in notices.info:
        log.info(choice)
    for caveat in notices.caveats:
        log.warning(caveat)
