"""Glottolog's classification of a wordlist's languages, as the reference of the benchmarks."""

from collections.abc import Sequence
from functools import cache

import numpy as np
from common import GLOTTOLOG
from numpy.typing import NDArray

from cldfbench_dualcwe.evaluation.glottolog import read_classification
from cldfbench_dualcwe.evaluation.tree_fit import find_family_nodes
from cldfbench_dualcwe.phylo.newick import LabelledTree
from cldfbench_dualcwe.wordlist.model import Language

UNCLASSIFIED = -1


@cache
def load_glottolog() -> LabelledTree:
    return read_classification(GLOTTOLOG)


def get_glottolog_nodes(languages: Sequence[Language]) -> NDArray[np.intp]:
    """Return each language's node in Glottolog's tree, or `UNCLASSIFIED`."""
    nodes = {label: node for node, label in enumerate(load_glottolog().labels) if label}
    return np.array([nodes.get(language.glottocode, UNCLASSIFIED) for language in languages])


def get_family_nodes(languages: Sequence[Language]) -> NDArray[np.intp]:
    """Return the node of each language's top-level family, or `UNCLASSIFIED`."""
    nodes = get_glottolog_nodes(languages)
    family_nodes = find_family_nodes(load_glottolog().tree)
    return np.where(nodes == UNCLASSIFIED, UNCLASSIFIED, family_nodes[nodes])
