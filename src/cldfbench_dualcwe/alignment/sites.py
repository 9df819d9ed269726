"""Alignment sites, and the reflex of each language at each site."""

from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..config.alignment import CORRESPONDENCE_PARAMETERS, CorrespondenceParameters
from ..util.arrays import Matrix
from ..util.jit import compile_kernel
from ..util.sequences import Sequences
from .tokens import BOUNDARY, CLOSING_BRACKET, GAP, OPENING_BRACKET, SegmentKind, Tokens


class Position(IntEnum):
    """A segment's position in its morpheme, or in a word without boundaries. Tones are ignored."""

    INITIAL = 0
    MEDIAL = 1
    FINAL = 2


EXCLUDED = -1  # the position of a cell that belongs to no site
KIND_COUNT = len(SegmentKind)
POSITION_COUNT = len(Position)


class Sites(NamedTuple):
    """The columns in which enough languages have a segment, sorted by cognate set and column."""

    labels: NDArray[np.integer]
    columns: NDArray[np.int64]
    kinds: NDArray[np.int64]  # the most frequent SegmentKind
    positions: NDArray[np.int64]  # the most frequent Position


@dataclass(frozen=True)
class Reflexes:
    """The segment or gap of each word at each site, sorted by site and then by language."""

    sites: Sites
    site_indices: NDArray[np.int32]
    form_indices: NDArray[np.integer]
    language_indices: NDArray[np.integer]
    segments: NDArray[np.int32]
    segment_names: NDArray[np.object_]  # (segment_count,)

    def is_first_synonym(self) -> NDArray[np.bool_]:
        """Return a mask of the first reflex of each language at each site."""
        is_new_site = np.diff(self.site_indices, prepend=-1) != 0
        return is_new_site | (np.diff(self.language_indices, prepend=-1) != 0)


def classify_positions(
    aligned: Tokens, *, parameters: CorrespondenceParameters = CORRESPONDENCE_PARAMETERS
) -> NDArray[np.int8]:
    """Return the `Position` of each cell of the aligned words, or `EXCLUDED`.

    Boundaries and bracketed columns are excluded, and so are the gaps of a missing affix.
    """
    return _classify_cells(aligned.to_segments(), aligned.segment_kinds, parameters)


def extract_reflexes(
    aligned: Tokens,
    labels: NDArray[np.integer],
    language_indices: NDArray[np.integer],
    *,
    min_language_count: int = 2,
    parameters: CorrespondenceParameters = CORRESPONDENCE_PARAMETERS,
) -> Reflexes:
    """Extract the reflexes at the sites where `min_language_count` languages have a segment.

    `labels` and `language_indices` have one entry per aligned word. The cells that
    `classify_positions` excludes are not reflexes.
    """
    cells = aligned.to_segments()
    positions = _classify_cells(cells, aligned.segment_kinds, parameters)
    form_order = np.lexsort((language_indices, labels))
    _, set_starts = np.unique(labels[form_order], return_index=True)
    max_site_count = cells.lengths[form_order[set_starts]].sum()
    site_table = np.empty((2, max_site_count), np.int64)
    kind_counts = np.empty((max_site_count, KIND_COUNT), np.int32)
    position_counts = np.empty((max_site_count, POSITION_COUNT), np.int32)
    reflex_table = np.empty((3, len(positions)), np.int32)
    site_count, reflex_count = _collect_reflexes(
        cells.values,
        cells.starts.astype(np.int64),
        cells.lengths.astype(np.int64),
        aligned.segment_kinds,
        positions,
        form_order,
        np.append(set_starts, len(form_order)),
        language_indices.astype(np.int32),  # a read-only array would be compiled separately
        min_language_count,
        site_table,
        kind_counts,
        position_counts,
        reflex_table,
    )
    site_forms, site_columns = site_table[:, :site_count]
    site_indices, form_indices, segments = reflex_table[:, :reflex_count]
    return Reflexes(
        sites=Sites(
            labels=labels[site_forms],
            columns=site_columns,
            kinds=kind_counts[:site_count].argmax(1),
            positions=position_counts[:site_count].argmax(1),
        ),
        site_indices=site_indices,
        form_indices=form_indices,
        language_indices=language_indices[form_indices],
        segments=segments,
        segment_names=aligned.segment_names,
    )


def _classify_cells(
    cells: Sequences, kinds: NDArray[np.int64], parameters: CorrespondenceParameters
) -> NDArray[np.int8]:
    segments = cells.values
    if not len(segments):
        return np.zeros(0, np.int8)
    word_starts = cells.starts[cells.lengths > 0]
    is_morpheme_start = np.append(False, segments[:-1] == BOUNDARY)
    is_morpheme_start[word_starts] = True
    morpheme_starts = np.flatnonzero(is_morpheme_start)
    morpheme_lengths = np.diff(morpheme_starts, append=len(segments))
    morphemes = Sequences(values=segments, lengths=morpheme_lengths, starts=morpheme_starts)

    # Find the cells that no consonant or vowel of their morpheme precedes, or follows.
    counts = np.zeros(len(segments) + 1, np.int32)
    np.cumsum((kinds < SegmentKind.TONE)[segments], out=counts[1:])
    is_initial = counts[:-1] == counts[morpheme_starts].repeat(morpheme_lengths)
    is_final = counts[1:] == counts[morpheme_starts + morpheme_lengths].repeat(morpheme_lengths)
    positions = np.where(is_final, np.int8(Position.FINAL), np.int8(Position.MEDIAL))
    positions[is_initial] = Position.INITIAL

    for is_edge in (is_initial, is_final):
        is_edge_gap = is_edge & (segments == GAP)
        is_affix = morphemes.sum_per_sequence(is_edge_gap) >= parameters.min_affix_length
        positions[is_edge_gap & is_affix.repeat(morpheme_lengths)] = EXCLUDED
    positions[(segments > GAP) & (segments <= CLOSING_BRACKET)] = EXCLUDED
    positions[_find_bracketed_cells(segments, word_starts)] = EXCLUDED
    return positions


def _find_bracketed_cells(
    segments: NDArray[np.integer], word_starts: NDArray[np.integer]
) -> NDArray[np.bool_]:
    """Mask the cells from each opening bracket up to the next bracket or the end of the word."""
    is_span_start = (segments == OPENING_BRACKET) | (segments == CLOSING_BRACKET)
    is_span_start[word_starts] = True
    span_starts = np.flatnonzero(is_span_start)
    span_lengths = np.diff(span_starts, append=len(segments))
    return (segments[span_starts] == OPENING_BRACKET).repeat(span_lengths)


# The rows of the kernel's two output tables.
SITE_FORM, SITE_COLUMN = range(2)
REFLEX_SITE, REFLEX_FORM, REFLEX_SEGMENT = range(3)


@compile_kernel(can_allocate=False)
def _collect_reflexes(
    segments: NDArray[np.int32],
    starts: NDArray[np.int64],
    lengths: NDArray[np.int64],
    kinds: NDArray[np.int64],
    positions: NDArray[np.int8],
    form_order: NDArray[np.intp],
    set_offsets: NDArray[np.intp],
    language_indices: NDArray[np.int32],
    min_language_count: int,
    site_table: Matrix[np.int64],
    kind_counts: Matrix[np.int32],
    position_counts: Matrix[np.int32],
    reflex_table: Matrix[np.int32],
) -> tuple[int, int]:
    """Fill one column of a table per site and per reflex, and return the two counts.

    `form_order` sorts the forms by set and language, and `set_offsets` indexes into it.
    `kind_counts` and `position_counts` get a row per site, with its segments of each value.
    """
    site_count = 0
    reflex_count = 0
    for set_index in range(len(set_offsets) - 1):
        first_form = form_order[set_offsets[set_index]]
        for column in range(lengths[first_form]):
            first_reflex = reflex_count
            language_count = 0
            previous_language = -1
            for kind in range(KIND_COUNT):
                kind_counts[site_count, kind] = 0
            for position in range(POSITION_COUNT):
                position_counts[site_count, position] = 0
            for rank in range(set_offsets[set_index], set_offsets[set_index + 1]):
                form = form_order[rank]
                index = starts[form] + column
                if positions[index] == EXCLUDED:
                    continue
                reflex_table[REFLEX_SITE, reflex_count] = site_count
                reflex_table[REFLEX_FORM, reflex_count] = form
                reflex_table[REFLEX_SEGMENT, reflex_count] = segments[index]
                reflex_count += 1
                if segments[index] != GAP:
                    kind_counts[site_count, kinds[segments[index]]] += 1
                    position_counts[site_count, positions[index]] += 1
                    language_count += language_indices[form] != previous_language
                    previous_language = language_indices[form]
            if language_count >= min_language_count:
                site_table[SITE_FORM, site_count] = first_form
                site_table[SITE_COLUMN, site_count] = column
                site_count += 1
            else:
                reflex_count = first_reflex
    return site_count, reflex_count
