"""Notices and progress bars, by which data preparation informs the user."""

import sys
from collections.abc import Iterable
from dataclasses import dataclass, field

from tqdm import tqdm

UNRELIABLE = "the initial lexicon is unreliable"  # Every caveat about that begins with this.


@dataclass
class Notices:
    """Messages that are stored with a stage's output, and shown to every run that uses it.

    Attributes:
        info: Facts about the data, such as counts, and the values that the stage chose.
        caveats: Warnings about the results, which are also stored with the trained model.
    """

    info: list[str] = field(default_factory=list)
    caveats: list[str] = field(default_factory=list)

    def __add__(self, other: "Notices") -> "Notices":
        return Notices(self.info + other.info, self.caveats + other.caveats)


def note_if_shrunk(chosen: int, asked: int) -> str:
    """Returns a remark to append to a notice if a setting was lowered, or else an empty string."""
    return f" (the text is too small for {asked:,})" if chosen < asked else ""


def progress(
    items: Iterable[object] | None, task: str, unit: str = "lines", total: int | None = None
) -> tqdm:
    """Returns a progress bar on standard error, which appears only if the work takes a while.

    Iterate over it in place of `items`. If `items` is None, give `total` and call its `update`.
    """
    pause = 0.5 if sys.stderr.isatty() else 20  # A log file keeps every redrawn bar.
    return tqdm(items, task, total, leave=False, unit=f" {unit}", mininterval=pause, delay=pause)
