"""Indexing of SciPy's condensed matrices: the strict upper triangle in row-major order."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.distance import squareform

ROWS_PER_BLOCK = 64


class RowBlock(NamedTuple):
    """Rows of a square matrix, from the first row's diagonal element on. They fit in the cache."""

    rows: slice
    pairs: slice  # the range of their pairs in the condensed matrix
    is_pair: NDArray[np.bool_]  # (row_count, item_count - rows.start), True above the diagonal


class PairItems(NamedTuple):
    first: NDArray[np.intp]
    second: NDArray[np.intp]  # greater than `first`


def condense_matrix(matrix: NDArray[Any]) -> NDArray[Any]:
    """Extract the strict upper triangle of a square matrix, without checking its symmetry."""
    return squareform(matrix, checks=False)


def get_pair_indices(
    first: NDArray[np.integer], second: NDArray[np.integer], item_count: int
) -> NDArray[np.int64]:
    """Return the condensed index of each pair of distinct items, which may be in either order."""
    rows = np.minimum(first, second, dtype=np.int64)
    columns = np.maximum(first, second)
    return rows * (2 * item_count - rows - 3) // 2 + columns - 1


def get_pair_items(pair_indices: NDArray[np.integer], item_count: int) -> PairItems:
    """Invert `get_pair_indices`."""
    row_offsets = get_row_offsets(item_count)
    rows = row_offsets.searchsorted(pair_indices, "right") - 1
    return PairItems(first=rows, second=pair_indices - row_offsets[rows] + rows + 1)


def get_row_offsets(item_count: int) -> NDArray[np.intp]:
    """Return the condensed index at which each row starts, followed by the number of pairs."""
    return np.append(0, np.cumsum(np.arange(item_count)[::-1]))


def iter_row_blocks(item_count: int) -> Iterator[RowBlock]:
    """Partition the upper triangle into blocks of `ROWS_PER_BLOCK` rows."""
    is_pair = ~np.tri(ROWS_PER_BLOCK, item_count, dtype=bool)
    first_pair = 0
    for first_row in range(0, item_count, ROWS_PER_BLOCK):
        column_count = item_count - first_row
        row_count = min(ROWS_PER_BLOCK, column_count)
        pair_count = row_count * column_count - row_count * (row_count + 1) // 2
        yield RowBlock(
            rows=slice(first_row, first_row + row_count),
            pairs=slice(first_pair, first_pair + pair_count),
            is_pair=is_pair[:row_count, :column_count],
        )
        first_pair += pair_count
