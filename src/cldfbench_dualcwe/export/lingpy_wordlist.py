"""The wordlist for LingPy and EDICTOR.

Taxa are language IDs, because names can repeat and contain brackets.
"""

import re
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ..alignment.patterns import Patterns
from ..cognacy.cognates import Cognates, Origin
from ..contact.loans import Loans
from ..corrections.cells import get_marked_tokens
from ..corrections.merge_base import MERGE_BASE_COLUMN
from ..run import Run
from ..util.sequences import Sequences
from ..util.string_column import StringColumn
from ..wordlist.irregular import (
    extract_marked_tokens,
    mark_alignment,
    strip_marks,
    strip_token_marks,
)
from ..wordlist.labels import create_concept_labels
from ..wordlist.model import Forms
from ..wordlist.segments import normalize_boundary_column
from .delimited import (
    Cells,
    escape_tsv_cells,
    format_decimals,
    format_integer_lists,
    format_integers,
    write_tsv,
)
from .editable_rows import append_proto_rows, build_merge_bases, compute_word_keys
from .proto_rows import list_proto_rows


def write_lingpy_wordlist(run: Run, path: Path) -> None:
    write_tsv(path, build_wordlist_columns(run))


def build_wordlist_columns(run: Run, *, include_protoforms: bool = True) -> dict[str, StringColumn]:
    """Build the escaped columns of wordlist.tsv by header, for the forms and any proto-forms."""
    columns = build_word_columns(run)
    word_keys = compute_word_keys(columns)
    names = list(columns)
    names.insert(names.index("CONCEPTICON_ID") + 1, MERGE_BASE_COLUMN)
    columns[MERGE_BASE_COLUMN] = build_merge_bases(run, columns, word_keys)
    columns = {name: columns[name] for name in names}
    proto_rows = list_proto_rows(run) if include_protoforms else None
    return append_proto_rows(run, columns, word_keys, proto_rows) if proto_rows else columns


def build_word_columns(run: Run) -> dict[str, StringColumn]:
    """Build the columns other than MERGE_BASE, with one escaped cell for each form."""
    languages = run.wordlist.languages
    concepts = run.wordlist.concepts
    forms = run.wordlist.forms
    columns: dict[str, Cells] = {
        "ID": format_integers(np.arange(len(forms)) + 1),
        "DOCULECT": _expand_labels([language.id for language in languages], forms.language),
        "CONCEPT": _expand_labels(create_concept_labels(concepts), forms.concept),
        "FORM": escape_tsv_cells(forms.get_text_column("form")),
        "TOKENS": escape_tsv_cells(normalize_boundary_column(forms.get_text_column("segments"))),
    }
    if run.cognates:
        columns |= _build_cognate_columns(run.cognates)
    if run.loans:
        columns |= _build_loan_columns(run.loans)
    glottocodes = [language.glottocode for language in languages]
    concepticon_ids = [concept.concepticon_id for concept in concepts]
    columns["FORM_ID"] = escape_tsv_cells(forms.get_text_column("id"))
    columns["GLOTTOCODE"] = _expand_labels(glottocodes, forms.language)
    columns["CONCEPTICON_ID"] = _expand_labels(concepticon_ids, forms.concept)
    if forms.loan.any():
        columns["LOAN"] = _expand_labels(["", "true"], forms.loan.astype(int))
    if (forms.cognate_set != "").any():
        columns["EXPERT_COGID"] = _renumber_expert_sets(forms)
    for annotations in filter(None, [run.input_columns, run.annotations]):
        # The user's cells override the input's and the generated ones, except where they are empty.
        for name, cells in annotations.get_custom_columns().items():
            [header] = escape_tsv_cells([name])
            default_cells = np.array(list(columns[header]), object) if header in columns else ""
            columns[header] = escape_tsv_cells(np.where(cells == "", default_cells, cells))
    if marked_tokens := get_marked_tokens(run.wordlist, run.input_columns, run.annotations):
        columns |= _mark_irregular_segments(columns, marked_tokens)
    return {name: StringColumn.from_strings(cells) for name, cells in columns.items()}


def _mark_irregular_segments(
    columns: dict[str, Cells], marked_tokens: dict[int, str]
) -> dict[str, Cells]:
    """Write the marks into TOKENS and ALIGNMENT as EDICTOR does, and name them in IRREGULAR."""
    cells = {
        name: list(columns[name]) for name in columns.keys() & {"TOKENS", "ALIGNMENT", "IRREGULAR"}
    }
    for row, tokens in marked_tokens.items():
        if "ALIGNMENT" in cells and cells["ALIGNMENT"][row]:
            cells["ALIGNMENT"][row] = mark_alignment(cells["ALIGNMENT"][row], tokens)
            tokens = extract_marked_tokens(cells["ALIGNMENT"][row]) or strip_token_marks(tokens)
        cells["TOKENS"][row] = tokens
        if "IRREGULAR" in cells and not cells["IRREGULAR"][row]:  # the site has no pattern
            segments = [
                strip_marks(token) for token in tokens.split() if token != strip_marks(token)
            ]
            cells["IRREGULAR"][row] = ", ".join(segments)
    return {name: escape_tsv_cells(values) for name, values in cells.items()}


def _expand_labels(labels: list[str], label_indices: NDArray[np.integer]) -> StringColumn:
    return escape_tsv_cells(labels).select_rows(label_indices)


def _renumber_expert_sets(forms: Forms) -> list[str]:
    """Give each pair of concept and input cognate set an integer ID, as LingPy and EDICTOR need.

    A form without a cognate set gets 0.
    """
    cognate_ids: dict[tuple[int, str], str] = {}
    return [
        cognate_ids.setdefault((concept_index, cognate_set), str(len(cognate_ids) + 1))
        if cognate_set
        else "0"
        for concept_index, cognate_set in zip(forms.concept.tolist(), forms.cognate_set)
    ]


def _build_cognate_columns(cognates: Cognates) -> dict[str, Cells]:
    columns: dict[str, Cells] = {"COGID": format_integers(cognates.label)}
    if len(cognates.morpheme_labels):
        columns["COGIDS"] = format_integer_lists(cognates.morpheme_labels, cognates.morpheme_counts)
    if cognates.alignment:
        columns["ALIGNMENT"] = escape_tsv_cells(cognates.alignment)
    if cognates.morpheme_alignment:
        columns["MORPHEME_ALIGNMENT"] = escape_tsv_cells(cognates.morpheme_alignment)
    if cognates.alignment and cognates.patterns:
        columns["PATTERNS"] = _format_pattern_ids(
            cognates.patterns, cognates.label, cognates.alignment
        )
        columns["IRREGULAR"] = _format_exceptions(cognates.patterns, len(cognates.label))
    columns["CONFIDENCE"] = format_decimals(cognates.confidence, 2)
    columns["CHECK"] = _expand_labels(["", "yes"], (cognates.origin == Origin.AUTOMATIC) * 1)
    return columns


def _build_loan_columns(loans: Loans) -> dict[str, Cells]:
    return {
        "BORROWED": _expand_labels(["no", "yes"], loans.is_loan.astype(int)),
        "BORROWING_SCORE": format_decimals(loans.score, 2),
        "BORID": format_integers(loans.cluster),
    }


def _format_pattern_ids(
    patterns: Patterns, cognate_labels: NDArray[np.integer], alignments: list[str]
) -> StringColumn:
    """Format, for each form, the pattern ID or 0 of every alignment column outside brackets."""
    set_labels, first_forms, set_indices = np.unique(
        cognate_labels, return_index=True, return_inverse=True
    )
    set_alignments = [alignments[form_index] for form_index in first_forms.tolist()]
    widths = np.array([alignment.count(" ") + 1 for alignment in set_alignments])
    pattern_ids = Sequences.from_lengths(np.zeros(widths.sum(), np.int64), widths)
    site_offsets = pattern_ids.starts[np.searchsorted(set_labels, patterns.site_labels)]
    pattern_ids.values[site_offsets + patterns.site_columns] = patterns.site_patterns
    cells = format_integer_lists(np.append(0, patterns.exported_ids)[pattern_ids.values], widths)
    if "(" in "".join(set_alignments):
        cells = StringColumn.from_strings(map(_drop_bracketed_columns, cells, set_alignments))
    return cells.select_rows(set_indices)


def _drop_bracketed_columns(pattern_ids: str, alignment: str) -> str:
    """Remove the IDs of the columns that `alignment` has in brackets, which EDICTOR ignores."""
    if "(" not in alignment:
        return pattern_ids
    bracketed_ids = " ".join(
        token if token in ("(", ")") else pattern_id
        for token, pattern_id in zip(alignment.split(), pattern_ids.split())
    )
    return " ".join(re.sub(r"\(.*?\)", "", bracketed_ids).split())


def _format_exceptions(patterns: Patterns, form_count: int) -> list[str]:
    """Format each form's irregular reflexes as `observed for expected`."""
    observed_segments = patterns.segment_names[patterns.exception_segments]
    expected_segments = patterns.segment_names[patterns.exception_expected_segments]
    notes = escape_tsv_cells(
        np.where(
            observed_segments == expected_segments,
            observed_segments,
            observed_segments + " for " + expected_segments,
        )
    )
    cells = [""] * form_count
    for form_index, note in zip(patterns.exception_forms.tolist(), notes):
        cells[form_index] += f", {note}" if cells[form_index] else note
    return cells
