"""What all Numba code shares: its decorators and their cache, sparse matrices, and hash tables.

Numba compiles a function on its first call, and stores the machine code for later processes.
"""

import ast
import contextlib
import functools
import hashlib
import inspect
import os
import pickle
import sys
from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numba import njit
from numba.core import caching
from numpy.typing import NDArray
from scipy import sparse

from data_prep.common.id_arrays import Floats, Ints

Ids = NDArray[np.int32]
Keys = NDArray[np.uint64]
Record = Any  # One item of a structured array. Numba reads its fields as attributes.
Records = Any  # A structured array.

_Function = TypeVar("_Function", bound=Callable[..., Any])

NO_KEY = np.uint64(0)  # The key of the empty word sequence, and of a free slot in a hash table.
_HASH_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)  # 2**64 over the golden ratio mixes bits well.


def compiled(function: _Function) -> _Function:
    """Compiles a function with Numba. It releases the GIL, so threads can run it in parallel."""
    return _compile(function)


def compiled_inner(function: _Function) -> _Function:
    """Compiles a function that is called in an inner loop, and inlines it into its callers.

    The function must not allocate arrays. In return, Numba does not count references to its
    array arguments, which would take longer than the work itself.
    """
    return _compile(function, forceinline=True, _nrt=False)


def _compile(function: _Function, **options: Any) -> _Function:
    """Does what `njit(cache=True)` does, but with `_Cache` in place of Numba's own cache."""
    dispatcher = njit(nogil=True, error_model="numpy", **options)(function)
    # Numba raises RuntimeError if it can write to no folder. Each process then compiles again.
    with contextlib.suppress(RuntimeError):
        dispatcher._cache = _Cache(function)
    return dispatcher


class _CacheFiles(caching.CompileResultCacheImpl):
    """Names a function's cache files after all the source that its machine code may contain.

    Numba only watches the function's own file, although it compiles in the functions and
    constants that come from other files.
    """

    _locator_classes = [caching.UserProvidedCacheLocator, caching.InTreeCacheLocator]
    # Without a home folder, Numba would create a folder called "~" in the working directory.
    if os.path.isabs(os.path.expanduser(os.environ.get("XDG_CACHE_HOME", "~"))):
        _locator_classes.append(caching.UserWideCacheLocator)

    def __init__(self, function: Callable[..., Any]) -> None:
        self._source_hash = _source_hash(function.__module__)
        super().__init__(function)

    def get_filename_base(self, fullname: str, abiflags: str) -> str:
        """Returns the start of the names of the function's cache files."""
        return f"{super().get_filename_base(fullname, abiflags)}-{self._source_hash}"


class _Cache(caching.FunctionCache):
    """A cache of machine code whose failures only cost the time to compile again."""

    _impl_class = _CacheFiles

    def load_overload(self, signature: object, context: object) -> object:
        """Returns the stored code, or None if it is missing or damaged."""
        try:
            return super().load_overload(signature, context)
        except (OSError, EOFError, pickle.UnpicklingError):
            with contextlib.suppress(OSError):
                self.flush()
            return None

    def save_overload(self, signature: object, code: object) -> None:
        """Stores the code if it can. The disk may be full, or the folder no longer writable."""
        with contextlib.suppress(OSError, EOFError, pickle.UnpicklingError):
            super().save_overload(signature, code)


def _source_hash(module: str) -> str:
    """Returns a hash of a module's source and of all that it imports from its own package."""
    sources: dict[str, str] = {}
    pending = [module]
    while pending:
        name = pending.pop()
        if name not in sources:
            sources[name], imported = _source_and_imports(name)
            pending += imported
    return hashlib.sha256(repr(sorted(sources.items())).encode()).hexdigest()[:16]


@functools.cache
def _source_and_imports(module: str) -> tuple[str, list[str]]:
    """Returns a loaded module's source, and the modules of its package that it imports."""
    with open(inspect.getfile(sys.modules[module]), encoding="utf-8") as file:
        source = file.read()
    names = []
    for statement in ast.parse(source).body:
        if isinstance(statement, ast.Import):
            names += [alias.name for alias in statement.names]
        elif isinstance(statement, ast.ImportFrom) and statement.module:
            names.append(statement.module)
            names += [f"{statement.module}.{alias.name}" for alias in statement.names]
    prefix = module.partition(".")[0] + "."
    return source, [name for name in names if name.startswith(prefix) and name in sys.modules]


class Csr(NamedTuple):
    """A sparse matrix in a form that Numba can read.

    The entries of row r are at `pointers[r]:pointers[r + 1]` in `columns` and `values`.
    """

    pointers: Ints
    columns: Ints
    values: Floats

    @classmethod
    def from_scipy(cls, matrix: sparse.csr_array) -> "Csr":
        """Returns a view of a SciPy matrix, without copying its arrays."""
        return cls(matrix.indptr, matrix.indices, matrix.data)


@compiled
def best_scores(groups: Ints, scores: Floats, k: int) -> Floats:
    """Returns the k highest positive scores of each group, as [groups, k].

    `groups[i]` is the group that `scores[i]` belongs to. Each row has its best score first, and is
    padded with zeros.
    """
    best = np.zeros((groups.max() + 1 if len(groups) else 0, k), np.float32)
    for item, group in enumerate(groups):
        score = scores[item]
        for rank in range(k):
            if score > best[group, rank]:
                best[group, rank], score = score, best[group, rank]
    return best


@compiled
def pair_cosines(x: Floats, z: Floats, rows: Ints, columns: Ints) -> Floats:
    """Returns the cosine of `x[rows[i]]` and `z[columns[i]]` for each i. All are unit vectors."""
    return np.array([np.dot(x[rows[pair]], z[columns[pair]]) for pair in range(len(rows))])


@compiled_inner
def extend_key(key: np.uint64, word: int) -> np.uint64:
    """Returns the hash key of a word sequence, given the key of all but its last `word`.

    Keys have 64 bits, so collisions are rare enough to ignore.
    """
    key = (key ^ np.uint64(word + 1)) * _HASH_MULTIPLIER
    return key ^ (key >> np.uint64(29))


def hash_table(entries: int, dtype: np.dtype) -> Records:
    """Returns an empty hash table for `entries` records. `dtype` must have a field `key`."""
    return np.zeros(1 << int(1.5 * entries + 1).bit_length(), dtype)


@compiled_inner
def find_entry(table: Records, key: np.uint64) -> Record:
    """Returns the record with this key, or else the free record where it belongs.

    A free record has the key NO_KEY. Collisions are resolved by linear probing.
    """
    last = len(table) - 1
    slot = np.int64(key) & last
    while table[slot].key != key and table[slot].key != NO_KEY:
        slot = (slot + 1) & last
    return table[slot]


@compiled
def number_keys(keys: Keys) -> tuple[Ids, Ids]:
    """Numbers the distinct keys, by hashing, which is faster than sorting.

    Returns the number of each item of `keys` (-1 for NO_KEY), and the first position of each
    number.
    """
    first_seen = np.full(2 << int(np.log2(1.3 * len(keys))), -1, np.int32)  # A hash table.
    last_slot = len(first_seen) - 1
    numbers, first_positions = np.full(len(keys), -1, np.int32), np.empty(len(keys), np.int32)
    distinct = 0
    for position, key in enumerate(keys):
        if key == NO_KEY:
            continue
        slot = np.int64(key) & last_slot
        while first_seen[slot] >= 0 and keys[first_seen[slot]] != key:
            slot = (slot + 1) & last_slot
        if first_seen[slot] >= 0:
            numbers[position] = numbers[first_seen[slot]]
        else:
            first_seen[slot] = first_positions[distinct] = position
            numbers[position] = distinct
            distinct += 1
    return numbers, first_positions[:distinct].copy()
