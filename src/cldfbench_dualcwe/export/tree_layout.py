"""The vertical positions and the colors of a tree's nodes, for figures and the report."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ..phylo.tree import Tree

# For the largest categories, in this order. Each is dark enough for thin lines and text on white.
PALETTE = (
    *("#1f6fb2", "#d95f02", "#1b8a5a", "#c2255c", "#7048b5", "#9a7b00", "#0b9aa8", "#8c4a2f"),
    *("#e0529c", "#5c940d", "#1c2f80", "#e03131", "#9c36b5", "#0b5345", "#e8960c", "#5b8def"),
)
NEUTRAL_COLOR = "#6b7280"
NO_CATEGORY = -1


@dataclass(frozen=True, kw_only=True)
class TreeLayout:
    tip_order: NDArray[np.intp]  # (tip_count,): from top to bottom, smaller clades first
    node_rows: NDArray[np.float64]  # (node_count,): integers for the tips
    categories: list[str]  # such as families, in descending order of tip count
    node_categories: NDArray[np.intp]  # (node_count,): that of all its tips, or NO_CATEGORY

    def get_node_colors(self) -> list[str]:
        return [
            PALETTE[category] if 0 <= category < len(PALETTE) else NEUTRAL_COLOR
            for category in self.node_categories.tolist()
        ]


def compute_tree_layout(
    tree: Tree, tip_categories: Sequence[str], *, ordering_tree: Tree | None = None
) -> TreeLayout:
    """Ladderize a tree, and center each internal node between its outermost children.

    An empty string in `tip_categories` means no category. `ordering_tree` is a refinement of
    `tree`, whose tip order is then used.
    """
    tip_order = _ladderize_tips(ordering_tree or tree)
    tip_counts = Counter(filter(None, tip_categories))
    categories = sorted(tip_counts, key=lambda category: (-tip_counts[category], category))
    index_by_category = {category: index for index, category in enumerate(categories)}
    node_rows = np.argsort(tip_order).astype(float).tolist()
    node_categories = [index_by_category.get(category, NO_CATEGORY) for category in tip_categories]
    for children in tree.list_children()[tree.tip_count :]:
        child_rows = [node_rows[child] for child in children]
        node_rows.append((min(child_rows) + max(child_rows)) / 2)
        child_categories = {node_categories[child] for child in children}
        node_categories.append(
            child_categories.pop() if len(child_categories) == 1 else NO_CATEGORY
        )
    return TreeLayout(
        tip_order=np.array(tip_order),
        node_rows=np.array(node_rows),
        categories=categories,
        node_categories=np.array(node_categories),
    )


def _ladderize_tips(tree: Tree) -> list[int]:
    """List the tips in a depth-first traversal that visits smaller clades first."""
    children = tree.list_children()
    clade_sizes = tree.count_clade_tips().tolist()
    tip_order = []
    stack = [tree.root]
    while stack:
        node = stack.pop()
        if node < tree.tip_count:
            tip_order.append(node)
        stack += sorted(children[node], key=lambda child: -clade_sizes[child])
    return tip_order
