"""Counts the words around each word, in several windows."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from data_prep.common.compiled import Ids, compiled, compiled_inner
from data_prep.common.id_arrays import Floats, Ints
from data_prep.lexicon.contexts.text import BOUNDARY

MAX_CONTEXT_WORDS = 4000  # Only the commonest words count as contexts. More take more memory.


class Window(NamedTuple):
    """A range of offsets from a word, with both ends included. The word itself never counts."""

    first: int
    last: int
    crosses_sentences: bool = False


class Contexts(NamedTuple):
    """Sparse [words, context words] counts. Narrow windows show grammar, and wide ones meaning."""

    previous: sparse.csr_array
    following: sparse.csr_array
    near_left: sparse.csr_array
    near_right: sparse.csr_array
    sentence: sparse.csr_array
    passage: sparse.csr_array


# One window for each field of `Contexts`, in the same order.
WINDOWS = (
    Window(-1, -1),
    Window(1, 1),
    Window(-3, -2),
    Window(2, 3),
    Window(-8, 8),
    Window(-25, 25, crosses_sentences=True),
)


def count_contexts(ids: Ids, size: int) -> Contexts:
    """Counts the contexts of every word whose id is below `size`, in a flat array of sentences."""
    shape = size, min(size, MAX_CONTEXT_WORDS)
    positions, starts = _positions_by_word(ids, size)
    counts = (_count_window(ids, positions, starts, shape[1], window) for window in WINDOWS)
    return Contexts(*(sparse.csr_array(parts, shape) for parts in counts))


def count_window(
    words: Ints, contexts: Ids, shape: tuple[int, int], window: Window
) -> sparse.csr_array:
    """Returns [words, contexts] counts of one window, where the two are numbered differently.

    `words` and `contexts` each have an item for each token of a flat array of sentences, and
    `contexts` has its BOUNDARY. Numbers that lie outside `shape` are not counted.
    """
    positions, starts = _positions_by_word(words.astype(np.int32), shape[0])
    return sparse.csr_array(_count_window(contexts, positions, starts, shape[1], window), shape)


@compiled
def _positions_by_word(ids: Ids, size: int) -> tuple[Ints, Ints]:
    """Groups the text's positions by word, with a counting sort.

    Returns `positions` and `starts`, where word w occurs at `positions[starts[w] : starts[w + 1]]`.
    """
    counts = np.zeros(size + 1, np.int64)
    for word in ids:
        if word < size:
            counts[word + 1] += 1
    starts = np.cumsum(counts)
    positions, next_free = np.empty(starts[-1], np.int32), starts.copy()
    for position, word in enumerate(ids):
        if word < size:
            positions[next_free[word]] = position
            next_free[word] += 1
    return positions, starts


@compiled
def _count_window(
    ids: Ids, positions: Ints, starts: Ints, context_words: int, window: Window
) -> tuple[Floats, Ints, Ints]:
    """Returns the counts of one window, as the data, indices and row pointers of a CSR matrix.

    `positions` and `starts` come from `_positions_by_word`.
    """
    most_per_word = np.diff(starts) * (window.last - window.first + 1)
    capacity = np.minimum(most_per_word, context_words).sum() + 1
    counts, columns = np.empty(capacity, np.float32), np.empty(capacity, np.int32)
    pointers = np.zeros(len(starts), np.int32)
    row = np.zeros(context_words + 1, np.float32)  # The last item takes all other contexts.
    filled = 0
    for word in range(len(starts) - 1):
        for position in positions[starts[word] : starts[word + 1]]:
            _count_side(row, ids, position, -1, -window.last, -window.first, window)
            _count_side(row, ids, position, 1, window.first, window.last, window)
        # Every item is written, and the zeros are overwritten, since a branch would be far slower.
        for context in range(context_words if starts[word] < starts[word + 1] else 0):
            counts[filled], columns[filled] = row[context], context
            filled += row[context] > 0
            row[context] = 0
        pointers[word + 1] = filled
    return counts[:filled].copy(), columns[:filled].copy(), pointers


@compiled_inner
def _count_side(
    row: Floats, ids: Ids, position: int, step: int, nearest: int, farthest: int, window: Window
) -> None:
    """Adds to `row` the words from `nearest` to `farthest` places away from `position`.

    It looks to the left if `step` is -1, and to the right if it is 1.
    """
    for distance in range(1, farthest + 1):
        neighbour = position + step * distance
        if not 0 <= neighbour < len(ids):
            return
        context = ids[np.uint64(neighbour)]
        if distance >= nearest:
            row[np.uint32(min(context, len(row) - 1))] += 1
        if context == BOUNDARY and not window.crosses_sentences:
            return
