"""What preparation tells the user."""

import sys
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from tqdm import tqdm

UNRELIABLE = "the initial lexicon is unreliable"  # how such a caveat begins


@dataclass
class Notices:
    """Kept with a stage, and shown to every run that uses it."""

    info: list[str] = field(default_factory=list)
    caveats: list[str] = field(default_factory=list)  # These also stay with the model.


def note_if_shrunk(chosen: int, asked: int) -> str:
    return f" (the text is too small for {asked:,})" if chosen < asked else ""


def progress(
    items: Iterable[Any] | None, task: str, unit: str = "lines", total: int | None = None
) -> tqdm:
    """Iterate over it, or with no `items` call its `update`."""
    pause = 0.5 if sys.stderr.isatty() else 20  # A log file keeps every redrawn bar.
    return tqdm(items, task, total, leave=False, unit=f" {unit}", mininterval=pause, delay=pause)
