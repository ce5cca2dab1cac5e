"""A stage is a folder named after a hash of all that went into it, and is whole or absent."""

import dataclasses
import hashlib
import json
import logging
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from filelock import FileLock

from data_prep.files import read_json, write_json, written_aside

FORMAT = 1  # Raise it when any stage would write something else for the same inputs.
_RECORD = "stage.json"
log = logging.getLogger(__name__)


@dataclass
class Notices:
    """Kept with a stage, and said to every run that uses it."""

    choices: list[str] = field(default_factory=list)
    caveats: list[str] = field(default_factory=list)  # These also stay with the model.


def short_hash(inputs: Any) -> str:
    return hashlib.sha256(json.dumps(inputs, sort_keys=True).encode()).hexdigest()[:16]


def shrunk(chosen: int, asked: int) -> str:
    return f" (the text is too small for {asked:,})" if chosen < asked else ""


def stage(
    cache: Path, name: str, inputs: Any, task: str, build: Callable[[Path], Notices | None]
) -> Path:
    """The folder that `build` fills, built now unless it is cached."""
    folder = cache / "prepared" / f"{name}-{short_hash([FORMAT, inputs])}"
    folder.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(folder.with_name(f".{folder.name}.lock")):
        if not folder.exists():
            log.info("Preparing: %s", task)
            with written_aside(folder) as aside:
                aside.mkdir()
                said = dataclasses.asdict(build(aside) or Notices())
                write_json(aside / _RECORD, {"format": FORMAT, **said})
    for choice in notices(folder).choices:
        log.info(choice)
    for caveat in notices(folder).caveats:
        log.warning(caveat)
    return folder


def notices(folder: Path) -> Notices:
    record = read_json(folder / _RECORD, FORMAT)
    return Notices(record["choices"], record["caveats"])
