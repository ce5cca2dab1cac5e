"""Lines that recur, within a text or in both. Only their hashes are held: 17 bytes a line."""

import array

import numpy as np
from numpy.typing import NDArray

from data_prep.cleaning.leaks import is_commonplace

Mask = NDArray[np.bool_]  # by line


class Repeats:
    def __init__(self) -> None:
        self._hashes, self._is_telling = array.array("q"), array.array("b")
        self._previous = 0

    def add(self, line: str) -> None:
        """A commonplace line rightly recurs, so it is a copy only if the line before it is too."""
        is_telling = not is_commonplace(line)
        self._previous = hash(line) if is_telling else hash((self._previous, line))
        self._hashes.append(self._previous)
        self._is_telling.append(is_telling)

    def duplicates(self) -> Mask:
        """All but the first of each."""
        mask = np.ones(len(self._hashes), bool)
        mask[np.unique(self._hashes, return_index=True)[1]] = False
        return mask

    def shared_with(self, other: "Repeats") -> Mask:
        return np.isin(self._hashes, other._hashes) & np.asarray(self._is_telling, bool)
