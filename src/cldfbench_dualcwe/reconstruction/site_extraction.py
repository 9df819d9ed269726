"""From aligned words to sites, and from given proto-forms to their states at those sites."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..alignment.tokens import BOUNDARY, CLOSING_BRACKET, GAP, OPENING_BRACKET, Tokens
from .inventory import ABSENT, Mask, SegmentInventory
from .sites import CognateSites, Indices, Reflexes, expand_ranges, find_adjacent_indices

MIN_AFFIX_LENGTH = 2  # consecutive gaps at the edge of a word or morpheme


@dataclass(frozen=True)
class GivenForms:
    """Proto-forms that are known beforehand, aligned with the sites."""

    states: Indices  # by site; -1 in a set without a given form
    # Segments that every descendant has lost, by site: after it, or before the set's first site.
    lost_after: dict[int, tuple[int, ...]]
    lost_before: dict[int, tuple[int, ...]]


class SiteExtraction(NamedTuple):
    sites: CognateSites
    given_forms: GivenForms


class _Cells(NamedTuple):
    """The cells of all alignments, row by row. Rows and columns are numbered across the sets."""

    states: Indices
    rows: Indices
    columns: Indices
    is_segment: Mask  # false for markers, and for anything in brackets


def extract_sites(
    aligned: Tokens, *, labels: Indices, tips: Indices, form_indices: Indices
) -> SiteExtraction:
    """Make a site of each column in which some word has a segment outside brackets.

    `labels` is the cognate set of each word and `tips` its language, or -1 for a given proto-form,
    of which a set has at most one.
    """
    inventory, sequences = SegmentInventory.from_tokens(aligned), aligned.to_segments()
    order = np.lexsort((tips, labels))
    set_labels, first_rows, row_sets = np.unique(
        labels[order], return_index=True, return_inverse=True
    )
    lengths = sequences.lengths[order].astype(np.intp)
    widths = lengths[first_rows]
    states = sequences.values[sequences.get_value_indices(order)].astype(np.intp)
    depths = np.cumsum((states == OPENING_BRACKET) * 1 - (states == CLOSING_BRACKET))
    depths -= np.repeat(np.append(0, depths)[np.cumsum(lengths) - lengths], lengths)
    is_word, is_segment = tips[order] >= 0, inventory.classes.segment[states]
    # Brackets around all of a set's words would leave nothing to reconstruct, and are ignored.
    cell_sets = np.repeat(row_sets, lengths)
    is_compared = is_segment & (depths <= 0) & np.repeat(is_word, lengths)
    is_segment &= (depths <= 0) | (np.bincount(cell_sets, is_compared) == 0)[cell_sets]
    cells = _Cells(
        states=states,
        rows=np.repeat(np.arange(len(order)), lengths),
        columns=expand_ranges((np.cumsum(widths) - widths)[row_sets], lengths),
        is_segment=is_segment,
    )
    is_site = np.bincount(cells.columns, cells.is_segment & is_word[cells.rows]) > 0
    column_sites = np.cumsum(is_site) - 1
    column_sets = np.repeat(np.arange(len(widths)), widths)
    is_reflex = is_site[cells.columns] & is_word[cells.rows]
    reflex_states = np.where(cells.is_segment, states, GAP)
    reflex_states[_find_absent_cells(cells, is_reflex, inventory)] = ABSENT
    reflexes = np.flatnonzero(is_reflex)
    reflexes = reflexes[np.argsort(cells.columns[reflexes], kind="stable")]
    boundary_counts = np.cumsum(_find_boundary_columns(cells))[is_site]
    is_set_start = np.diff(column_sets[is_site], prepend=-1) != 0
    sites = CognateSites(
        inventory=inventory,
        set_labels=set_labels,
        set_widths=widths,
        word_sets=row_sets[is_word],
        word_forms=form_indices[order][is_word],
        word_tips=tips[order][is_word],
        site_sets=column_sets[is_site],
        site_columns=expand_ranges(np.zeros_like(widths), widths)[is_site],
        follows_boundary=(np.diff(boundary_counts, prepend=0) > 0) & ~is_set_start,
        reflexes=Reflexes(
            sites=column_sites[cells.columns[reflexes]],
            words=(np.cumsum(is_word) - 1)[cells.rows[reflexes]],
            states=reflex_states[reflexes],
        ),
    )

    given = GivenForms(states=np.full(len(sites), -1), lost_after={}, lost_before={})
    is_at_site = ~is_word[cells.rows] & is_site[cells.columns]
    given.states[column_sites[cells.columns[is_at_site]]] = reflex_states[is_at_site]
    is_lost = ~is_word[cells.rows] & ~is_site[cells.columns] & cells.is_segment
    for column, state in zip(cells.columns[is_lost].tolist(), states[is_lost].tolist()):
        is_initial = column_sites[column] < sites.set_offsets[column_sets[column]]
        site = int(column_sites[column] + is_initial)
        lost = given.lost_before if is_initial else given.lost_after
        lost[site] = (*lost.get(site, ()), state)
    return SiteExtraction(sites=sites, given_forms=given)


def _find_boundary_columns(cells: _Cells) -> Mask:
    """Mark the columns in which at least half of the words that span them have a boundary."""
    before, after = (find_adjacent_indices(cells.is_segment, cells.rows, step=s) for s in (-1, 1))
    boundary_counts = np.bincount(cells.columns, cells.states == BOUNDARY)
    spanning_counts = np.bincount(cells.columns, (before >= 0) & (after >= 0))
    return (boundary_counts > 0) & (2 * boundary_counts >= spanning_counts)


def _find_absent_cells(cells: _Cells, is_reflex: Mask, inventory: SegmentInventory) -> Mask:
    """Mark the runs of gaps at the edge of a word or morpheme that are as long as an affix.

    Where other words have a morpheme boundary, any run of gaps that fills a morpheme is one.
    """
    is_row_start = np.diff(cells.rows, prepend=-1) != 0
    is_gap = is_reflex & ~cells.is_segment
    is_anchor = cells.is_segment & ~inventory.classes.tone[cells.states]
    morphemes = np.cumsum(is_row_start | (cells.states == BOUNDARY))
    is_absent = np.zeros(len(morphemes), bool)
    for step in (-1, 1):
        is_outer = is_gap & (find_adjacent_indices(is_anchor, morphemes, step=step) < 0)
        is_absent |= is_outer & (np.bincount(morphemes, is_outer) >= MIN_AFFIX_LENGTH)[morphemes]
    has_boundary = np.bincount(cells.columns, cells.states == BOUNDARY) > 0
    spans = np.cumsum(is_row_start | has_boundary[cells.columns])
    return is_absent | (is_gap & (np.bincount(spans, is_anchor) == 0)[spans])
