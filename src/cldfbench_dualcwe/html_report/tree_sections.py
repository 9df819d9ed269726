"""The payload of the tree, its conflicting splits and the evidence for its branches.

In the payload, a tip's node index is its row. Internal nodes keep their index in the run's tree.
"""

import numpy as np
from numpy.typing import NDArray

from ..export.evidence_text import (
    describe_verdict,
    format_examples,
    format_extents,
    format_statuses,
    format_titles,
)
from ..export.orthography import format_written_forms
from ..export.tree_descriptions import describe_trees
from ..export.tree_layout import TreeLayout
from ..phylo.splits import compute_clade_hashes
from ..phylo.tree import Tree
from ..reconstruction.ancestral_states import NONE
from ..run import IMPOSED_ROOTINGS, MAIN_TREE, Run
from ..subgrouping.evidence import BranchEvidence, Status
from ..subgrouping.verdicts import is_informative, weigh_evidence
from ..util.formatting import LOW_CONFIDENCE_THRESHOLD
from .payload import Section, compute_offsets, round_for_json, select_within_budget

MAX_EVIDENCE_ITEMS = 50_000
WORD_DELIMITER = "\x1f"  # encloses each word of an example, so that the page can italicize it
DOUBT_SUFFIX = "\x1e"


def build_tree_section(run: Run, layout: TreeLayout) -> Section:
    """Build the tree's arrays, which are indexed by node. Support is in percent."""
    tree = run.tree
    source_nodes = np.append(layout.tip_order, np.arange(tree.tip_count, len(tree)))
    descriptions = describe_trees(run)
    # The appended 0 is the frequency of the split index -1.
    split_frequencies = np.append(run.frequent_splits.frequencies if run.frequent_splits else [], 0)
    root_support = run.root.confidence

    def build_lengths(name: str, tree_id: str) -> Section:
        depths = run.trees[tree_id].tree.compute_depths()
        return {
            "name": name,
            "description": descriptions[tree_id],
            "nodeDepths": round_for_json(depths[source_nodes], 5),
        }

    return {
        "parents": tree.parents[source_nodes].tolist(),
        "families": layout.node_categories[source_nodes].tolist(),
        "support": round_for_json(100 * tree.support[source_nodes], 0),
        "rootSupport": None if root_support is None else round(100 * root_support),
        "hasRootModel": run.root.probability is not None,
        "isRootImposed": run.root.rooting in IMPOSED_ROOTINGS,
        "imposedNodes": _find_imposed_nodes(run),
        "conflictSupport": round_for_json(100 * split_frequencies[_get_conflict_indices(run)], 0),
        "noClaimNodes": np.flatnonzero(tree.get_no_claim_mask()).tolist(),
        "lengths": {
            "distances": build_lengths("Distances", MAIN_TREE),
            "ultrametric": build_lengths("Ultrametric", "ultrametric"),
        },
    }


def _find_imposed_nodes(run: Run) -> list[int]:
    """Find the nodes whose split the tree has only because of the constraint."""
    if run.constraint is None:
        return []
    inferred_hashes = compute_clade_hashes(run.unconstrained_record.tree, rooted=False)
    is_inferred = np.isin(compute_clade_hashes(run.tree, rooted=False), inferred_hashes)
    return np.flatnonzero(~is_inferred).tolist()


def _get_conflict_indices(run: Run) -> NDArray[np.integer]:
    """Get each node's conflicting split, or -1 if it has none, no support or makes no claim."""
    tree = run.tree
    if run.conflicting_split_indices is None:
        return np.full(len(tree), -1)
    has_support = (tree.support >= 0) & ~tree.get_no_claim_mask()
    return np.where(has_support, run.conflicting_split_indices, -1)


def build_conflicts_section(run: Run, language_rows: NDArray[np.intp]) -> Section:
    """Build each node's conflicting split, and each split's smaller side as [start, end) rows."""
    split_indices = _get_conflict_indices(run)
    row_intervals = {}
    for split_index in np.unique(split_indices[split_indices >= 0]).tolist():
        assert run.frequent_splits
        side = run.frequent_splits.get_side(split_index)
        is_member = np.zeros(len(language_rows), bool)
        is_member[language_rows[side]] = True
        if 2 * len(side) > len(language_rows):
            is_member = ~is_member
        boundaries = np.flatnonzero(np.diff(is_member, prepend=False, append=False))
        row_intervals[split_index] = boundaries.reshape(-1, 2).tolist()
    return {"splitIndices": split_indices.tolist(), "rowIntervals": row_intervals}


def build_evidence_section(run: Run, language_rows: NDArray[np.intp]) -> Section | None:
    """Build the verdict of each branch, and its supporting and contradicting evidence.

    List `2 * node` holds the items that support a node, and list `2 * node + 1` those that
    contradict it. Beyond `MAX_EVIDENCE_ITEMS`, all lists are truncated to the same number of their
    strongest items. The verdicts use all items.
    """
    evidence = run.branch_evidence
    if evidence is None:
        return None
    tree = run.tree
    # The last entry maps NONE, which is -1, to itself.
    payload_nodes = np.concatenate([language_rows, np.arange(tree.tip_count, len(tree)), [NONE]])
    list_count = 2 * len(tree)
    list_indices = 2 * evidence.nodes + ~evidence.is_supporting
    is_included = select_within_budget(
        list_indices, item_sizes=np.ones(len(evidence), int), budget=MAX_EVIDENCE_ITEMS
    )
    included = evidence.select_items(is_included)
    is_counted = is_informative(evidence)
    is_innovation = evidence.statuses == Status.INNOVATION

    def count_by_list(mask: NDArray[np.bool_]) -> list[int]:
        return np.bincount(list_indices[mask], minlength=list_count).tolist()

    first_example_forms = included.examples[:, 0, 0]
    return {
        "verdicts": _build_verdicts(tree, evidence, payload_nodes),
        "totalCounts": np.bincount(list_indices, minlength=list_count).tolist(),
        "innovationCounts": count_by_list(is_counted & is_innovation),
        "undecidedCounts": count_by_list(is_counted & ~is_innovation),
        "listOffsets": compute_offsets(list_indices[is_included], np.arange(list_count)),
        "titles": format_titles(run, included),
        "statuses": format_statuses(included),
        "extents": format_extents(included),
        "examples": _format_marked_examples(run, included),
        "wordDelimiter": WORD_DELIMITER,
        "doubtSuffix": DOUBT_SUFFIX,
        "strengths": round_for_json(included.strengths, 2),
        "isInformative": is_informative(included).astype(int).tolist(),
        "concepts": run.wordlist.forms.concept[first_example_forms].tolist(),
        "cognateSets": included.labels.tolist(),
        "exampleSets": _map_example_sets(run, included),
        "alternativeClades": payload_nodes[included.alternative_clades].tolist(),
    }


def _map_example_sets(run: Run, evidence: BranchEvidence) -> dict[int, list[tuple[int, int]]]:
    """Map each sound change to the concept and the cognate set of each of its examples."""
    assert run.cognates
    items = np.flatnonzero(evidence.labels == 0)
    concepts, labels = run.wordlist.forms.concept, run.cognates.label
    return {
        item: [(int(concepts[index]), int(labels[index])) for index in indices if index != NONE]
        for item, indices in zip(items.tolist(), evidence.examples[items, :, 0].tolist())
    }


def _format_marked_examples(run: Run, evidence: BranchEvidence) -> list[str]:
    """Format each item's examples, with `DOUBT_SUFFIX` after each word of low confidence."""
    assert run.cognates
    examples = format_examples(run, evidence, word_delimiter=WORD_DELIMITER)
    forms = run.wordlist.forms
    is_doubtful = run.cognates.confidence[evidence.examples] < LOW_CONFIDENCE_THRESHOLD
    is_doubtful &= evidence.examples != NONE
    form_indices = evidence.examples[is_doubtful]
    for item, language_index, spelling in zip(
        is_doubtful.nonzero()[0].tolist(),
        forms.language[form_indices].tolist(),
        format_written_forms(forms, form_indices),
    ):
        word = f"{run.wordlist.languages[language_index].name} {WORD_DELIMITER}{spelling}"
        examples[item] = examples[item].replace(
            word + WORD_DELIMITER, word + DOUBT_SUFFIX + WORD_DELIMITER
        )
    return examples


def _build_verdicts(
    tree: Tree, evidence: BranchEvidence, payload_nodes: NDArray[np.intp]
) -> dict[int, Section]:
    """Build the verdict of each internal node that makes a claim."""
    claimed_nodes = np.flatnonzero(~tree.get_no_claim_mask())
    verdicts = {}
    for node in claimed_nodes[claimed_nodes >= tree.tip_count].tolist():
        balance = weigh_evidence(evidence.select_node(node))
        alternative = balance.alternative_clade
        verdicts[node] = {
            "verdict": balance.verdict,
            "summary": describe_verdict(tree, node, balance),
            "alternativeClade": payload_nodes[list(alternative)].tolist() if alternative else None,
        }
    return verdicts
