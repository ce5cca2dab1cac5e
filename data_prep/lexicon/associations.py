"""Describes words by the contexts that they are associated with, as sparse vectors."""

import numpy as np
from scipy import sparse

from data_prep.common.compiled import Csr, compiled
from data_prep.common.id_arrays import Floats, Ints


def associations(
    counts: sparse.csr_array, shares: Floats | float = 1.0, minimum: float = 0
) -> sparse.csr_array:
    """Turns [words, contexts] counts into their pointwise mutual information, in place.

    Values of at most `minimum` are dropped, and those of small counts are lowered. Each row is then
    scaled so that its squares sum to its item of `shares`.
    """
    row_totals, smoothed = counts.sum(axis=1), counts.sum(axis=0) ** 0.75
    column_shares = smoothed / max(smoothed.sum(), 1)
    expected = np.repeat(row_totals, np.diff(counts.indptr)) * column_shares[counts.indices]
    information = np.log(counts.data / expected)
    counts.data *= information * (information > minimum) / (counts.data + 1)
    counts.eliminate_zeros()
    squares = np.maximum(squared_lengths(counts), 1e-12)
    counts.data *= np.repeat(np.sqrt(shares / squares).astype(np.float32), np.diff(counts.indptr))
    return counts


def squared_lengths(matrix: sparse.csr_array) -> Floats:
    """Returns the sum of each row's squares. SciPy would first sort each row, which is slow."""
    squared = sparse.csr_array((matrix.data**2, matrix.indices, matrix.indptr), matrix.shape)
    return squared @ np.ones(matrix.shape[1], np.float32)


def pair_products(x: sparse.csr_array, z: sparse.csr_array, rows: Ints, columns: Ints) -> Floats:
    """Returns the dot product of `x[rows[i]]` and `z[columns[i]]`, or 0 if either id is negative.

    It is fastest if equal rows are adjacent.
    """
    return _dot_products(_as_csr(x), _as_csr(z), rows, columns, x.shape[1])


def _as_csr(matrix: sparse.csr_array) -> Csr:
    """Returns the matrix with one type of pointers, so that Numba compiles only once.

    The indices are unsigned, which spares Numba its check for negative ones.
    """
    indices = matrix.indices.astype(np.int32, copy=False).view(np.uint32)
    return Csr(matrix.indptr.astype(np.uint64), indices, matrix.data)


@compiled
def _dot_products(x: Csr, z: Csr, rows: Ints, columns: Ints, width: int) -> Floats:
    """Does the work of `pair_products`, with one row of `x` at a time as a dense vector."""
    (x_starts, x_indices, x_values), (z_starts, z_indices, z_values) = x, z
    products, dense, current = np.zeros(len(rows), np.float32), np.zeros(width, np.float32), 0
    is_filled = False
    for pair, row in enumerate(rows):
        if row < 0 or columns[pair] < 0:
            continue
        if row != current or not is_filled:
            for cell in range(x_starts[current], x_starts[current + 1]):
                dense[x_indices[cell]] = 0
            for cell in range(x_starts[row], x_starts[row + 1]):
                dense[x_indices[cell]] = x_values[cell]
            current, is_filled = row, True
        total = np.float32(0)
        for cell in range(z_starts[columns[pair]], z_starts[columns[pair] + 1]):
            total += dense[z_indices[cell]] * z_values[cell]
        products[pair] = total
    return products
