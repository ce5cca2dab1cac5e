"""Collects the benchmarks' results, as a table for people and as JSON values for programs."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from data_prep.common.text_tables import markdown_table

TIMES, SHARE = "{:.2f}x", "{:.1%}"  # the formats of a ratio and of a share


class Figures:
    """The figures measured so far. `str` gives their table, and `values` holds their medians."""

    def __init__(self) -> None:
        self.values: dict[str, Any] = {}  # Each is a number, or a dictionary of numbers.
        self._rows: list[list[str]] = []

    def add(self, key: str, title: str, rounds: ArrayLike, form: str = "{:.2f}") -> None:
        """Records the median of one or more measurements.

        Args:
            key: Its key in `values`. "group.name" stores it in the nested dictionary `group`.
            title: Its name in the table.
            rounds: The measurement of each round.
            form: The format string for its numbers in the table.
        """
        low, median, high = np.quantile(rounds, [0.25, 0.5, 0.75])
        group, _, name = key.rpartition(".")
        values = self.values.setdefault(group, {}) if group else self.values
        values[name] = round(float(median), 4)
        spread = f"{form.format(low)} to {form.format(high)}" if np.size(rounds) > 1 else ""
        self._rows.append([title, form.format(median), spread])

    def __str__(self) -> str:
        return markdown_table([["Measure", "Median", "Quartiles"], *self._rows])
