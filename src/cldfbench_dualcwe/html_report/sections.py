"""The sections of the report's payload.

The payload identifies a language by its row: its position among the tips of the drawn tree.
`language_rows`, of shape (language_count,), maps the run's language indices to rows.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import asdict
from math import ceil

import numpy as np
from numpy.typing import NDArray

from ..cognacy.cognates import Origin
from ..config.phylo import SUPPORT_PARAMETERS
from ..distances.stability import HISTOGRAM_BIN_WIDTH, trim_empty_bins
from ..export.findings import summarize_findings
from ..export.methods_text import build_bibtex, build_methods_paragraph
from ..export.score_tables import build_evaluation_tables, build_score_groups
from ..export.tree_layout import NEUTRAL_COLOR, PALETTE, TreeLayout, compute_tree_layout
from ..run import Run
from ..wordlist.labels import create_display_labels
from .date_section import build_dates_section
from .distance_sections import build_distances_section, build_links_section, build_relatives_section
from .map_section import build_map_section
from .payload import Section, round_for_json
from .reconstruction_section import build_reconstruction_section
from .tree_sections import build_conflicts_section, build_evidence_section, build_tree_section
from .word_sections import (
    build_patterns_section,
    build_words_section,
    list_included_forms,
    select_included_concepts,
)

FIRST_SCREEN_SECTIONS = ("core", "map")
MAX_OMISSION_NAMES = 200
MAX_LOSS_POINTS = 2000


def iter_sections(run: Run) -> Iterator[tuple[str, Section | None]]:
    """Yield each section's name and content, which is None if the run lacks that result.

    The largest sections come first, so that their compression overlaps with building the rest.
    """
    families = [language.family for language in run.wordlist.languages]
    layout = compute_tree_layout(run.tree, families)
    language_rows = layout.tip_order.argsort()
    is_concept_included = select_included_concepts(run)
    form_indices = list_included_forms(run, language_rows, is_concept_included)
    yield "words", build_words_section(run, language_rows, form_indices)
    yield "reconstruction", build_reconstruction_section(run, language_rows, form_indices)
    yield "patterns", build_patterns_section(run, language_rows)
    yield "evidence", build_evidence_section(run, language_rows)
    yield "distances", build_distances_section(run.distances, layout.tip_order)
    yield "relatives", build_relatives_section(run, language_rows)
    yield "map", build_map_section(run.wordlist.get_coordinates()[layout.tip_order])
    yield "core", _build_core_section(run, layout, is_concept_included)
    yield "conflicts", build_conflicts_section(run, language_rows)
    yield "dates", build_dates_section(run, language_rows)
    yield "stability", _build_stability_section(run)
    yield "scores", _build_scores_section(run)
    yield "provenance", _build_provenance_section(run)
    yield "citation", _build_citation_section(run)


def _build_core_section(
    run: Run, layout: TreeLayout, is_concept_included: NDArray[np.bool_]
) -> Section:
    """Build the section that all views need: languages by row, concepts and the tree."""
    wordlist = run.wordlist
    tip_order = layout.tip_order
    languages = [wordlist.languages[index] for index in tip_order]
    return {
        "formCount": len(wordlist.forms),
        "findings": summarize_findings(run),
        "concepts": {
            "ids": [concept.id for concept in wordlist.concepts],
            "names": [concept.name for concept in wordlist.concepts],
            "isIncluded": is_concept_included.astype(int).tolist(),
        },
        "languages": {
            "ids": [language.id for language in languages],
            "names": [language.name for language in languages],
            "labels": create_display_labels(languages),
            "glottocodes": [language.glottocode for language in languages],
            "clusters": run.distance_result.cluster_labels[tip_order].tolist(),
            "conceptCounts": wordlist.count_concepts_per_language()[tip_order].tolist(),
        },
        "cognateOriginCounts": _count_cognate_origins(run),
        "hasReconstruction": run.reconstruction is not None,
        "hasDates": run.dates is not None,
        "familyNames": layout.categories,
        "palette": PALETTE,
        "neutralColor": NEUTRAL_COLOR,
        "replicateCount": run.provenance.replicate_count,
        "weakSupportThreshold": round(100 * SUPPORT_PARAMETERS.high_support_threshold),
        "links": build_links_section(run, tip_order.argsort()),
        "tree": build_tree_section(run, layout),
    }


def _count_cognate_origins(run: Run) -> dict[str, int] | None:
    """Count the forms by the source of their cognate set."""
    if run.cognates is None:
        return None
    counts = np.bincount(run.cognates.origin, minlength=len(Origin)).tolist()
    return {origin.name.lower(): counts[origin] for origin in Origin}


def _build_stability_section(run: Run) -> Section:
    """Build the ranking of concepts. Every array is sorted by rank."""
    stability = run.stability
    concept_indices = stability.sort_ranked_concepts()
    measure = stability.get_ranking_measure()
    histograms = trim_empty_bins(run.distance_result.histograms)
    return {
        "measureName": measure.name,
        "isByRetention": stability.is_by_retention,
        "concepts": concept_indices.tolist(),
        "ranks": stability.rank[concept_indices].astype(int).tolist(),
        "languageCounts": stability.language_counts[concept_indices].tolist(),
        "values": round_for_json(measure.values[concept_indices], 4),
        "lowerBounds": round_for_json(stability.retention_low[concept_indices], 3),
        "upperBounds": round_for_json(stability.retention_high[concept_indices], 3),
        "binWidth": HISTOGRAM_BIN_WIDTH,
        "histograms": round_for_json(histograms[concept_indices], 4),
    }


def _build_scores_section(run: Run) -> Section:
    groups = build_score_groups(run.evaluation) if run.evaluation else []
    tables = build_evaluation_tables(run.evaluation)
    return {
        "groups": [asdict(group) for group in groups],
        "tables": [
            asdict(table.format_for_display())
            for file_name, table in tables.items()
            if file_name != "scores.csv"  # the groups have its content
        ],
    }


def _build_provenance_section(run: Run) -> Section:
    provenance = run.provenance
    stride = max(1, ceil(len(provenance.losses) / MAX_LOSS_POINTS))
    return {
        "datasets": [asdict(dataset) for dataset in run.wordlist.inputs],
        "omissions": _summarize_omissions(run),
        "training": {
            "losses": provenance.losses[::stride],
            "stride": stride,
            "initialWeights": provenance.start,
        },
        "recipe": asdict(run.recipe),
        "seed": provenance.seed,
        "seedCount": provenance.seed_count,
        "transcriptionSystems": provenance.describe_transcription_systems(),
        "selection": {option: value for option, value in provenance.selection.items() if value},
        "versions": provenance.versions,
    }


def _summarize_omissions(run: Run) -> list[Section]:
    """Group the omitted languages, concepts and forms by kind and reason."""
    groups = defaultdict(list)
    for omission in run.wordlist.omissions:
        groups[omission.kind, omission.reason].append(omission)
    return [
        {
            "kind": kind,
            "reason": reason,
            "itemCount": len(group),
            "formCount": sum(omission.form_count for omission in group),
            "names": [omission.name or omission.item for omission in group[:MAX_OMISSION_NAMES]],
        }
        for (kind, reason), group in groups.items()
    ]


def _build_citation_section(run: Run) -> Section:
    return {"methodsParagraph": build_methods_paragraph(run), "bibtex": build_bibtex(run)}
