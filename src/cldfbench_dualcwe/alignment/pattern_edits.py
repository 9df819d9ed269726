"""The user's assignments of alignment sites to correspondence patterns."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from itertools import count

import numpy as np
from numpy.typing import NDArray

from ..wordlist.annotations import PATTERN_SEPARATOR, parse_cognate_id
from ..wordlist.irregular import BRACKETS, GAP
from .sites import Sites

type Site = tuple[int, int]  # a cognate set's label and a column of its alignment


@dataclass(frozen=True, kw_only=True)
class PatternEdits:
    assigned_ids: Mapping[Site, int] = field(default_factory=dict)  # 0 for no pattern
    # Other sites that had these IDs then. They identify the detected pattern that an ID refers to.
    anchor_ids: Mapping[Site, int] = field(default_factory=dict)
    marked_cells: frozenset[tuple[int, int]] = frozenset()  # irregular: form index and column


def parse_pattern_cell(cell: str, alignment: str) -> Iterator[tuple[int, int]]:
    """Yield the columns of `alignment` with their IDs in a stored cell, made for any alignment."""
    old_alignment, _, pattern_ids = cell.rpartition(PATTERN_SEPARATOR)
    columns = _index_columns(alignment)
    for position, pattern_id in zip(_index_columns(old_alignment), pattern_ids.split()):
        if position in columns:
            yield columns[position], parse_cognate_id(pattern_id) or 0


def _index_columns(alignment: str) -> dict[tuple[int, int], int]:
    """Index the columns outside brackets by their segment's number and the gaps since that."""
    columns = {}
    segment_count = gap_count = 0
    is_bracketed = False
    for column, token in enumerate(alignment.split()):
        if token in BRACKETS:
            is_bracketed = token == BRACKETS[0]
            continue
        segment_count += token != GAP
        gap_count = gap_count + 1 if token == GAP else 0
        if not is_bracketed:
            columns[segment_count, gap_count] = column
    return columns


def apply_pattern_edits(
    site_patterns: NDArray[np.int64], sites: Sites, edits: PatternEdits
) -> NDArray[np.int64]:
    """Return each site's pattern ID. A detected pattern keeps its ID unless the user needs it."""
    site_indices = {
        site: i for i, site in enumerate(zip(sites.labels.tolist(), sites.columns.tolist()))
    }
    reserved_ids = set(edits.assigned_ids.values())
    pair_counts = Counter(
        (int(site_patterns[site_indices[site]]), pattern_id)
        for site, pattern_id in edits.anchor_ids.items()
        if site in site_indices and site not in edits.assigned_ids and pattern_id in reserved_ids
    )
    new_ids = {0: 0}
    used_ids = {0}
    for (detected_id, pattern_id), _ in pair_counts.most_common():
        if detected_id not in new_ids and pattern_id not in used_ids:
            new_ids[detected_id] = pattern_id
            used_ids.add(pattern_id)
    pattern_count = int(site_patterns.max(initial=0))
    unused_ids = (value for value in count(pattern_count + 1) if value not in reserved_ids)
    for detected_id in range(1, pattern_count + 1):
        if detected_id not in new_ids:
            new_ids[detected_id] = next(unused_ids) if detected_id in reserved_ids else detected_id
    pattern_ids = np.array([new_ids[value] for value in range(pattern_count + 1)])[site_patterns]
    for site, pattern_id in edits.assigned_ids.items():
        if site in site_indices:
            pattern_ids[site_indices[site]] = pattern_id
    return pattern_ids
