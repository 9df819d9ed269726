"""The payload of the words, with their cognate sets, alignments, loans and patterns.

In the payload, a word index is a position in `form_indices`: the included forms, sorted by concept
and row.
"""

from collections import defaultdict
from dataclasses import replace
from itertools import chain, count
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..alignment.patterns import Patterns
from ..alignment.sites import EXCLUDED, classify_positions
from ..alignment.tokenization import create_tokens
from ..alignment.tokens import MARKERS, Tokens
from ..cognacy.cognates import Cognates
from ..export.orthography import format_written_forms
from ..run import Run
from ..util.formatting import LOW_CONFIDENCE_THRESHOLD
from ..util.sequences import Sequences
from ..wordlist.transcription import Transcriber
from .payload import Section, compute_offsets, select_within_budget

MAX_WORDS = 250_000
MAX_REFLEXES = 400_000
# Precedes each alignment cell that counts toward no correspondence. No segment has whitespace.
EXCLUSION_PREFIX = "\t"


class PatternException(NamedTuple):
    """A segment that deviates from its correspondence pattern. In JSON, it is an array."""

    pattern_id: int
    segment: str
    expected_segment: str


def _sort_concepts_by_priority(run: Run) -> NDArray[np.intp]:
    """Sort the concept indices by stability rank, and unranked ones by descending form count."""
    ranks = np.nan_to_num(run.stability.rank, nan=np.inf)
    form_counts = np.bincount(run.wordlist.forms.concept, minlength=len(ranks))
    return np.lexsort((-form_counts, ranks))


def select_included_concepts(run: Run) -> NDArray[np.bool_]:
    """Mask the concepts of highest priority whose forms fit in `MAX_WORDS`."""
    order = _sort_concepts_by_priority(run)
    form_counts = np.bincount(run.wordlist.forms.concept, minlength=len(order))
    return (form_counts[order].cumsum() <= MAX_WORDS)[order.argsort()]


def list_included_forms(
    run: Run, language_rows: NDArray[np.intp], is_concept_included: NDArray[np.bool_]
) -> NDArray[np.intp]:
    """List the forms of the included concepts, sorted by concept and row."""
    forms = run.wordlist.forms
    form_indices = np.flatnonzero(is_concept_included[forms.concept])
    sort_keys = forms.concept[form_indices].astype(np.int64) * len(language_rows)
    sort_keys += language_rows[forms.language[form_indices]]
    return form_indices[sort_keys.argsort(kind="stable")]


def build_words_section(
    run: Run, language_rows: NDArray[np.intp], form_indices: NDArray[np.intp]
) -> Section:
    """Build the words of `form_indices`. A result that the run lacks is None or empty."""
    forms = run.wordlist.forms
    concept_indices = np.arange(len(run.wordlist.concepts))
    section: Section = {
        "defaultConcept": int(_sort_concepts_by_priority(run)[0]),
        "conceptOffsets": compute_offsets(forms.concept[form_indices], concept_indices),
        "languageRows": language_rows[forms.language[form_indices]].tolist(),
        "spellings": format_written_forms(forms, form_indices),
        "hasLoans": run.loans is not None,
        "donorRows": _find_donor_rows(run, language_rows, form_indices),
        "loanClusters": _map_loan_clusters(run, form_indices),
        "markers": MARKERS,
        "exclusionPrefix": EXCLUSION_PREFIX,
        "cognateSets": None,
        "lowConfidenceWords": [],
        "alignments": None,
        "sitePatterns": {},
        "exceptions": {},
    }
    cognates = run.cognates
    if cognates is None:
        return section
    labels = cognates.label[form_indices]
    has_low_confidence = cognates.confidence[form_indices] < LOW_CONFIDENCE_THRESHOLD
    section["cognateSets"] = labels.tolist()
    section["lowConfidenceWords"] = np.flatnonzero(has_low_confidence).tolist()
    if cognates.alignment:
        transcriber = run.create_lexicon().transcriber
        section["alignments"] = _format_alignments(cognates, form_indices, transcriber)
    if cognates.patterns:
        section["sitePatterns"] = _map_site_patterns(cognates.patterns, labels)
        section["exceptions"] = _map_exceptions(cognates.patterns, form_indices)
    return section


def _find_donor_rows(
    run: Run, language_rows: NDArray[np.intp], form_indices: NDArray[np.intp]
) -> dict[int, int]:
    """Map the word index of each loan to its donor's row, or to -1 if the direction is unknown."""
    if run.loans is None:
        return {}
    word_indices = np.flatnonzero(run.loans.is_loan[form_indices])
    source_forms = run.loans.source[form_indices[word_indices]]
    source_rows = language_rows[run.wordlist.forms.language[source_forms]]
    donor_rows = np.where(source_forms < 0, -1, source_rows)
    return dict(zip(word_indices.tolist(), donor_rows.tolist()))


def _map_loan_clusters(run: Run, form_indices: NDArray[np.intp]) -> dict[int, int]:
    """Map the word index of each loan, and of each loan's source, to its cluster ID."""
    if run.loans is None:
        return {}
    clusters = run.loans.cluster[form_indices]
    word_indices = np.flatnonzero(clusters)
    return dict(zip(word_indices.tolist(), clusters[word_indices].tolist()))


def _format_alignments(
    cognates: Cognates, form_indices: NDArray[np.intp], transcriber: Transcriber
) -> list[str]:
    """Format each word's aligned segments, or "" if its set has no other word.

    The cells that `classify_positions` excludes get `EXCLUSION_PREFIX`, so that the page counts
    correspondences by the same rules as the API.
    """
    labels = cognates.label[form_indices]
    alignments = np.array(cognates.alignment, object)[form_indices]
    is_aligned = (labels > 0) & (np.bincount(labels)[labels] > 1) & (alignments != "")
    alignments[~is_aligned] = ""
    if is_aligned.any():
        tokens = _tokenize_alignments(alignments[is_aligned].tolist(), transcriber)
        is_excluded = classify_positions(tokens) == EXCLUDED
        names = tokens.segment_names
        cell_names = np.concatenate([names, EXCLUSION_PREFIX + names])
        cells = tokens.to_segments()
        cells = replace(cells, values=cells.values + len(names) * is_excluded)
        alignments[is_aligned] = np.array(cells.format_strings(cell_names), object)
    return alignments.tolist()


def _tokenize_alignments(alignments: list[str], transcriber: Transcriber) -> Tokens:
    """Tokenize with `str.split`, which for `MAX_WORDS` takes less time than starting numba."""
    rows = list(map(str.split, alignments))
    id_by_token = defaultdict(count(len(MARKERS)).__next__, zip(MARKERS, count()))
    sequences = Sequences.from_lengths(
        np.fromiter(map(id_by_token.__getitem__, chain.from_iterable(rows)), np.int32),
        np.fromiter(map(len, rows), np.int32),
    )
    return create_tokens(sequences, list(id_by_token), transcriber)


def _map_site_patterns(patterns: Patterns, labels: NDArray[np.integer]) -> dict[int, list[int]]:
    """Map each cognate set in `labels` to the pattern ID of each column, with 0 for none."""
    site_ids = np.append(0, patterns.exported_ids)[patterns.site_patterns]
    sites = np.stack([patterns.site_labels, patterns.site_columns, site_ids], axis=1)
    patterns_by_set: dict[int, list[int]] = defaultdict(list)
    for label, column, pattern_id in sites[np.isin(patterns.site_labels, labels)].tolist():
        pattern_ids = patterns_by_set[label]
        pattern_ids += [0] * (column - len(pattern_ids))
        pattern_ids.append(pattern_id)
    return patterns_by_set


def _map_exceptions(
    patterns: Patterns, form_indices: NDArray[np.intp]
) -> dict[int, list[PatternException]]:
    """Map each word index to its deviations from correspondence patterns."""
    is_included = np.isin(patterns.exception_forms, form_indices)
    order = form_indices.argsort()
    sorted_positions = form_indices.searchsorted(
        patterns.exception_forms[is_included], sorter=order
    )
    exceptions = map(
        PatternException,
        patterns.exported_ids[patterns.exception_patterns[is_included] - 1].tolist(),
        patterns.segment_names[patterns.exception_segments[is_included]],
        patterns.segment_names[patterns.exception_expected_segments[is_included]],
    )
    exceptions_by_word = defaultdict(list)
    for word_index, exception in zip(order[sorted_positions].tolist(), exceptions):
        exceptions_by_word[word_index].append(exception)
    return exceptions_by_word


def build_patterns_section(run: Run, language_rows: NDArray[np.intp]) -> Section | None:
    """Build the correspondence patterns, with their reflexes sorted by pattern and row.

    Beyond `MAX_REFLEXES`, all clusters keep the same number of their most frequent patterns.
    """
    patterns = run.cognates.patterns if run.cognates else None
    if patterns is None:
        return None
    all_ids, first_reflexes, reflex_counts = np.unique(
        patterns.reflex_patterns, return_index=True, return_counts=True
    )
    clusters = run.distance_result.cluster_labels[patterns.reflex_languages[first_reflexes]]
    ids = all_ids[select_within_budget(clusters, item_sizes=reflex_counts, budget=MAX_REFLEXES)]
    reflexes = np.flatnonzero(np.isin(patterns.reflex_patterns, ids))
    rows = language_rows[patterns.reflex_languages[reflexes]]
    order = np.lexsort((rows, patterns.reflex_patterns[reflexes]))
    reflexes = reflexes[order]
    return {
        "totalCount": len(all_ids),
        "ids": patterns.exported_ids[ids - 1].tolist(),
        "siteCounts": patterns.site_counts[ids - 1].tolist(),
        "reflexOffsets": compute_offsets(patterns.reflex_patterns[reflexes], ids),
        "reflexRows": rows[order].tolist(),
        "reflexSegments": patterns.reflex_segments[reflexes].tolist(),
        "reflexCounts": patterns.reflex_counts[reflexes].tolist(),
        "reflexTotals": patterns.reflex_totals[reflexes].tolist(),
        "segmentNames": patterns.segment_names.tolist(),
    }
