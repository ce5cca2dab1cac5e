"""The cache of prepared data.

A stage's result is a folder that is named after a hash of the stage's inputs. The folder is
written under another name and then renamed, so it is either complete or absent.
"""

import hashlib
import json
import logging
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from data_prep.common.errors import UserError
from data_prep.common.files import read_json, remove_partial, write_json, written_atomically
from data_prep.common.locks import locked
from data_prep.common.messages import Notices

FORMAT = 1
PREPARED = "prepared"  # The folder of the cache that holds the stages' folders.
RECORD = "stage.json"
log = logging.getLogger(__name__)

# Fills the empty folder that it is given, and may return messages for the user.
Writer = Callable[[Path], Notices | None]


def short_hash(inputs: object) -> str:
    """Returns 16 hexadecimal digits that identify any value that can be written as JSON."""
    return hashlib.sha256(json.dumps(inputs, sort_keys=True).encode()).hexdigest()[:16]


@dataclass(frozen=True)
class Stage:
    """One step of preparation.

    Attributes:
        name: The start of the names of the stage's folders.
        task: What the stage does, as the user is told while it runs.
        version: Raise it whenever the stage would write something else for the same inputs.
            Runs that have already started keep the folders in their record.
    """

    name: str
    task: str
    version: int = 1

    def folder(self, cache: Path, inputs: object) -> Path:
        """Returns where the result for `inputs` is kept, whether or not it exists.

        `inputs` is JSON data that lists everything the result depends on. An earlier stage's
        result is listed by the name of its folder.
        """
        return cache / PREPARED / f"{self.name}-{short_hash([self.version, inputs])}"

    def run(self, cache: Path, inputs: object, write: Writer) -> Path:
        """Returns the folder of the result as `fill` does, and logs the stage's messages."""
        folder = self.fill(cache, inputs, write)
        show_notices(folder)
        return folder

    def fill(self, cache: Path, inputs: object, write: Writer) -> Path:
        """Returns the folder of the result, after calling `write` if the cache lacks it."""
        folder = self.folder(cache, inputs)
        if not is_complete(folder):  # Reading needs no lock, so a cache may be read-only.
            with locked(folder.with_name(f".{folder.name}.lock")):
                if not is_complete(folder):
                    self._write(folder, write)
        return folder

    def _write(self, folder: Path, write: Writer) -> None:
        if folder.exists():
            log.warning("%s is damaged, and is prepared again", folder)
        log.info("Preparing: %s", self.task)
        remove_partial(folder)
        with written_atomically(folder) as temporary:
            temporary.mkdir()
            notices = write(temporary) or Notices()
            record = {
                "format": FORMAT,
                "choices": notices.info,
                "caveats": notices.caveats,
                "bytes": _file_sizes(temporary),
                "tracked": True,  # Every run that needs this folder says so in the cache.
            }
            write_json(temporary / RECORD, record)


def _file_sizes(folder: Path) -> dict[str, int]:
    return {path.name: path.stat().st_size for path in sorted(folder.iterdir()) if path.is_file()}


def is_complete(folder: Path) -> bool:
    """Returns whether a stage's folder has all of its files, at the sizes they were written with.

    Programs that clear out old files may remove part of a folder and leave the rest.
    """
    try:
        return read_json(folder / RECORD).get("bytes", {}).items() <= _file_sizes(folder).items()
    except (FileNotFoundError, UserError, AttributeError):
        return False


def read_notices(folder: Path) -> Notices:
    """Returns the messages that the stage stored when it filled `folder`."""
    record = read_json(folder / RECORD, FORMAT)
    return Notices(record["choices"], record["caveats"])


def show_notices(folder: Path) -> None:
    """Logs the stored messages of a stage, so that a cached stage says what a fresh one would."""
    notices = read_notices(folder)
    for message in notices.info:
        log.info(message)
    for caveat in notices.caveats:
        log.warning(caveat)


def key_of(folder: Path | None) -> str | None:
    """Returns what stands for an optional earlier stage among a later stage's inputs."""
    return folder.name if folder else None
