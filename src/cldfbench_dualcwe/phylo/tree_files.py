"""Reading trees from Newick and NEXUS files."""

import re
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np
lazy from commonnexus import Nexus

from ..errors import UserError
from ..readers.files import read_text
from ..wordlist.identifiers import normalize_nfc
from .newick import LabelledTree, parse_newick

NEXUS_HEADER = "#NEXUS"
# commonnexus has no exception class for malformed input.
PARSE_ERRORS = (ValueError, AssertionError, StopIteration, IndexError)
SUPPORT_LABEL_PATTERN = re.compile(r"(\d+(\.\d+)?)?")


def read_trees(path: Path) -> list[LabelledTree]:
    """Read all trees of a Newick or NEXUS file."""
    text = normalize_nfc(read_text(path)).lstrip()
    is_nexus = text[: len(NEXUS_HEADER)].upper() == NEXUS_HEADER
    try:
        return _parse_nexus_trees(text) if is_nexus else parse_newick(text)
    except PARSE_ERRORS as error:
        raise UserError(f"{path} is not a Newick or NEXUS tree: {error}.") from error


def read_tree(path: Path) -> LabelledTree:
    """Read a file that has exactly one tree, whose tip labels are distinct."""
    trees = read_trees(path)
    if len(trees) > 1:
        raise UserError(f"{path} contains {len(trees)} trees, not one.")
    label, count = Counter(trees[0].tip_labels).most_common(1)[0]
    if count > 1:
        raise UserError(f"{path}: the tip {label!r} occurs {count} times.")
    return _parse_support_labels(trees[0])


def _parse_nexus_trees(text: str) -> list[LabelledTree]:
    """Parse the TREES block, and apply its TRANSLATE table to the tip labels."""
    if not (block := Nexus(text).TREES):
        raise ValueError("it has no TREES block")
    translations = {key: str(name) for key, name in block.translate_mapping.items()}
    # The Newick parser of commonnexus is recursive, so it fails on very deep trees.
    trees = parse_newick("".join(tree.newick_string for tree in block.trees))
    for labelled in trees:
        for tip, label in enumerate(labelled.tip_labels):
            labelled.labels[tip] = translations.get(label, label)
    return trees


def _parse_support_labels(labelled: LabelledTree) -> LabelledTree:
    """Read numeric labels of internal nodes as support, unless the tree already has support.

    Most programs write support that way, as percentages or as fractions.
    """
    tree = labelled.tree
    internal_labels = labelled.labels[tree.tip_count :]
    if (tree.support >= 0).any() or not all(map(SUPPORT_LABEL_PATTERN.fullmatch, internal_labels)):
        return labelled
    values = np.full(len(tree), np.nan)
    values[tree.tip_count :] = [float(label or "nan") for label in internal_labels]
    scale = 100 if (values > 1).any() else 1
    return labelled._replace(tree=replace(tree, support=values / scale))
