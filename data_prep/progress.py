"""Progress bars for slow work. Quick work shows none."""

import sys
from collections.abc import Iterable
from typing import Any

from tqdm import tqdm


def progress(
    items: Iterable[Any] | None, task: str, unit: str = "lines", total: int | None = None
) -> tqdm:
    """Iterate over it, or with no `items` call its `update`."""
    pause = 0.5 if sys.stderr.isatty() else 20  # A log file keeps every redrawn bar.
    return tqdm(items, task, total, leave=False, unit=f" {unit}", mininterval=pause, delay=pause)
