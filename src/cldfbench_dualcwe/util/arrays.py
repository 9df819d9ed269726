"""Array types, grouping of array indices, and key prefixes for mappings of arrays."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

type Matrix[T: np.generic] = np.ndarray[tuple[int, int], np.dtype[T]]
type Array3D[T: np.generic] = np.ndarray[tuple[int, int, int], np.dtype[T]]
type ReadOnlyBytes = NDArray[np.uint8]  # a view of a `bytes` object


def split_indices_by_group(labels: NDArray[Any]) -> list[NDArray[np.intp]]:
    """Return the ascending indices of each distinct value in `labels`, ordered by value."""
    order = np.argsort(labels, kind="stable")
    group_starts = np.flatnonzero(np.diff(labels[order])) + 1
    return np.split(order, group_starts)


def sort_distinct[T: np.generic](values: NDArray[T]) -> NDArray[T]:
    """Compute `np.unique(values)` by sorting, which is many times faster than its hash table."""
    values = np.sort(values)
    return np.append(values[:1], values[1:][values[1:] != values[:-1]])


class Renumbering(NamedTuple):
    values: NDArray[np.intp]  # distinct and ascending
    indices: NDArray[np.intp]  # into `values`


def renumber_values(values: NDArray[np.integer]) -> Renumbering:
    """Compute `np.unique(values, return_inverse=True)` by counting, for small values ≥ 0."""
    is_used = np.bincount(values) > 0
    return Renumbering(np.flatnonzero(is_used), (is_used.cumsum() - 1).take(values))


def find_group_maxima(
    values: NDArray[np.floating], offsets: NDArray[np.integer]
) -> NDArray[np.intp]:
    """Return the index of the first maximum in each non-empty `values[offsets[k]:offsets[k+1]]`."""
    maxima = np.maximum.reduceat(values, offsets[:-1])
    indices = np.flatnonzero(values == np.repeat(maxima, np.diff(offsets)))
    return indices[np.searchsorted(indices, offsets[:-1])]


def add_key_prefix(prefix: str, arrays: Mapping[str, Any]) -> dict[str, NDArray[Any]]:
    """Prefix each key, so that several mappings can share a file. Scalars become 1-D arrays."""
    return {f"{prefix}.{key}": np.atleast_1d(values) for key, values in arrays.items()}


def select_key_prefix(prefix: str, arrays: Mapping[str, NDArray[Any]]) -> dict[str, Any]:
    """Select the entries that `add_key_prefix` gave `prefix`, and remove it from their keys."""
    key_start = f"{prefix}."
    return {
        key.removeprefix(key_start): values
        for key, values in arrays.items()
        if key.startswith(key_start)
    }
