"""Tree files for SplitsTree, FigTree and ape."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from ..phylo.newick import format_newick
from ..phylo.tree import Tree
from ..run import COGNATE_TREE, DATED_TREE, MAIN_TREE, Run
from ..util.files import write_text
from ..wordlist.labels import create_newick_names, create_nexus_ids, create_nexus_names
from .tree_view import NodeAges, TreeView, create_tree_view

MAIN_TREE_NAME = "dualcwe"  # "tree" is a NEXUS keyword
INTERVAL_ATTRIBUTE = "height_95%_CI"
FIGTREE_SUPPORT_SETTINGS = ("nodeLabels.isShown=true", 'nodeLabels.displayAttribute="support"')
FIGTREE_AGE_SETTINGS = (
    "nodeBars.isShown=true",
    f'nodeBars.displayAttribute="{INTERVAL_ATTRIBUTE}"',
    "scaleAxis.isShown=true",
    "scaleAxis.reverseAxis=true",
    "scaleBar.isShown=false",
)


def quote_labels(labels: Sequence[str]) -> list[str]:
    """Quote labels. Unquoted, NEXUS reads an underscore as a space and a hyphen as punctuation."""
    return ["'{}'".format(label.replace("'", "''")) for label in labels]


def format_taxa_block(taxa: Sequence[str]) -> str:
    labels = "".join(f"    {label}\n" for label in quote_labels(taxa))
    return f"#NEXUS\nBEGIN TAXA;\n  DIMENSIONS NTAX={len(taxa)};\n  TAXLABELS\n{labels}  ;\nEND;\n"


def write_nexus_trees(run: Run, directory: Path) -> None:
    """Write the run's trees. Those that may have fewer taxa have separate files."""
    taxon_ids = create_nexus_ids(run.wordlist.languages)
    taxon_names = create_nexus_names(run.wordlist.languages)
    trees = {
        # In a tree's name, NEXUS would read a hyphen as punctuation.
        MAIN_TREE_NAME if tree_id == MAIN_TREE else tree_id.replace("-", "_"): record.tree
        for tree_id, record in run.trees.items()
        if tree_id not in (COGNATE_TREE, DATED_TREE)
    }
    _write_trees(directory / "trees.nex", taxon_ids, trees)
    _write_trees(directory / "tree.nex", taxon_ids, {MAIN_TREE_NAME: run.tree})
    _write_trees(directory / "tree-with-names.nex", taxon_names, {MAIN_TREE_NAME: run.tree})
    if record := run.trees.get(COGNATE_TREE):
        cognate_taxon_ids = create_nexus_ids(run.taxa.languages)
        taxa = [cognate_taxon_ids[index] for index in record.language_indices]
        _write_trees(directory / f"{COGNATE_TREE}.nex", taxa, {"cognates": record.tree})
    if DATED_TREE in run.trees:
        view = create_tree_view(run, DATED_TREE)
        taxa = view.select_tip_values(taxon_ids)
        _write_trees(directory / f"{DATED_TREE}.nex", taxa, {DATED_TREE: view.tree}, ages=view.ages)


def write_tree_files(stem: Path, run: Run, view: TreeView, *, use_ids: bool) -> None:
    """Write `<stem>.nex`, and `<stem>.nwk` without comments. Tips have IDs or else names."""
    languages = run.taxa.languages
    taxa = create_nexus_ids(languages) if use_ids else create_nexus_names(languages)
    _write_trees(
        Path(f"{stem}.nex"),
        view.select_tip_values(taxa),
        {MAIN_TREE_NAME: view.tree},
        ages=view.ages,
    )
    labels = run.taxon_ids if use_ids else create_newick_names(languages)
    newick_text = format_newick(
        view.tree, view.select_tip_values(labels), support_format="{}", include_comments=False
    )
    write_text(Path(f"{stem}.nwk"), newick_text + "\n")


def _write_trees(
    path: Path, taxa: Sequence[str], trees: Mapping[str, Tree], *, ages: NodeAges | None = None
) -> None:
    """Write named trees, with support in comments for FigTree and in node labels for ape.

    A node label has a decimal point, because NEXUS would read an integer as a taxon. `ages`
    are those of the only tree.
    """
    taxon_numbers = [str(number) for number in range(1, len(taxa) + 1)]
    translation = ",\n".join(
        f"    {number} {label}" for number, label in zip(taxon_numbers, quote_labels(taxa))
    )
    statements = ""
    for name, tree in trees.items():
        newick_text = format_newick(
            tree,
            taxon_numbers,
            support_format="{}.0",
            node_attributes=ages and _format_age_attributes(ages),
        )
        statements += f"  TREE {name} = [&R] {newick_text}\n"
    text = f"{format_taxa_block(taxa)}BEGIN TREES;\n  TRANSLATE\n{translation};\n{statements}END;\n"
    first_tree = next(iter(trees.values()))
    settings = list(FIGTREE_SUPPORT_SETTINGS) if (first_tree.support >= 0).any() else []
    if ages:
        # FigTree's reversed axis is negative, and the offset is its value at the youngest tip.
        settings += [*FIGTREE_AGE_SETTINGS, f"scale.offsetAge={0 - np.nanmin(ages.ages):.1f}"]
    if settings:
        text += f"BEGIN FIGTREE;\n{''.join(f'  set {setting};\n' for setting in settings)}END;\n"
    write_text(path, text)


def _format_age_attributes(ages: NodeAges) -> list[str]:
    """Format each node's age and interval. FigTree measures heights from the youngest tip."""
    offset = np.nanmin(ages.ages)
    return [
        f"age={age:.1f},{INTERVAL_ATTRIBUTE}={{{lower - offset:.1f},{upper - offset:.1f}}}"
        if age >= 0
        else ""
        for age, lower, upper in zip(*ages)
    ]
