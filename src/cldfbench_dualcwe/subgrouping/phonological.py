"""Sound laws as evidence for and against the branches of a tree."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import product

import numpy as np

from ..config.subgrouping import SUBGROUPING_PARAMETERS, SubgroupingParameters
from ..phylo.tree import Tree
from ..reconstruction.ancestral_states import NONE
from ..reconstruction.inventory import GAP_NAME
from ..reconstruction.results import FamilyReconstruction, SoundLaw
from .evidence import EXAMPLE_COUNT, BranchEvidence, Status, create_missing_values


@dataclass(frozen=True)
class _Item:
    node: int
    laws: tuple[SoundLaw, ...]  # two for an alternative clade, one on each of its halves
    alternative_clade: tuple[int, int] = (NONE, NONE)


def find_phonological_evidence(
    tree: Tree,
    families: Iterable[FamilyReconstruction],
    *,
    include_tips: bool = False,
    parameters: SubgroupingParameters = SUBGROUPING_PARAMETERS,
) -> BranchEvidence:
    """List each branch's laws for it, and against it those that one half shares with its sister.

    `families` must have been reconstructed on `tree`. A law is one item, however many words show
    it.
    """
    node_laws: dict[int, list[SoundLaw]] = defaultdict(list)
    for family in families:
        nodes = _map_nodes(tree, family)
        for law in family.laws:
            if nodes[law.node] != NONE:
                node_laws[nodes[law.node]].append(law)
    items = [
        _Item(node, (law,))
        for node, laws in node_laws.items()
        for law in laws
        if include_tips or node >= tree.tip_count
    ]
    items += _iter_parallel_laws(tree, node_laws)

    examples = create_missing_values(len(items), EXAMPLE_COUNT, 2)
    counts = create_missing_values(len(items), 4)
    for row, item in enumerate(items):
        pairs = [pair for pairs in zip(*(law.examples for law in item.laws)) for pair in pairs]
        examples[row] = pairs[:EXAMPLE_COUNT]
        counts[row, 0] = sum(len(law.supporting_labels) for law in item.laws)
        counts[row, 1] = counts[row, 0] + sum(len(law.exception_labels) for law in item.laws)
    is_directed = [all(law.is_directed for law in item.laws) for item in items]
    alternative_clades = np.array([item.alternative_clade for item in items], int).reshape(-1, 2)
    return BranchEvidence(
        nodes=np.array([item.node for item in items], int),
        is_supporting=alternative_clades[:, 0] == NONE,
        alternative_clades=alternative_clades,
        statuses=np.where(is_directed, Status.INNOVATION, Status.UNCLEAR),
        strengths=np.array([_compute_strength(item, parameters) for item in items], np.float32),
        labels=np.zeros(len(items), np.int32),
        change_indices=np.arange(len(items)),
        counts=counts,
        examples=examples,
        change_names=np.array(
            [item.laws[0].format_rule().removeprefix("*") for item in items], object
        ),
    )


def _map_nodes(tree: Tree, family: FamilyReconstruction) -> list[int]:
    """Find the node of `tree` with the same languages as each node of the family's, or NONE."""
    ranges, parents = tree.compute_tip_ranges(), tree.parents.tolist()
    nodes = list(family.language_indices) + [NONE] * (
        len(family.parents) - len(family.language_indices)
    )
    for child, parent in enumerate(family.parents[:-1]):
        first, second = nodes[child], nodes[child] if nodes[parent] == NONE else nodes[parent]
        while first != second:  # children have lower indices than their parents
            first, second = sorted((parents[min(first, second)], max(first, second)))
        nodes[parent] = first
    return [
        node if ranges.ends[node] - ranges.starts[node] == len(languages) else NONE
        for node, languages in zip(nodes, family.list_node_languages())
    ]


def _iter_parallel_laws(tree: Tree, node_laws: dict[int, list[SoundLaw]]) -> Iterator[_Item]:
    """Find the changes that a child of a node and the node's sister have both undergone."""
    children = tree.list_children()
    for node in range(tree.tip_count, tree.root):
        sisters = [sister for sister in children[tree.parents[node]] if sister != node]
        for child, sister in product(children[node], sisters):
            sister_laws = {
                (law.source, law.target, law.format_context()): law
                for law in node_laws.get(sister, ())
            }
            for law in node_laws.get(child, ()):
                if match := sister_laws.get((law.source, law.target, law.format_context())):
                    yield _Item(node, (law, match), (child, sister))


def _compute_strength(item: _Item, parameters: SubgroupingParameters) -> float:
    """Multiply the regularity of the weakest law, its number of sets and its direction."""
    strengths = []
    for law in item.laws:
        count = len(law.supporting_labels)
        strength = count / (count + len(law.exception_labels)) * law.direction_probability
        strength *= -np.expm1(-count / parameters.saturation_set_count)
        strength *= parameters.gap_discount if GAP_NAME in (law.source, law.target) else 1
        strengths.append(strength * (parameters.notational_discount if law.is_notational else 1))
    return min(strengths)
