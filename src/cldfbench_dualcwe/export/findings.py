"""Summary sentences on a run's families, coverage, duplicates and conflicting signal."""

import numpy as np
from numpy.typing import NDArray

from ..config.findings import FINDINGS_PARAMETERS
from ..config.phylo import RESAMPLING_PARAMETERS
from ..distances.neighbors import rank_nearest_languages
from ..run import Run
from ..util.arrays import split_indices_by_group
from ..util.formatting import format_count, format_truncated_list
from ..wordlist.duplicates import compute_identical_fractions
from .family_findings import describe_families

MAX_CLADE_NAMES = 3


def summarize_findings(run: Run) -> list[str]:
    """Return the findings for the terminal summary and the header of the report."""
    cluster_labels = run.distance_result.cluster_labels
    nearest_languages = rank_nearest_languages(run.distances, cluster_labels, 1)[:, 0]
    findings = [
        *describe_families(run),
        *describe_constraint(run),
        _describe_low_coverage(run),
        _describe_duplicates(run, nearest_languages),
        _describe_source_effect(run, nearest_languages),
        _describe_conflict(run),
    ]
    return list(filter(None, findings))


def describe_constraint(run: Run) -> list[str]:
    """Name the constraint's clades that the words do not give, and what of it does not apply."""
    if not run.constraint:
        return []
    backbone = run.constraint.build_backbone(run.wordlist)

    def format_clades(clades: list[NDArray[np.intp]]) -> str:
        names = [[run.wordlist.languages[index].name for index in clade] for clade in clades]
        labels = [f"({format_truncated_list(clade, MAX_CLADE_NAMES)})" for clade in names]
        return format_truncated_list(labels, MAX_CLADE_NAMES)

    summary = (
        f"The constraint {run.constraint.file_name} has "
        f"{format_count(len(backbone.clades), 'clade')}."
    )
    if imposed := backbone.find_missing_clades(run.unconstrained_record.tree, rooted=False):
        notes = [
            f"{summary} The unconstrained tree lacks {len(imposed)}: {format_clades(imposed)}."
        ]
    else:
        notes = [f"{summary} None conflicts with the branches of the unconstrained tree."]
    if overridden := backbone.find_missing_clades(run.tree, rooted=True):
        notes.append(f"The outgroup puts the root inside {format_clades(overridden)}.")
    if unknown_tips := run.constraint.list_unknown_tips(run.wordlist):
        notes.append(f"Its tips that are not in the run: {format_truncated_list(unknown_tips)}.")
    return notes


def _describe_low_coverage(run: Run) -> str:
    shared_counts = run.distance_result.shared_concept_counts
    threshold = RESAMPLING_PARAMETERS.low_coverage_threshold
    low_coverage_count = int((shared_counts < threshold).sum())
    if not low_coverage_count:
        return ""
    if shared_counts.all():
        worst_case = f"some only {shared_counts.min()}"
    else:
        worst_case = f"{(shared_counts == 0).sum():,} of them none"
    pair_total = format_count(len(shared_counts), "language pair")
    return (
        f"Low mutual coverage: {low_coverage_count:,} of {pair_total} share fewer than {threshold} "
        f"concepts, {worst_case}. Their distances are uncertain."
    )


def _describe_duplicates(run: Run, nearest_languages: NDArray[np.intp]) -> str:
    """Name the nearest-neighbour pairs whose words are identical for nearly all concepts."""
    nearest_distances = run.distances[np.arange(len(nearest_languages)), nearest_languages]
    candidates = np.flatnonzero(nearest_distances < FINDINGS_PARAMETERS.max_duplicate_distance)
    directed_pairs = zip(candidates.tolist(), nearest_languages[candidates].tolist())
    pairs = sorted({(min(pair), max(pair)) for pair in directed_pairs})
    languages = run.wordlist.languages
    duplicates = [
        f"{languages[first].name} = {languages[second].name}"
        for (first, second), fraction in zip(
            pairs, compute_identical_fractions(run.wordlist, pairs)
        )
        if fraction >= FINDINGS_PARAMETERS.min_duplicate_fraction
    ]
    if not duplicates:
        return ""
    names = format_truncated_list(duplicates)
    return f"Duplicates, with the same words for nearly all concepts: {names}."


def _describe_source_effect(run: Run, nearest_languages: NDArray[np.intp]) -> str:
    """Name the languages whose varieties from different datasets all cluster by dataset."""
    languages = run.wordlist.languages
    language_keys = [language.glottocode or language.name for language in languages]
    _, key_indices = np.unique(language_keys, return_inverse=True)
    _, dataset_indices = np.unique(
        [language.dataset for language in languages], return_inverse=True
    )
    multi_source_groups = [
        varieties
        for varieties in split_indices_by_group(key_indices)
        if np.ptp(dataset_indices[varieties])
    ]
    clusters_by_source = dataset_indices[nearest_languages] == dataset_indices
    clusters_by_source &= key_indices[nearest_languages] != key_indices
    names = [
        languages[varieties[0]].name
        for varieties in multi_source_groups
        if clusters_by_source[varieties].all()
    ]
    if not names:
        return ""
    return (
        f"{len(names):,} of {format_count(len(multi_source_groups), 'language')} with several "
        f"sources group by source ({format_truncated_list(names)}): each is nearest to another "
        "language of its own dataset. Transcription or the choice of words may shape the tree "
        "there."
    )


def _describe_conflict(run: Run) -> str:
    delta_scores = run.distance_result.delta_scores
    if not (delta_scores >= 0).any():
        return ""
    worst_language = int(np.nanargmax(delta_scores))
    return (
        f"Conflict within families: mean delta score {np.nanmean(delta_scores):.2f}, Q-residual "
        f"{np.nanmean(run.distance_result.q_residuals):.4f}. "
        f"{run.wordlist.languages[worst_language].name} fits a tree least "
        f"({delta_scores[worst_language]:.2f})."
    )
