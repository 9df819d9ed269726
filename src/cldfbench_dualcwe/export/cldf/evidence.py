"""The CLDF table of the cognate sets and sound changes for and against each branch."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from ...reconstruction.ancestral_states import NONE
from ...run import Run
from ..evidence_text import (
    format_examples,
    format_extents,
    format_statuses,
    format_titles,
    get_concept_indices,
)
from .schema import (
    Table,
    declare_categories,
    declare_decimals,
    declare_foreign_key,
    declare_integers,
    declare_row_ids,
    declare_strings,
)
from .trees import BRANCH_TABLE_FILE, assign_branch_ids


def declare_evidence_tables(run: Run) -> dict[str, Table]:
    if run.branch_evidence is None:
        return {}
    branch_ids = assign_branch_ids(run.tree)
    item_order = np.argsort(branch_ids[run.branch_evidence.nodes], kind="stable")
    evidence = run.branch_evidence.select_items(item_order)
    concept_ids = np.array([concept.id for concept in run.wordlist.concepts], object)
    # By node: a language ID for a tip, and a branch ID for an internal node.
    node_ids = np.array([*run.language_ids, *map(str, branch_ids[run.tree.tip_count :])], object)
    is_cognate_set = evidence.labels > 0
    is_internal_node = evidence.alternative_clades >= run.tree.tip_count
    is_tip = ~is_internal_node & (evidence.alternative_clades != NONE)

    def format_alternative_clades(node_mask: NDArray[np.bool_]) -> Iterator[str]:
        """Format the nodes that `node_mask`, of shape (item_count, 2), selects for each item."""
        first, second = np.where(node_mask, node_ids[evidence.alternative_clades], "").T
        return map(str.strip, first + " " + second)

    columns = {
        "ID": declare_row_ids(len(evidence)),
        "Branch_ID": declare_foreign_key(lambda: node_ids[evidence.nodes], table=BRANCH_TABLE_FILE),
        "Side": declare_categories(["against", "for"], evidence.is_supporting.astype(int)),
        "Kind": declare_categories(["sound change", "word"], is_cognate_set.astype(int)),
        "Name": declare_strings(
            lambda: format_titles(run, evidence), description="The concept, or the change."
        ),
        "Status": declare_strings(
            lambda: format_statuses(evidence), description="What it likely is, by the tree."
        ),
        "Strength": declare_decimals(
            evidence.strengths, description="From 0 to 1.", decimal_places=2
        ),
        "Parameter_ID": declare_strings(
            lambda: np.where(is_cognate_set, concept_ids[get_concept_indices(run, evidence)], ""),
            term="parameterReference",
        ),
        "COGID": declare_integers(
            np.where(is_cognate_set, evidence.labels, np.nan), description="The cognate set."
        ),
        "Extent": declare_strings(
            lambda: format_extents(evidence), description="For an alternative clade, in that clade."
        ),
        "Examples": declare_strings(lambda: format_examples(run, evidence)),
        "Rival_Branches": declare_strings(
            lambda: format_alternative_clades(is_internal_node),
            description="The branches that, with the next column, make up the alternative clade "
            "it is for.",
            separator=" ",
        ),
        "Rival_Languages": declare_strings(
            lambda: format_alternative_clades(is_tip), separator=" "
        ),
    }
    description = "The evidence for and against each branch, strongest first."
    return {"evidence.csv": Table(columns=columns, description=description)}
