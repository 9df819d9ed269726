"""A rectangular phylogram with numeric support labels. Lengths are in points."""

from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import NDArray

from ..tree_layout import TreeLayout
from ..tree_view import TreeView
from .clade_labels import (
    BRACKET_GAP,
    BRACKET_LINE_WIDTH,
    BRACKET_TEXT_GAP,
    CLADE_FONT_SIZE,
    Bracket,
    arrange_brackets,
    count_levels,
)
from .style import FIGURE_WIDTH, POINTS_PER_INCH, measure_text_width
from .time_scale import (
    AXIS_HEIGHT,
    BAR_CAPTION,
    build_time_scale,
    draw_interval_bars,
    draw_time_axis,
)
from .tree_elements import (
    FOREGROUND_COLOR,
    WEAK_SUPPORT_PERCENT,
    compute_node_colors,
    compute_support_percentages,
    create_canvas,
    draw_branches,
    draw_legend,
    draw_scale_bar,
)

PAGE_HEIGHT = 8.6 * POINTS_PER_INCH  # rows shrink to fit this height, down to MIN_ROW_HEIGHT
MIN_ROW_HEIGHT = 5.8
MAX_ROW_HEIGHT = 17
LEFT_MARGIN = 18
ROOT_STUB_LENGTH = 5
TIP_LABEL_GAP = 2.5
SUPPORT_LABEL_GAP = 1.2
WEAK_SUPPORT_COLOR = "#6b6b6b"


class Box(NamedTuple):
    left: float
    right: float
    top: float
    bottom: float


class OccupancyGrid:
    """A raster of the areas that lines and labels already cover."""

    CELLS_PER_POINT = 2

    def __init__(self, height: float) -> None:
        shape = [int(self.CELLS_PER_POINT * length) + 1 for length in (FIGURE_WIDTH, height)]
        self._is_occupied = np.zeros(shape, bool)

    def occupy_box(self, box: Box) -> None:
        self._get_cells(box)[:] = True

    def count_occupied_cells(self, box: Box) -> int:
        return int(self._get_cells(box).sum())

    def _get_cells(self, box: Box) -> NDArray[np.bool_]:
        left, right, top, bottom = (max(int(self.CELLS_PER_POINT * edge), 0) for edge in box)
        return self._is_occupied[left : right + 1, top : bottom + 1]


def draw_rectangular_tree(view: TreeView, layout: TreeLayout, *, labels: list[str]) -> Figure:
    """Draw one row for each tip, at the largest scale at which all `labels` fit the width."""
    tree = view.tree
    caption = view.caption
    row_height = float(np.clip(PAGE_HEIGHT / tree.tip_count, MIN_ROW_HEIGHT, MAX_ROW_HEIGHT))
    font_size = min(0.88 * row_height, 9)
    line_width = min(row_height / 10, 1)
    time_scale = view.ages and build_time_scale(tree, view.ages)
    depths = time_scale.depths if time_scale else tree.compute_depths()
    brackets = arrange_brackets(view.clade_labels, layout)
    level_widths = _measure_bracket_levels(brackets, row_height)
    label_widths = np.array([measure_text_width(label, font_size) for label in labels])
    available_widths = np.maximum(
        FIGURE_WIDTH - LEFT_MARGIN - TIP_LABEL_GAP - level_widths.sum() - label_widths,
        FIGURE_WIDTH / 4,
    )
    # The time axis reaches the present, even if no language does.
    tip_depths = time_scale.max_age if time_scale else depths[: tree.tip_count]
    points_per_unit = (available_widths / np.maximum(tip_depths, 1e-9)).min()
    node_x = LEFT_MARGIN + depths * points_per_unit
    node_y = (layout.node_rows + 1) * row_height
    tree_height = (tree.tip_count + 1) * row_height
    figure, axes = create_canvas(tree_height + (AXIS_HEIGHT if time_scale else 14))

    node_points = np.stack([node_x, node_y], 1)
    parents = tree.parents[:-1]
    corner_points = np.stack([node_x[parents], node_y[:-1]], 1)
    connector_lines = np.stack([node_points[parents], corner_points], 1)
    branch_lines = np.stack([corner_points, node_points[:-1]], 1)
    draw_branches(
        axes,
        tree,
        layout,
        connector_lines=list(connector_lines),
        branch_lines=list(branch_lines),
        line_width=line_width,
    )
    node_colors = compute_node_colors(layout)
    root_x, root_y = node_points[tree.root]
    axes.plot(
        [root_x - ROOT_STUB_LENGTH, root_x],
        [root_y, root_y],
        color=node_colors[tree.root],
        linewidth=line_width,
        solid_capstyle="butt",
    )

    grid = OccupancyGrid(tree_height)
    for (left, top), (right, bottom) in np.sort(np.concatenate([connector_lines, branch_lines]), 1):
        grid.occupy_box(Box(left=left, right=right, top=top, bottom=bottom))
    label_lefts = node_x[: tree.tip_count] + TIP_LABEL_GAP
    if view.ages:  # after the bar of an old language
        label_lefts += (view.ages.ages - view.ages.min_ages)[: tree.tip_count] * points_per_unit
    for tip, (label, label_x) in enumerate(zip(labels, label_lefts)):
        x, y = node_points[tip]
        axes.text(label_x, y, label, size=font_size, color=node_colors[tip], va="center_baseline")
        right = label_x + label_widths[tip]
        grid.occupy_box(Box(left=x, right=right, top=y - font_size / 2, bottom=y + font_size / 2))

    percentages = compute_support_percentages(tree)
    if (percentages >= 0).any():
        support_font_size = min(0.78 * row_height, 7)
        _draw_support_labels(axes, node_points, percentages, font_size=support_font_size, grid=grid)
        caption += " Numbers are support in percent."
    if time_scale:
        bar_x = LEFT_MARGIN + time_scale.bar_depths * points_per_unit
        bar_y = np.broadcast_to(node_y[time_scale.bar_nodes, None], bar_x.shape)
        draw_interval_bars(axes, np.stack([bar_x, bar_y], -1), width=0.42 * row_height)
        draw_time_axis(
            axes,
            time_scale,
            left=LEFT_MARGIN,
            baseline=tree_height,
            points_per_year=points_per_unit,
        )
        caption += BAR_CAPTION
    else:
        draw_scale_bar(
            axes,
            left=LEFT_MARGIN,
            baseline=tree_height + 8,
            max_depth=depths.max(),
            points_per_unit=points_per_unit,
        )
    labels_right = (label_lefts + label_widths).max()
    level_lefts = labels_right + BRACKET_GAP + np.cumsum(level_widths) - level_widths
    for bracket in brackets:
        _draw_bracket(axes, bracket, x=level_lefts[bracket.level], row_height=row_height)
    draw_legend(figure, tree, layout, caption=caption)
    return figure


def _can_rotate_name(bracket: Bracket, row_height: float) -> bool:
    length = (bracket.end_row - bracket.start_row) * row_height
    return measure_text_width(bracket.name, CLADE_FONT_SIZE) <= length


def _measure_bracket_levels(brackets: list[Bracket], row_height: float) -> NDArray[np.float64]:
    """Compute the width that each level of brackets needs, with its names."""
    widths = np.zeros(count_levels(brackets))
    for bracket in brackets:
        text_width = CLADE_FONT_SIZE
        if not _can_rotate_name(bracket, row_height):
            text_width = measure_text_width(bracket.name, CLADE_FONT_SIZE)
        widths[bracket.level] = max(widths[bracket.level], text_width)
    return widths + BRACKET_GAP + BRACKET_TEXT_GAP


def _draw_bracket(axes: Axes, bracket: Bracket, *, x: float, row_height: float) -> None:
    top = (bracket.start_row + 1) * row_height
    bottom = (bracket.end_row + 1) * row_height
    axes.plot([x, x], [top, bottom], color=FOREGROUND_COLOR, linewidth=BRACKET_LINE_WIDTH)
    axes.text(
        x + BRACKET_TEXT_GAP,
        (top + bottom) / 2,
        bracket.name,
        size=CLADE_FONT_SIZE,
        color=FOREGROUND_COLOR,
        va="center",
        rotation=90 * _can_rotate_name(bracket, row_height),
    )


def _draw_support_labels(
    axes: Axes,
    node_points: NDArray[np.floating],
    percentages: NDArray[np.floating],
    *,
    font_size: float,
    grid: OccupancyGrid,
) -> None:
    """Place each label greedily, at the position next to its node that overlaps least."""
    half_height = 0.38 * font_size
    vertical_offset = half_height + 0.24 * font_size
    for node in np.flatnonzero(percentages >= 0):
        label = f"{percentages[node]:.0f}"
        width = measure_text_width(label, font_size)
        x, y = node_points[node]
        left_x = x - SUPPORT_LABEL_GAP - width
        right_x = x + SUPPORT_LABEL_GAP
        # The left edge and the vertical center of each candidate, in order of preference.
        anchors = [
            (left_x, y - vertical_offset),
            (left_x, y + vertical_offset),
            (right_x, y),
            (right_x, y - vertical_offset),
            (right_x, y + vertical_offset),
        ]
        candidates = [
            Box(
                left=left, right=left + width, top=center - half_height, bottom=center + half_height
            )
            for left, center in anchors
        ]
        box = min(candidates, key=grid.count_occupied_cells)
        background = None
        if grid.count_occupied_cells(box):
            background = {"facecolor": "white", "linewidth": 0, "pad": 0}
        color = WEAK_SUPPORT_COLOR if percentages[node] < WEAK_SUPPORT_PERCENT else FOREGROUND_COLOR
        axes.text(box.left, box.bottom, label, size=font_size, color=color, bbox=background)
        grid.occupy_box(box)
