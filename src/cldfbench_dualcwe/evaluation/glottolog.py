"""Glottolog's classification, for scoring and for `--clade`. Inference never reads it."""

import os
import re
from pathlib import Path

import numpy as np

from ..errors import UserError
from ..phylo.newick import LabelledTree
from ..phylo.tree import sort_topologically
from ..phylo.tree_files import read_trees
from ..readers.assembly import GLOTTOCODE_PATTERN
from ..readers.cldf_metadata import open_dataset, read_component
from ..readers.locators import find_catalog
from ..readers.tables import read_table

ROOT_LABEL = ""
# Glottolog's own Newick download has labels of the form 'Name [glottocode][iso]-l-'.
BRACKETED_GLOTTOCODE_PATTERN = re.compile(rf"\[({GLOTTOCODE_PATTERN.pattern})\]")

type ParentLabels = dict[str, str]  # the label of each node's parent, by the node's label


def read_glottocodes(path: str | Path) -> dict[str, str]:
    """Read a table that maps language IDs to Glottocodes."""
    columns = {"id": ["ID"], "glottocode": ["Glottocode"]}
    table = read_table(Path(path).expanduser(), columns, list(columns))
    if table is None:
        raise UserError(f"{path} has no columns ID and Glottocode.")
    return {row["id"]: row["glottocode"].lower() for row in table.get_rows()}


def read_classification(path: Path) -> LabelledTree:
    """Read a tree file, glottolog-cldf or a clone, as one tree whose root joins the families."""
    languoid_directory = path / "languoids" / "tree"
    if languoid_directory.is_dir():
        return _build_tree(_read_clone_parents(languoid_directory))
    if path.is_dir() or path.suffix == ".json":
        return _build_tree(_read_cldf_parents(path))
    trees = read_trees(path)
    classification = trees[0] if len(trees) == 1 else _build_tree(_collect_parents(trees))
    labels = list(map(_extract_glottocode, classification.labels))
    return LabelledTree(tree=classification.tree, labels=labels)


def find_clade_members(clade: str | None, glottolog: str | Path | None) -> set[str]:
    """Return the Glottocodes of `clade` and its descendants, or an empty set without a clade."""
    if not clade:
        return set()
    if not (path := find_catalog("glottolog", glottolog)):
        raise UserError("--clade needs Glottolog: pass --glottolog, or run cldfbench catconfig.")
    glottocode = clade.lower()
    classification = read_classification(path)
    if glottocode not in classification.labels:
        raise UserError(f"{glottocode} is not a Glottocode in {path}.")
    tree = classification.tree
    labels = np.array(classification.labels)
    is_member = labels == glottocode
    for node in reversed(range(tree.root)):
        is_member[node] |= is_member[tree.parents[node]]
    return set(labels[is_member].tolist())


def _extract_glottocode(label: str) -> str:
    match = BRACKETED_GLOTTOCODE_PATTERN.search(label)
    return match[1] if match else label


def _collect_parents(trees: list[LabelledTree]) -> ParentLabels:
    """Join several trees under one root. Unlabelled nodes get unique placeholder labels."""
    parent_labels: ParentLabels = {}
    for tree_index, (tree, labels) in enumerate(trees):
        unique_labels = [label or f"node {tree_index}.{node}" for node, label in enumerate(labels)]
        for label, parent in zip(unique_labels, tree.parents):
            parent_labels[label] = unique_labels[parent] if parent >= 0 else ROOT_LABEL
    return parent_labels


def _read_clone_parents(languoid_directory: Path) -> ParentLabels:
    """Read a clone's directory hierarchy, in which each languoid is named by its Glottocode."""
    return {
        name: ROOT_LABEL if directory == str(languoid_directory) else os.path.basename(directory)
        for directory, subdirectory_names, _ in os.walk(languoid_directory)
        for name in subdirectory_names
    }


def _read_cldf_parents(path: Path) -> ParentLabels:
    """Read glottolog-cldf. Its trees omit dialects and isolates, which its language table has."""
    dataset = open_dataset(path, "TreeTable")
    if not ("LanguageTable" in dataset and "MediaTable" in dataset):
        raise UserError(f"{path} is not glottolog-cldf: it lacks a LanguageTable or a MediaTable.")
    languages = read_component(dataset, "LanguageTable", {"id": "id", "language": "Language_ID"})
    parent_labels = {row["id"]: row["language"] for row in languages.get_rows()}
    media = read_component(dataset, "MediaTable", {"id": "id", "url": "downloadUrl"})
    for row in media.get_rows():
        parent_labels |= _collect_parents(read_trees(Path(dataset.directory) / row["url"]))
    return parent_labels


def _build_tree(parent_labels: ParentLabels) -> LabelledTree:
    internal_labels = set(parent_labels.values()) | {ROOT_LABEL}
    tip_labels = sorted(set(parent_labels) - internal_labels)
    labels = tip_labels + sorted(internal_labels)
    node_by_label = {label: node for node, label in enumerate(labels)}
    parents = [
        -1 if label == ROOT_LABEL else node_by_label[parent_labels.get(label, ROOT_LABEL)]
        for label in labels
    ]
    tree, source_nodes = sort_topologically(
        np.array(parents), np.zeros(len(labels)), len(tip_labels)
    )
    return LabelledTree(tree=tree, labels=[labels[node] for node in source_nodes])
