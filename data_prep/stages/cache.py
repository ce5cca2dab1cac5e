"""A stage is a folder named after a hash of all that went into it, and is whole or absent."""

import hashlib
import json
import logging
from collections.abc import Callable
from pathlib import Path
from typing import Any

from filelock import FileLock

from data_prep.files import write_json, written_aside

FORMAT = 1  # Raise it when any stage would write something else for the same inputs.
log = logging.getLogger(__name__)


def stage(cache: Path, name: str, inputs: Any, task: str, build: Callable[[Path], None]) -> Path:
    """The folder that `build` fills, built now unless it is cached."""
    digest = hashlib.sha256(json.dumps([FORMAT, inputs], sort_keys=True).encode()).hexdigest()
    folder = cache / "prepared" / f"{name}-{digest[:16]}"
    folder.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(folder.with_name(f".{folder.name}.lock")):
        if not folder.exists():
            log.info("Preparing: %s", task)
            with written_aside(folder) as aside:
                aside.mkdir()
                build(aside)
                write_json(aside / "stage.json", {"format": FORMAT})
    return folder
