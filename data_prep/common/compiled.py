"""What the Numba code shares: its decorators, sparse matrices, and hashing of word sequences."""

from typing import Any, NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray
from scipy import sparse

from data_prep.common.id_arrays import Floats, Ints

Ids = NDArray[np.int32]
Keys = NDArray[np.uint64]
Record = Any  # one item of a structured array, whose fields Numba reads as attributes
Records = Any  # a structured array

compiled = njit(cache=True, nogil=True)
# For inner loops. It may not allocate, and so saves the reference counts of its array arguments.
_INNER_OPTIONS: dict[str, Any] = {"forceinline": True, "_nrt": False}
compiled_inner = njit(cache=True, nogil=True, **_INNER_OPTIONS)

NO_KEY = np.uint64(0)  # the key of the empty sequence, and of a free slot
_GOLDEN_RATIO = np.uint64(0x9E3779B97F4A7C15)  # times 2**64, which mixes bits well


class Csr(NamedTuple):
    """A sparse matrix that Numba can read. Row r has the entries `pointers[r]:pointers[r + 1]`."""

    pointers: Ints
    columns: Ints
    values: Floats

    @classmethod
    def of(cls, matrix: sparse.csr_array) -> "Csr":
        return cls(matrix.indptr, matrix.indices, matrix.data)


@compiled
def best_scores(groups: Ints, scores: Floats, k: int) -> Floats:
    """[groups, k]: each group's highest positive scores, the best first, padded with zeros."""
    best = np.zeros((groups.max() + 1 if len(groups) else 0, k), np.float32)
    for item, group in enumerate(groups):
        score = scores[item]
        for rank in range(k):
            if score > best[group, rank]:
                best[group, rank], score = score, best[group, rank]
    return best


@compiled
def cosines(x: Floats, z: Floats, rows: Ints, columns: Ints) -> Floats:
    """Of some pairs of unit rows."""
    return np.array([np.dot(x[rows[pair]], z[columns[pair]]) for pair in range(len(rows))])


@compiled_inner
def extend_key(key: np.uint64, word: int) -> np.uint64:
    """The key of a sequence with one more word. With 64 bits, collisions can be ignored."""
    key = (key ^ np.uint64(word + 1)) * _GOLDEN_RATIO
    return key ^ (key >> np.uint64(29))


def hash_table(entries: int, dtype: np.dtype) -> Records:
    """An empty table with room to spare for `entries` records, which have a field `key`."""
    return np.zeros(1 << int(1.5 * entries + 1).bit_length(), dtype)


@compiled_inner
def find_entry(table: Records, key: np.uint64) -> Record:
    """The entry with the key, or else the free one where it would go: linear probing."""
    last = len(table) - 1
    slot = np.int64(key) & last
    while table[slot].key != key and table[slot].key != NO_KEY:
        slot = (slot + 1) & last
    return table[slot]
