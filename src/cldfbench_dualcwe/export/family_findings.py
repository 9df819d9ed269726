"""Summary sentences on a run's families, their links, and their differences from the input's."""

from collections import Counter

import numpy as np
from numpy.typing import NDArray

from ..contact.loans import Loans
from ..run import Run
from ..util.arrays import split_indices_by_group
from ..util.formatting import format_count, format_truncated_list

MAX_ISOLATE_NAMES = 6
MAX_ITEMS = 4
NON_FAMILY_VALUES = ("", "isolate", "unclassified")  # casefolded values of the column Family


def describe_families(run: Run) -> list[str]:
    """Return the sentences, of which those that do not apply are empty."""
    return [_describe_clusters(run), _describe_links(run), _describe_input_differences(run)]


def _describe_clusters(run: Run) -> str:
    cluster_labels = run.distance_result.cluster_labels
    cluster_sizes = np.bincount(cluster_labels)
    if len(cluster_sizes) == 1:
        return "1 family: all languages are shown to be related."
    isolates = np.flatnonzero(cluster_sizes[cluster_labels] == 1)
    if len(isolates) == len(cluster_sizes):
        return "No two languages are shown to be related, so the tree makes no claim."
    summary = format_count(len(cluster_sizes) - len(isolates), "family")
    if len(isolates):
        names = [run.wordlist.languages[index].name for index in isolates]
        summary += (
            f" and {format_count(len(isolates), 'language')} with no relative "
            f"({format_truncated_list(names, MAX_ISOLATE_NAMES)})"
        )
    if column := run.provenance.family_column:
        summary += f", given the column {column}"
    return f"{summary}. Branches that only join these are marked as no claim."


def _describe_links(run: Run) -> str:
    if not (links := run.distance_result.links):
        return ""
    return (
        f"Similar, by descent or by contact: {_format_links(run, links.cluster_pairs)}. "
        "See cldf/links.csv."
    )


def describe_loans_across_links(run: Run, loans: Loans) -> list[str]:
    """Name the links without loans or, if donors were named, those whose loans are doubtful."""
    result = run.distance_result
    pairs = result.links.cluster_pairs
    form_families = result.cluster_labels[run.wordlist.forms.language]
    clustered_forms = np.flatnonzero(loans.cluster)
    loan_clusters = {
        family: set(loans.cluster[clustered_forms[form_families[clustered_forms] == family]])
        for family in np.unique(pairs).tolist()
    }
    has_loans = np.array([bool(loan_clusters[a] & loan_clusters[b]) for a, b in pairs], bool)
    if loans.is_open_search.item():
        pairs = pairs[~has_loans]
        note = "No loans are marked across these links, whose shared words may be inherited: {}."
    else:
        pairs = pairs[has_loans]
        note = "With --donor, words across a link count as loans, but some may be inherited: {}."
    return [note.format(_format_links(run, pairs))] if len(pairs) else []


def _format_links(run: Run, cluster_pairs: NDArray[np.integer]) -> str:
    clusters = split_indices_by_group(run.distance_result.cluster_labels)
    names = [
        " ~ ".join(_name_cluster(run, label, clusters[label]) for label in pair)
        for pair in cluster_pairs.tolist()
    ]
    return format_truncated_list(names, MAX_ITEMS)


def _name_cluster(run: Run, label: int, members: NDArray[np.intp]) -> str:
    """Name a language, or a group by its number and its commonest family or first language."""
    first_name = run.wordlist.languages[members[0]].name
    if len(members) == 1:
        return first_name
    family_counts = _count_input_families(run, members)
    description = family_counts.most_common(1)[0][0] if family_counts else f"with {first_name}"
    return f"group {label + 1} ({description})"


def _count_input_families(run: Run, members: NDArray[np.intp]) -> Counter[str]:
    families = (run.wordlist.languages[index].family for index in members.tolist())
    return Counter(family for family in families if family.casefold() not in NON_FAMILY_VALUES)


def _describe_input_differences(run: Run) -> str:
    """Name the input's families that the run joins or divides, the largest differences first."""
    clusters = split_indices_by_group(run.distance_result.cluster_labels)
    counts_by_cluster = [_count_input_families(run, members) for members in clusters]
    counts_by_family: dict[str, Counter[int]] = {}
    for label, counts in enumerate(counts_by_cluster):
        for family, count in counts.items():
            counts_by_family.setdefault(family, Counter())[label] = count

    def count_minority(counts: Counter) -> int:
        return counts.total() - max(counts.values())

    joined = [
        " + ".join(family for family, _ in counts.most_common(MAX_ITEMS))
        + (" + ..." if len(counts) > MAX_ITEMS else "")
        for counts in sorted(filter(None, counts_by_cluster), key=count_minority, reverse=True)
        if len(counts) > 1
    ]
    divided = [
        f"{family} ({len(counts)} parts)"
        for family, counts in sorted(
            counts_by_family.items(), key=lambda item: count_minority(item[1]), reverse=True
        )
        if len(counts) > 1
    ]
    if not joined and not divided:
        return ""
    sentences = ["These families differ from the input's column Family."]
    sentences += [
        f"{heading}: {format_truncated_list(items, MAX_ITEMS)}."
        for heading, items in (("Joined", joined), ("Divided", divided))
        if items
    ]
    if not run.provenance.family_column:
        sentences.append("If you trust that column, train with --family-column Family.")
    return " ".join(sentences)
