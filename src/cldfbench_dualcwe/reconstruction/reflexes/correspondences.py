"""Counts of the target's reflexes by the segment of one source language and its context."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from .inventory import Inventory
from .regression import SiteDescription
from .sites import MISSING

KEY_BASE = 2**14  # exceeds the size of any inventory
ANALOGY_EXPONENT = 3  # on the similarity of two segments
MIN_ANALOGY_WEIGHT = 0.002  # that of having no estimate


class ContextKeys(NamedTuple):
    """Integer keys of each word's segment at each site: (site_count, language_count)."""

    segment: NDArray[np.int64]
    previous: NDArray[np.int64]
    following: NDArray[np.int64]
    both: NDArray[np.int64]
    kinds: NDArray[np.int64]  # the segment between two kinds of segment
    pooled: NDArray[np.int64]  # the segment in any language
    language: NDArray[np.int64]  # any segment of the language


class CountTable:
    """Reflex counts by key. The last row and column are zero, and stand for anything unseen."""

    def __init__(self, keys: NDArray[np.int64], reflex_indices: NDArray[np.int64]) -> None:
        distinct_keys, rows = np.unique(keys, return_inverse=True)
        self.keys = np.append(distinct_keys, np.iinfo(np.int64).max)
        shape = (len(self.keys), reflex_indices.max() + 2)
        ones = np.ones(len(rows), np.float32)
        self.counts = csr_array((ones, (rows, reflex_indices)), shape).toarray()
        self.totals = self.counts.sum(1)

    def find_rows(self, keys: NDArray[np.int64]) -> NDArray[np.intp]:
        rows = np.searchsorted(self.keys, keys)
        return np.where(self.keys[rows] == keys, rows, -1)

    def get_counts(
        self, rows: NDArray[np.intp], reflex_indices: NDArray[np.intp]
    ) -> NDArray[np.float32]:
        return self.counts[rows, np.minimum(reflex_indices, self.counts.shape[1] - 1)]


def build_context_keys(description: SiteDescription, inventory: Inventory) -> ContextKeys:
    segments = description.sites.segments
    previous, following = description.previous_segments, description.following_segments
    languages = np.broadcast_to(np.arange(segments.shape[1]), segments.shape)
    keys = languages * KEY_BASE + segments
    return ContextKeys(
        segment=keys,
        previous=keys * KEY_BASE + previous,
        following=keys * KEY_BASE + following,
        both=(keys * KEY_BASE + previous) * KEY_BASE + following,
        kinds=(keys * KEY_BASE + inventory.kinds[previous]) * KEY_BASE + inventory.kinds[following],
        pooled=segments,
        language=languages,
    )


def count_correspondences(
    description: SiteDescription, reflex_indices: NDArray[np.int64], inventory: Inventory
) -> list[CountTable]:
    """Build one table for each field of `ContextKeys`."""
    rows, languages = np.nonzero(description.sites.segments != MISSING)
    return [
        CountTable(keys[rows, languages], reflex_indices[rows])
        for keys in build_context_keys(description, inventory)
    ]


class Analogies(NamedTuple):
    distributions: NDArray[np.float32]  # unnormalized, with the columns of `CountTable.counts`
    rows: NDArray[np.intp]  # by key, into `distributions`


def estimate_by_analogy(
    table: CountTable, keys: NDArray[np.int64], inventory: Inventory
) -> Analogies:
    """Estimate the reflexes of a segment from those of similar segments of the same language.

    `table` and `keys` are those of `ContextKeys.segment`.
    """
    distinct_keys, rows = np.unique(keys, return_inverse=True)
    # A missing word's key falls outside the inventory. Its row is never weighted.
    languages, segments = np.divmod(distinct_keys[:, None], KEY_BASE)
    known_languages, known_segments = np.divmod(table.keys[:-1], KEY_BASE)
    weights = inventory.similarities[segments % len(inventory), known_segments] ** ANALOGY_EXPONENT
    weights *= (languages == known_languages) & (segments != known_segments)
    weights /= weights.sum(1, keepdims=True) + MIN_ANALOGY_WEIGHT
    return Analogies(weights / (table.totals[:-1] + 1) @ table.counts[:-1], rows)
