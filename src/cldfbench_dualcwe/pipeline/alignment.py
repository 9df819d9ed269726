"""Alignments and correspondence patterns for a run's cognate sets."""

from dataclasses import replace
from itertools import islice

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_array
lazy from scipy.sparse.csgraph import connected_components

from ..alignment.multiple import align_cognate_sets
from ..alignment.pattern_edits import PatternEdits, Site, parse_pattern_cell
from ..alignment.patterns import find_patterns
from ..alignment.sites import extract_reflexes
from ..alignment.tokens import BOUNDARY, Tokens
from ..alignment.validation import find_valid_alignments
from ..cognacy.cognates import Cognates, Origin
from ..cognacy.partition import shift_confidence
from ..corrections.cells import get_marked_tokens
from ..run import Run
from ..wordlist.annotations import (
    ALIGNMENT_COLUMN,
    ALIGNMENT_COLUMNS,
    MORPHEME_ALIGNMENT_COLUMN,
    PATTERNS_COLUMN,
    Annotations,
)
from ..wordlist.irregular import mark_alignment, strip_marks
from .tokens import tokenize_forms

MORPHEME_SEPARATOR = " + "


def align_cognates(
    run: Run, cognates: Cognates, tokens: Tokens, annotations: Annotations
) -> Cognates:
    """Return `cognates` with alignments and patterns. Valid annotated alignments are preserved.

    The confidence of a word is lowered for each of its segments that deviates from its pattern.
    """
    language_indices = run.wordlist.forms.language
    clusters = merge_linked_clusters(
        run.distance_result.cluster_labels, language_indices, cognates.label
    )
    morpheme_labels = cognates.get_morpheme_labels(tokens.count_morphemes())
    aligned = _align_with_annotations(
        run,
        tokens,
        labels=cognates.label,
        clusters=clusters[language_indices],
        annotated_alignments=annotations.get_constant_cells(ALIGNMENT_COLUMN),
        morpheme_labels=morpheme_labels,
    )
    alignments = aligned.format_rows()
    patterns = find_patterns(
        extract_reflexes(aligned, cognates.label, language_indices),
        clusters,
        edits=_collect_pattern_edits(run, cognates.label, alignments, annotations),
    )

    morpheme_alignment = cognates.morpheme_alignment
    if cognates.is_morpheme_based or MORPHEME_ALIGNMENT_COLUMN in annotations.columns:
        morpheme_alignment = _align_morphemes(
            run,
            tokens,
            morpheme_labels=morpheme_labels,
            clusters=clusters[language_indices],
            annotated_alignments=annotations.get_constant_cells(MORPHEME_ALIGNMENT_COLUMN),
        )
    cognates = replace(
        cognates, alignment=alignments, morpheme_alignment=morpheme_alignment, patterns=patterns
    )
    return replace(cognates, confidence=shift_confidence(cognates, sign=-1))


def include_input_alignments(run: Run, cognates: Cognates, annotations: Annotations) -> Annotations:
    """Fill in the input's alignments and patterns, for the words that are in the input's sets."""
    if not (source := run.input_columns):
        return annotations
    is_used = cognates.origin == Origin.DATASET
    columns, anchors = dict(annotations.columns), dict(annotations.anchors)
    for name in source.columns.keys() & {*ALIGNMENT_COLUMNS, PATTERNS_COLUMN}:
        is_filled = is_used & (annotations.get_constant_cells(name) == "")
        if name == PATTERNS_COLUMN:
            is_filled &= ~np.isin(
                cognates.label, cognates.label[annotations.build_column_mask(name)]
            )
        columns[name] = np.where(is_filled, source.columns[name], annotations.get_column(name))
        anchors[name] = np.where(is_filled, source.get_anchors(name), annotations.get_anchors(name))
    return replace(annotations, columns=columns, anchors=anchors)


def _collect_pattern_edits(
    run: Run, labels: NDArray[np.int64], alignments: list[str], annotations: Annotations
) -> PatternEdits:
    def parse_cells(cells: NDArray[np.object_]) -> dict[Site, int]:
        return {
            (int(labels[index]), column): pattern_id
            for index in np.flatnonzero(cells != "").tolist()
            for column, pattern_id in parse_pattern_cell(cells[index], alignments[index])
        }

    marked_tokens = get_marked_tokens(run.wordlist, run.input_columns, annotations)
    return PatternEdits(
        assigned_ids=parse_cells(annotations.get_column(PATTERNS_COLUMN)),
        anchor_ids=parse_cells(annotations.get_anchors(PATTERNS_COLUMN)),
        marked_cells=frozenset(
            (index, column)
            for index, tokens in marked_tokens.items()
            for column, token in enumerate(mark_alignment(alignments[index], tokens).split())
            if token != strip_marks(token)
        ),
    )


def _align_morphemes(
    run: Run,
    tokens: Tokens,
    *,
    morpheme_labels: NDArray[np.int64],
    clusters: NDArray[np.integer],
    annotated_alignments: NDArray[np.object_],
) -> list[str]:
    """Align each morpheme within its own set, and join the aligned morphemes of each form.

    `clusters` and `annotated_alignments` have one entry per form.
    """
    morpheme_counts = tokens.count_morphemes()
    annotated_morphemes: list[str] = []
    for alignment, morpheme_count in zip(annotated_alignments, morpheme_counts):
        morphemes = alignment.split(MORPHEME_SEPARATOR)
        is_usable = len(morphemes) == morpheme_count
        annotated_morphemes += morphemes if is_usable else [""] * morpheme_count
    singleton_labels = morpheme_labels.max() + 1 + np.arange(len(morpheme_labels))
    aligned = _align_with_annotations(
        run,
        tokens.split_morphemes(),
        labels=np.where(morpheme_labels > 0, morpheme_labels, singleton_labels),
        clusters=np.repeat(clusters, morpheme_counts),
        annotated_alignments=np.array(annotated_morphemes, np.object_),
    )
    rows = iter(aligned.format_rows())
    return [MORPHEME_SEPARATOR.join(islice(rows, count)) for count in morpheme_counts.tolist()]


def merge_linked_clusters(
    clusters: NDArray[np.integer],
    language_indices: NDArray[np.integer],
    labels: NDArray[np.integer],
) -> NDArray[np.int32]:
    """Merge the language clusters that share a cognate set, as annotated sets may.

    `clusters` and the result have one entry per language, and the other arrays one per form.
    """
    _, first_forms, set_indices = np.unique(labels, return_index=True, return_inverse=True)
    form_clusters = clusters[language_indices]
    edges = (form_clusters, form_clusters[first_forms][set_indices])
    cluster_count = clusters.max() + 1
    graph = coo_array((np.ones(len(labels)), edges), (cluster_count, cluster_count))
    _, components = connected_components(graph, directed=False)
    return components[clusters]


def _align_with_annotations(
    run: Run,
    tokens: Tokens,
    *,
    labels: NDArray[np.integer],
    clusters: NDArray[np.integer],
    annotated_alignments: NDArray[np.object_],
    morpheme_labels: NDArray[np.int64] | None = None,
) -> Tokens:
    """Align the sets around their valid `annotated_alignments`.

    `morpheme_labels` has one entry per morpheme, and the other arrays one per word.
    """
    is_fixed = np.zeros(len(labels), bool)
    if (annotated_alignments != "").any():
        words = np.array(tokens.format_rows(), object)
        is_fixed[find_valid_alignments(annotated_alignments, words, labels)] = True
        tokens = tokenize_forms(run, np.where(is_fixed, annotated_alignments, words).tolist())
    token_labels = None
    is_boundary = tokens.sequences.values == BOUNDARY
    if morpheme_labels is not None and is_boundary.any():
        token_labels = morpheme_labels[tokens.compute_morpheme_indices()] * ~is_boundary
    return align_cognate_sets(
        tokens, labels, clusters=clusters, is_fixed=is_fixed, morpheme_labels=token_labels
    )
