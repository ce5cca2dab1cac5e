"""A stage's result is a folder named after a hash of all its inputs. It is whole or absent."""

import dataclasses
import hashlib
import json
import logging
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from data_prep.files import read_json, write_json, written_aside
from data_prep.locks import locked
from data_prep.notices import Notices

FORMAT = 1
RECORD = "stage.json"
log = logging.getLogger(__name__)


def short_hash(inputs: Any) -> str:
    return hashlib.sha256(json.dumps(inputs, sort_keys=True).encode()).hexdigest()[:16]


@dataclass(frozen=True)
class Stage:
    name: str  # of its folders
    task: str  # for the user
    version: int = 1  # Raise it when the stage would write something else for the same inputs.

    def folder(self, cache: Path, inputs: Any) -> Path:
        """`inputs` is JSON data. An earlier stage is given by the name of its folder."""
        return cache / "prepared" / f"{self.name}-{short_hash([self.version, inputs])}"

    def run(self, cache: Path, inputs: Any, write: Callable[[Path], Notices | None]) -> Path:
        """The folder that `write` fills, written now unless it is cached."""
        folder = self.folder(cache, inputs)
        with locked(folder.with_name(f".{folder.name}.lock")):
            if not folder.exists():
                log.info("Preparing: %s", self.task)
                with written_aside(folder) as aside:
                    aside.mkdir()
                    notices = write(aside) or Notices()
                    write_json(aside / RECORD, {"format": FORMAT, **dataclasses.asdict(notices)})
        show_notices(folder)
        return folder


def read_notices(folder: Path) -> Notices:
    record = read_json(folder / RECORD, FORMAT)
    return Notices(record["choices"], record["caveats"])


def show_notices(folder: Path) -> None:
    notices = read_notices(folder)
    for choice in notices.choices:
        log.info(choice)
    for caveat in notices.caveats:
        log.warning(caveat)
