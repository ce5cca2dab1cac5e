"""The benchmark's results: a table for people, and an object for programs."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from data_prep.common.text_tables import markdown_table

TIMES, SHARE = "{:.2f}x", "{:.1%}"


class Figures:
    def __init__(self) -> None:
        self.values: dict[str, Any] = {}
        self._rows: list[list[str]] = []

    def add(self, key: str, title: str, rounds: ArrayLike, form: str = "{:.2f}") -> None:
        """Keeps the median of `rounds` under `key`, in which a dot goes one level down."""
        low, median, high = np.quantile(rounds, [0.25, 0.5, 0.75])
        group, _, name = key.rpartition(".")
        (self.values.setdefault(group, {}) if group else self.values)[name] = round(
            float(median), 4
        )
        spread = f"{form.format(low)} to {form.format(high)}" if np.size(rounds) > 1 else ""
        self._rows.append([title, form.format(median), spread])

    def __str__(self) -> str:
        return markdown_table([["Measure", "Median", "Quartiles"], *self._rows])
