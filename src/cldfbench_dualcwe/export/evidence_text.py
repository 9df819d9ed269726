"""Branch evidence as text. The `format_` functions return one string for each evidence item."""

from itertools import starmap

import numpy as np
from numpy.typing import NDArray

from ..phylo.tree import Tree
from ..reconstruction.ancestral_states import NONE
from ..run import Run
from ..subgrouping.evidence import BranchEvidence, Status
from ..subgrouping.verdicts import EvidenceBalance, Verdict
from .orthography import format_distinct_segments, format_written_forms

STATUS_LABELS = {
    Status.INNOVATION: "innovation",
    Status.UNCLEAR: "innovation or retention",
    Status.RETENTION: "retention",
    Status.LOAN: "loan",
    Status.HOMOPLASTIC: "scattered",
}
# The word between a set's examples inside the clade and its example outside. The default is "also".
EXAMPLE_CONNECTORS = {Status.INNOVATION: "replacing", Status.UNCLEAR: "cf."}
VERDICT_CLAUSES: dict[Verdict, str] = {
    "borne out": "The evidence supports this group",
    "weak": "The evidence for this group is weak",
    "disputed": "The evidence does not decide between this group and an alternative clade",
    "contradicted": "The evidence contradicts this group",
    "none": "There is no substantial evidence for this group",
}


def get_concept_indices(run: Run, evidence: BranchEvidence) -> NDArray[np.integer]:
    """Return the concept of each item's first example inside the clade."""
    return run.wordlist.forms.concept[evidence.examples[:, 0, 0]]


def format_statuses(evidence: BranchEvidence) -> list[str]:
    return [STATUS_LABELS[status] for status in evidence.statuses.tolist()]


def format_titles(run: Run, evidence: BranchEvidence) -> list[str]:
    """Format the concept of each cognate set, and the rule of each sound change."""
    concepts = run.wordlist.concepts
    return [
        concepts[concept_index].name if index == NONE else evidence.change_names[index]
        for concept_index, index in zip(
            get_concept_indices(run, evidence).tolist(), evidence.change_indices.tolist()
        )
    ]


def format_extents(evidence: BranchEvidence) -> list[str]:
    """Format in how many languages each cognate set occurs, and in how many sets each change."""
    is_alternative = (evidence.alternative_clades[:, 0] != NONE).tolist()
    extents = []
    for label, is_for_alternative, counts in zip(
        evidence.labels.tolist(), is_alternative, evidence.counts.tolist()
    ):
        inside_count, inside_total, outside_count, outside_total = counts
        extent = f"in {inside_count} of {inside_total}"
        if label:
            extent += " languages of the alternative clade" if is_for_alternative else " languages"
            if outside_total:
                extent += f", and in {outside_count or 'none'} of {outside_total} outside"
        else:
            extent += " cognate sets"
            if is_for_alternative:
                extent += " in the alternative clade"
        extents.append(extent)
    return extents


def format_examples(run: Run, evidence: BranchEvidence, *, word_delimiter: str = "") -> list[str]:
    """Format each item's example words inside the clade, with their counterparts outside.

    `word_delimiter` is put on both sides of each word. Its segments follow in brackets, unless
    they merely repeat the spelling.
    """
    wordlist = run.wordlist
    forms = wordlist.forms
    form_indices = np.unique(evidence.examples[evidence.examples != NONE])
    text_by_form = {
        form_index: f"{wordlist.languages[language].name} {word_delimiter}{word}{word_delimiter}"
        + (f" [{segments}]" if segments else "")
        for form_index, language, word, segments in zip(
            form_indices.tolist(),
            forms.language[form_indices].tolist(),
            format_written_forms(forms, form_indices),
            format_distinct_segments(forms, form_indices),
        )
    }

    def format_set_examples(pairs: list[list[int]], status: Status) -> str:
        inside_words = (text_by_form[inside] for inside, _ in pairs if inside != NONE)
        text = ", ".join(dict.fromkeys(inside_words))
        _, outside_form = pairs[0]
        if outside_form == NONE:
            return text
        return f"{text}; {EXAMPLE_CONNECTORS.get(status, 'also')} {text_by_form[outside_form]}"

    def format_change_example(inside_form: int, outside_form: int) -> str:
        text = f"{wordlist.concepts[forms.concept[inside_form]].name}: {text_by_form[inside_form]}"
        return text if outside_form == NONE else f"{text}, cf. {text_by_form[outside_form]}"

    return [
        format_set_examples(pairs, status)
        if label
        else "; ".join(starmap(format_change_example, pairs))
        for label, pairs, status in zip(
            evidence.labels.tolist(), evidence.examples.tolist(), evidence.statuses.tolist()
        )
    ]


def describe_verdict(tree: Tree, node: int, balance: EvidenceBalance) -> str:
    """Describe the evidence for the clade of `node`, in a tree with marked no-claim nodes."""
    # The appended entry is for the root's parent, which has index -1.
    is_no_claim = np.append(tree.get_no_claim_mask(), True)
    if is_no_claim[node]:
        return "These languages are not shown to be one family, so there is no evidence for it."
    parent = tree.parents[node]
    if is_no_claim[parent]:
        return (
            "No other language of the run is shown to be related to these. Their shared words are "
            "listed, but without an outgroup, innovations cannot be distinguished from retentions."
        )
    sentence = (
        f"{VERDICT_CLAUSES[balance.verdict]}: likely innovations weigh {balance.clade_weight:.1f} "
        f"for it, and {balance.alternative_weight:.1f} for the strongest alternative clade."
    )
    is_child_of_cluster_root = is_no_claim[tree.parents[parent]]
    if not is_child_of_cluster_root:
        return sentence
    clade_sizes = tree.count_clade_tips()
    if clade_sizes[parent] == clade_sizes[node] + 1:
        return (
            "Only one relative lies outside this group, and wherever it differs, it may be the one "
            "that has changed. So the words are no evidence for the group."
        )
    return (
        f"{sentence} The group lies next to the root, so these only set it apart from the "
        "others. Either side may be the one that has changed."
    )
