"""Helpers that convert arrays to the report's JSON payload, within its size limits."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

# One JSON object of the payload. Its keys are in camel case, since the scripts read them.
type Section = dict[str, Any]


def round_for_json(values: NDArray[np.number], decimals: int) -> list:
    """Round `values` into nested lists, with None for NaN, which JSON lacks."""
    rounded = values.astype(float).round(decimals)
    return np.where(np.isnan(rounded), np.array(None), rounded).tolist()


def compute_offsets(sorted_keys: NDArray[np.integer], keys: NDArray[np.integer]) -> list[int]:
    """Compute the index at which each of `keys` starts in `sorted_keys`, and the final end."""
    return [*sorted_keys.searchsorted(keys).tolist(), len(sorted_keys)]


def select_within_budget(
    list_indices: NDArray[np.integer], *, item_sizes: NDArray[np.integer], budget: int
) -> NDArray[np.bool_]:
    """Select the first k items of every list, for the largest k whose total size fits `budget`.

    `list_indices`, `item_sizes` and the returned mask have shape (item_count,). The items of
    different lists may be interleaved.
    """
    order = list_indices.argsort(kind="stable")
    sorted_lists = list_indices[order]
    ranks = np.empty_like(order)
    ranks[order] = np.arange(len(order)) - sorted_lists.searchsorted(sorted_lists)
    cumulative_sizes = np.bincount(ranks, item_sizes).cumsum()
    return ranks < cumulative_sizes.searchsorted(budget, "right")
