"""Finds lines that occur twice in one text, or in both texts."""

import array
import hashlib

import numpy as np
from numpy.typing import NDArray

from data_prep.cleaning.leaks import is_commonplace

LineMask = NDArray[np.bool_]  # [lines], in the order of the text


class LineHashes:
    """The hashes of a text's lines. The lines are not kept, so a large text fits in memory."""

    def __init__(self) -> None:
        self._hashes, self._is_distinctive = array.array("q"), array.array("b")
        self._previous = b""

    def add(self, line: str) -> None:
        """Records the next line of the text.

        A commonplace line such as "Yes." recurs naturally. Its hash includes that of the line
        before it, so it is a duplicate only where the passage around it is one too.
        """
        is_distinctive = not is_commonplace(line)
        content = line.encode() if is_distinctive else self._previous + line.encode()
        # Python's own `hash` would differ between the processes that read the two texts.
        self._previous = hashlib.blake2b(content, digest_size=self._hashes.itemsize).digest()
        self._hashes.frombytes(self._previous)
        self._is_distinctive.append(is_distinctive)

    def duplicates(self) -> LineMask:
        """Returns which lines repeat an earlier line."""
        is_duplicate = np.ones(len(self._hashes), bool)
        _, first_occurrences = np.unique(self._hashes, return_index=True)
        is_duplicate[first_occurrences] = False
        return is_duplicate

    def shared_with(self, other: "LineHashes") -> LineMask:
        """Returns which lines are in the `other` text too. Commonplace lines do not count."""
        return np.isin(self._hashes, other._hashes) & np.asarray(self._is_distinctive, bool)
