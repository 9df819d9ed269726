"""The elements that rectangular and circular tree figures share. Lengths are in points."""

import textwrap
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import to_rgba_array
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from numpy.typing import NDArray

from ...phylo.tree import Tree
from ...wordlist.labels import truncate_label
from ..tree_layout import NEUTRAL_COLOR, PALETTE, TreeLayout
from .style import FIGURE_WIDTH, POINTS_PER_INCH, measure_text_width

FOREGROUND_COLOR = "#1a1a1a"
WEAK_SUPPORT_PERCENT = 70
STRONG_SUPPORT_PERCENT = 95
WEAK_BRANCH_WHITE_FRACTION = 0.55
DOTTED_LINE_STYLE = (0, (1, 1.6))
LEGEND_FONT_SIZE = 7
LEGEND_COLUMN_PADDING = 32
MAX_LEGEND_LABEL_LENGTH = 60
CAPTION_LINE_LENGTH = 130


class Canvas(NamedTuple):
    figure: Figure
    axes: Axes


def create_canvas(height: float) -> Canvas:
    """Create a figure whose data coordinates are points from the top left corner."""
    figure = Figure((FIGURE_WIDTH / POINTS_PER_INCH, height / POINTS_PER_INCH))
    axes = figure.add_axes((0, 0, 1, 1), xlim=(0, FIGURE_WIDTH), ylim=(height, 0))
    axes.set_axis_off()
    return Canvas(figure=figure, axes=axes)


def compute_support_percentages(tree: Tree) -> NDArray[np.floating]:
    """Return each node's rounded support in percent, or NaN where none is shown."""
    return np.where(tree.get_no_claim_mask(), np.nan, np.round(100 * tree.support))


def has_several_categories(layout: TreeLayout) -> bool:
    """Return whether the tips differ in category. Otherwise, the figure is monochrome."""
    return len(set(layout.node_categories[: len(layout.tip_order)])) > 1


def compute_node_colors(layout: TreeLayout) -> NDArray[np.float64]:
    """Return RGBA colors of shape (node_count, 4)."""
    if has_several_categories(layout):
        return to_rgba_array(layout.get_node_colors())
    return to_rgba_array([FOREGROUND_COLOR] * len(layout.node_rows))


def draw_branches(
    axes: Axes,
    tree: Tree,
    layout: TreeLayout,
    *,
    connector_lines: Sequence[NDArray],
    branch_lines: Sequence[NDArray],
    line_width: float,
) -> None:
    """Draw two polylines, each of shape (point_count, 2), for every node but the root.

    The connector runs from the parent to the node's row or angle, and the branch from there to the
    node. Weak branches are pale, and the lines below a no-claim node are dotted.
    """
    node_colors = compute_node_colors(layout)
    parents = tree.parents[:-1]
    child_colors = node_colors[:-1]
    pale_colors = child_colors + WEAK_BRANCH_WHITE_FRACTION * (1 - child_colors)
    is_weak = (compute_support_percentages(tree) < WEAK_SUPPORT_PERCENT)[:-1, None]
    has_no_claim_parent = tree.get_no_claim_mask()[parents]

    def draw_lines(lines: Sequence[NDArray], colors: NDArray, solid_cap_style: str) -> None:
        for is_dotted in (True, False):
            nodes = np.flatnonzero(has_no_claim_parent == is_dotted)
            collection = LineCollection(
                [lines[node] for node in nodes.tolist()],
                colors=colors[nodes],
                linewidths=line_width,
                linestyles=DOTTED_LINE_STYLE if is_dotted else "solid",
                capstyle="butt" if is_dotted else solid_cap_style,
            )
            axes.add_collection(collection, autolim=False)

    draw_lines(branch_lines, np.where(is_weak, pale_colors, child_colors), "butt")
    draw_lines(connector_lines, node_colors[parents], "projecting")


def draw_scale_bar(
    axes: Axes, *, left: float, baseline: float, max_depth: float, points_per_unit: float
) -> None:
    """Draw a bar of length 1, 2 or 5 times a power of ten, up to a fifth of `max_depth`."""
    if max_depth > 0:
        magnitude = 10 ** np.floor(np.log10(max_depth / 5))
        # Dividing by 4.99 tolerates the rounding error of a depth such as 1.
        mantissa = max(step for step in (1, 2, 5) if step * magnitude <= max_depth / 4.99)
        length = magnitude * mantissa
        right = left + length * points_per_unit
        tick_top = baseline - 2
        axes.plot(
            [left, left, right, right],
            [tick_top, baseline, baseline, tick_top],
            color=FOREGROUND_COLOR,
            linewidth=0.6,
        )
        axes.text(right + 3, baseline, f"{length:g}", size=LEGEND_FONT_SIZE, color=FOREGROUND_COLOR)


def draw_legend(
    figure: Figure,
    tree: Tree,
    layout: TreeLayout,
    *,
    caption: str,
    extra_handles: Sequence[Artist] = (),
) -> None:
    """Draw the caption, the category colors and `extra_handles` below the figure."""
    if (compute_support_percentages(tree)[:-1] < WEAK_SUPPORT_PERCENT).any():
        caption += f" Pale branches have support under {WEAK_SUPPORT_PERCENT}."
    if tree.get_no_claim_mask().any():
        caption += " Dotted lines join groups that are not shown to be related."
    handles: list[Artist] = []
    if has_several_categories(layout):
        handles += [
            Patch(color=color, label=truncate_label(category, MAX_LEGEND_LABEL_LENGTH))
            for category, color in zip(layout.categories, PALETTE)
        ]
        if NEUTRAL_COLOR in layout.get_node_colors()[: tree.tip_count]:
            handles.append(Patch(color=NEUTRAL_COLOR, label="Other"))
    handles += extra_handles
    labels = [str(handle.get_label()) for handle in handles]
    label_widths = [measure_text_width(label, LEGEND_FONT_SIZE) for label in labels]
    column_width = LEGEND_COLUMN_PADDING + max(label_widths, default=0)
    figure.legend(
        handles,
        labels,
        title=textwrap.fill(caption, CAPTION_LINE_LENGTH),
        title_fontsize=LEGEND_FONT_SIZE,
        fontsize=LEGEND_FONT_SIZE,
        loc="upper left",
        bbox_to_anchor=(0, 0),
        alignment="left",
        ncols=max(int(FIGURE_WIDTH // column_width), 1),
        handlelength=1,
        borderaxespad=0,
        frameon=False,
    )
