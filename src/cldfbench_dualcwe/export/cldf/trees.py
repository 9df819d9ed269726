"""The CLDF tables of trees, of the main tree's branches, and of the effect of loans on them."""

import numpy as np
from numpy.typing import NDArray

from ...phylo.splits import Splits
from ...phylo.tree import Tree
from ...run import LOAN_FREE_TREE, Run
from ..tree_descriptions import describe_trees
from .schema import Table, declare_booleans, declare_integers, declare_row_ids, declare_strings

BRANCH_TABLE_FILE = "branches.csv"


def declare_tree_tables(run: Run) -> dict[str, Table]:
    tables = {
        "media.csv": _declare_media_table(list(run.trees)),
        "trees.csv": _declare_tree_table(run),
        BRANCH_TABLE_FILE: _declare_branch_table(run),
    }
    if LOAN_FREE_TREE in run.trees:
        tables["loan-effects.csv"] = _declare_loan_effect_table(run)
    return tables


def assign_branch_ids(tree: Tree) -> NDArray[np.intp]:
    """Number the internal nodes from 1, from the root down. Tips and no-claim nodes get 0."""
    has_id = (np.arange(len(tree)) >= tree.tip_count) & ~tree.get_no_claim_mask()
    return has_id * np.cumsum(has_id[::-1])[::-1]


def _declare_media_table(tree_ids: list[str]) -> Table:
    file_names = [f"{tree_id}.nwk" for tree_id in tree_ids]
    columns = {
        "ID": declare_strings(tree_ids, term="id"),
        "Media_Type": declare_strings(["text/x-nh"] * len(tree_ids), term="mediaType"),
        "Download_URL": declare_strings(file_names, term="downloadUrl", datatype="anyURI"),
    }
    return Table(columns=columns, component="MediaTable")


def _declare_tree_table(run: Run) -> Table:
    tree_ids = list(run.trees)
    tree_count = len(tree_ids)
    # Of our units, CLDF has a name only for years.
    units = ["years" if record.length_unit == "years" else "" for record in run.trees.values()]
    columns = {
        "ID": declare_strings(tree_ids, term="id"),
        # For a Newick file, CLDF defines the name as the tree's position in the file.
        "Name": declare_strings(["1"] * tree_count, term="name"),
        "Description": declare_strings(describe_trees(run).values(), term="description"),
        "Tree_Is_Rooted": declare_booleans([True] * tree_count, term="treeIsRooted"),
        "Tree_Type": declare_strings(["summary"] * tree_count, term="treeType"),
        "Tree_Branch_Length_Unit": declare_strings(units, term="treeBranchLengthUnit"),
        "Media_ID": declare_strings(tree_ids, term="mediaReference"),
    }
    return Table(columns=columns, component="TreeTable")


def _declare_branch_table(run: Run) -> Table:
    """Declare one row for each branch ID, with the most frequent conflicting split."""
    tree = run.tree
    language_ids = np.array(run.language_ids, object)
    splits = run.frequent_splits or Splits.from_splits([])
    nodes = np.flatnonzero(assign_branch_ids(tree))[::-1]
    split_indices = np.full(len(nodes), -1)
    if run.conflicting_split_indices is not None:
        split_indices = run.conflicting_split_indices[nodes]
    # Index -1, for no conflicting split, selects the appended NaN.
    split_frequencies = np.append(splits.frequencies, np.nan)[split_indices]

    def format_clades() -> list[str]:
        tip_ranges = tree.compute_tip_ranges()
        return [" ".join(language_ids[np.sort(tip_ranges.get_tips(node))]) for node in nodes]

    def format_smaller_side(split_index: int) -> str:
        if split_index < 0:
            return ""
        side = np.sort(splits.get_side(split_index))
        is_majority = 2 * len(side) > len(language_ids)
        return " ".join(np.delete(language_ids, side) if is_majority else language_ids[side])

    columns = {
        "ID": declare_row_ids(len(nodes)),
        "Languages": declare_strings(format_clades, description="Its clade.", separator=" "),
        "Support": declare_integers(
            100 * tree.support[nodes], description="In percent of the replicates."
        ),
        "Rival": declare_strings(
            lambda: map(format_smaller_side, split_indices),
            description="The smaller side of the most frequent split that conflicts with "
            "this branch.",
            separator=" ",
        ),
        "Rival_Support": declare_integers(100 * split_frequencies, description="Likewise."),
    }
    return Table(columns=columns, description="The branches of the tree, from the root down.")


def _declare_loan_effect_table(run: Run) -> Table:
    differences = run.compare_loan_free_tree()
    language_ids = np.array(run.language_ids, object)
    columns = {
        "ID": declare_row_ids(len(differences)),
        "Change": declare_strings(
            "lost" if difference.is_lost else "gained" for difference in differences
        ),
        "Languages": declare_strings(
            (" ".join(language_ids[difference.tips]) for difference in differences),
            description="Its clade.",
            separator=" ",
        ),
        "Support": declare_integers(
            (100 * difference.support for difference in differences),
            description="In the tree that has the branch.",
        ),
    }
    return Table(columns=columns, description="The branches that change without the loans.")
