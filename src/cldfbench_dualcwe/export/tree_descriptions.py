"""Descriptions of a run's trees: method, rooting and branch length unit."""

from ..run import (
    COGNATE_TREE,
    DATED_TREE,
    IMPOSED_ROOTINGS,
    LOAN_FREE_TREE,
    MAIN_TREE,
    ROOTING_DESCRIPTIONS,
    UNCONSTRAINED_TREE,
    Run,
)
from ..util.formatting import format_count

LENGTH_UNIT_SENTENCES = {
    "distance": "Branch lengths are distances, not years.",
    "changes_per_character": "Branch lengths are changes per character, not years.",
    "relative_age": "Branch lengths are fractions of the root's age, not years.",
    "years": "Branch lengths are years.",
}


def describe_trees(run: Run) -> dict[str, str]:
    """Describe each tree of the run, by tree ID, for a listing that begins with the main tree."""
    return {tree_id: describe_tree(run, tree_id) for tree_id in run.trees}


def describe_tree(run: Run, tree_id: str, *, is_standalone: bool = False) -> str:
    """Describe one tree. With `is_standalone`, the text does not refer to the main tree."""
    provenance = run.provenance
    lengths = LENGTH_UNIT_SENTENCES[run.trees[tree_id].length_unit]
    rooting = run.root.describe_rooting()
    if is_standalone and run.root.rooting in IMPOSED_ROOTINGS:
        # The statistics of the automatic root do not belong in the caption of the user's root.
        rooting = ROOTING_DESCRIPTIONS[run.root.rooting]
    if tree_id == MAIN_TREE:
        description = f"Rooted {rooting}. {lengths}"
        if run.constraint:
            description = f"With the clades of {run.constraint.file_name}. {description}"
        if provenance.tree_search:
            return f"Maximum likelihood, by {provenance.tree_search.describe()}. {description}"
        return description
    if tree_id == "ultrametric":
        if is_standalone:
            return (
                f"Rooted {rooting}, and made ultrametric by penalised "
                "likelihood. Branch lengths are not years."
            )
        smoothing = run.recipe.smoothing
        return f"The same tree by penalised likelihood, with smoothing {smoothing:g}. {lengths}"
    if tree_id == DATED_TREE:
        calibrations = format_count(len(run.calibrations or ()), "calibration")
        opening = f"Rooted {rooting}, and" if is_standalone else "The same tree,"
        if run.trees[tree_id].tree.get_no_claim_mask().any():
            lengths += " The node that joins the families has no age."
        return f"{opening} dated by a relaxed clock with {calibrations}. {lengths}"
    if tree_id == "mad":
        opening = "Rooted" if is_standalone else "The same tree, rooted"
        return f"{opening} {run.root.describe_rooting('mad')}. {lengths}"
    if tree_id == UNCONSTRAINED_TREE:
        return f"The tree that the words give without the constraint. {lengths}"
    if tree_id == "upgma":
        return f"UPGMA, which assumes one rate of change. {lengths}"
    if tree_id == "consensus":
        return (
            f"The splits that over half of {provenance.seed_count} seeds have, with mean support. "
            f"{lengths}"
        )
    if tree_id == LOAN_FREE_TREE:
        return f"The run's method on the words that are not likely loans. {lengths}"
    if tree_id == COGNATE_TREE:
        if not (run.cognates and run.cognates.tree_search):
            return "BIONJ on the proportion of concepts without a shared cognate. Not in years."
        return (
            f"Maximum likelihood on the cognate sets, by {run.cognates.tree_search.describe()}, "
            f"with {format_count(run.cognates.tree_replicate_count, 'replicate')} of the concepts. "
            f"{lengths}"
        )
    seed = provenance.seed + provenance.seed_tree_ids.index(tree_id)
    return f"The tree of seed {seed}. {lengths}"
