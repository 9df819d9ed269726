"""Support labels and markers in rectangular and circular trees."""

from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
from support.trees import generate_random_tree

from cldfbench_dualcwe.export.figures.circular import draw_circular_tree
from cldfbench_dualcwe.export.figures.rectangular import draw_rectangular_tree
from cldfbench_dualcwe.export.tree_layout import compute_tree_layout
from cldfbench_dualcwe.export.tree_view import TreeView


def generate_supported_tree(tip_count):
    """Generate a tree with random support and many short branches."""
    rng = np.random.default_rng(tip_count)
    tree = generate_random_tree(rng, tip_count)
    tree.support[tip_count:-1] = rng.integers(0, 101, tip_count - 2) / 100
    return replace(tree, branch_lengths=tree.branch_lengths**3)


def get_support_percentages(tree):
    return np.round(100 * tree.support[tree.tip_count : -1])


@pytest.mark.parametrize("tip_count", [3, 40, 120])
def test_rectangular_tree_shows_support_without_overlap(tip_count):
    tree = generate_supported_tree(tip_count)
    layout = compute_tree_layout(tree, [""] * tip_count)
    labels = [f"Language {index}" for index in range(tip_count)]
    [axes] = draw_rectangular_tree(
        TreeView(tree=tree, language_indices=np.arange(tree.tip_count), caption=""),
        layout,
        labels=labels,
    ).axes
    *strings, _scale_label = (text.get_text() for text in axes.texts)
    percentages = [int(string) for string in strings if string.isdigit()]
    assert percentages == list(get_support_percentages(tree))
    # A bounding box includes space for accents and descenders, which digits lack.
    boxes = [text.get_window_extent().expanded(0.9, 0.5) for text in axes.texts]
    assert not any(first.overlaps(second) for first, second in combinations(boxes, 2))


def test_large_circular_tree_marks_support():
    tree = generate_supported_tree(1000)
    layout = compute_tree_layout(tree, list("ab" * 500))
    figure = draw_circular_tree(
        TreeView(tree=tree, language_indices=np.arange(tree.tip_count), caption=""),
        layout,
        labels=[""] * 1000,
    )
    *_, strong_markers, moderate_markers = figure.axes[0].collections
    percentages = get_support_percentages(tree)
    assert len(strong_markers.get_offsets()) == (percentages >= 95).sum()
    assert len(moderate_markers.get_offsets()) == ((percentages >= 70) & (percentages < 95)).sum()
