"""A circular phylogram with support markers. Lengths are in points, and angles in radians."""

import textwrap
from itertools import groupby
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from numpy.typing import NDArray

from ...wordlist.labels import truncate_label
from ..tree_layout import NO_CATEGORY, PALETTE, TreeLayout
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
from .style import FIGURE_WIDTH, measure_text_width
from .time_scale import (
    AXIS_TITLE,
    BAR_CAPTION,
    GRID_COLOR,
    GRID_LINE_WIDTH,
    TimeScale,
    build_time_scale,
    draw_interval_bars,
)
from .tree_elements import (
    FOREGROUND_COLOR,
    STRONG_SUPPORT_PERCENT,
    WEAK_SUPPORT_PERCENT,
    compute_node_colors,
    compute_support_percentages,
    create_canvas,
    draw_branches,
    draw_legend,
    draw_scale_bar,
    has_several_categories,
)

MAX_LABELLED_TIPS = 400
CENTER = FIGURE_WIDTH / 2
MARGIN = 4
TIP_LABEL_GAP = 3
RING_GAP = 2
RING_WIDTH = 7
RING_LABEL_GAP = 5
RING_LABEL_FONT_SIZE = 6.5
MAX_RING_LABEL_LENGTH = 28
RING_LABEL_LINE_LENGTH = 15
ARC_POINTS_PER_RADIAN = 40
MIN_MARKER_SIZE = 0.7
MAX_MARKER_SIZE = 3.4
BRACKET_LEVEL_WIDTH = BRACKET_GAP + BRACKET_TEXT_GAP + CLADE_FONT_SIZE
MAX_TIME_RINGS = 6


class SupportMarker(NamedTuple):
    min_percent: int
    max_percent: int  # inclusive
    face_color: str
    label: str


SUPPORT_MARKERS = (
    SupportMarker(
        min_percent=STRONG_SUPPORT_PERCENT,
        max_percent=100,
        face_color=FOREGROUND_COLOR,
        label=f"Support {STRONG_SUPPORT_PERCENT} or more",
    ),
    SupportMarker(
        min_percent=WEAK_SUPPORT_PERCENT,
        max_percent=STRONG_SUPPORT_PERCENT - 1,
        face_color="white",
        label=f"Support {WEAK_SUPPORT_PERCENT} to {STRONG_SUPPORT_PERCENT - 1}",
    ),
)


def draw_circular_tree(view: TreeView, layout: TreeLayout, *, labels: list[str]) -> Figure:
    """Draw the tree inside its tip labels or, above MAX_LABELLED_TIPS, a ring of categories."""
    tree = view.tree
    caption = view.caption
    figure, axes = create_canvas(FIGURE_WIDTH)
    brackets = arrange_brackets(view.clade_labels, layout)
    outer_radius = max(CENTER - count_levels(brackets) * BRACKET_LEVEL_WIDTH, CENTER / 2)
    for bracket in brackets:
        radius = outer_radius + bracket.level * BRACKET_LEVEL_WIDTH + BRACKET_GAP
        _draw_bracket(axes, bracket, radius=radius, tip_count=tree.tip_count)
    angles = 2 * np.pi * (layout.node_rows + 0.5) / tree.tip_count
    has_tip_labels = tree.tip_count <= MAX_LABELLED_TIPS
    if has_tip_labels:
        tree_radius = _draw_tip_labels(axes, layout, angles, labels, outer_radius=outer_radius)
    else:
        tree_radius = _draw_category_ring(axes, layout, angles, outer_radius=outer_radius)
        caption = f"{tree.tip_count:,} languages. {caption}"
    time_scale = view.ages and build_time_scale(tree, view.ages)
    depths = time_scale.depths if time_scale else tree.compute_depths()
    points_per_unit = tree_radius / (time_scale.max_age if time_scale else depths.max() or 1)
    radii = depths * points_per_unit
    node_points = _convert_to_cartesian(radii, angles)
    tip_spacing = 2 * np.pi * tree_radius / tree.tip_count

    parents = tree.parents[:-1]
    connector_lines = [
        _convert_to_cartesian(radii[parent], _sample_arc(angles[parent], angles[node]))
        for node, parent in enumerate(parents)
    ]
    corner_points = _convert_to_cartesian(radii[parents], angles[:-1])
    draw_branches(
        axes,
        tree,
        layout,
        connector_lines=connector_lines,
        branch_lines=list(np.stack([corner_points, node_points[:-1]], 1)),
        line_width=float(np.clip(tip_spacing / 5, 0.16, 0.8)),
    )
    if has_tip_labels:
        rim_points = _convert_to_cartesian(tree_radius, angles)
        leader_lines = list(np.stack([node_points, rim_points], 1)[: tree.tip_count])
        axes.add_collection(LineCollection(leader_lines, colors="#ddd", linewidths=0.25, zorder=0))

    # Where the tips are dense, marker size grows with clade size.
    marker_sizes = np.clip(
        0.9 * np.sqrt(tip_spacing * tree.count_clade_tips()), MIN_MARKER_SIZE, MAX_MARKER_SIZE
    )
    marker_handles = _draw_support_markers(
        axes, node_points, compute_support_percentages(tree), marker_sizes
    )
    if time_scale:
        bar_lines = _convert_to_cartesian(
            time_scale.bar_depths * points_per_unit, angles[time_scale.bar_nodes, None]
        )
        draw_interval_bars(axes, bar_lines, width=float(np.clip(tip_spacing / 2, 0.6, 4)))
        _draw_time_rings(axes, time_scale, points_per_year=points_per_unit)
        caption += f"{BAR_CAPTION} Rings are {AXIS_TITLE.lower()}."
    else:
        draw_scale_bar(
            axes,
            left=MARGIN,
            baseline=FIGURE_WIDTH - 8,
            max_depth=depths.max(),
            points_per_unit=points_per_unit,
        )
    draw_legend(figure, tree, layout, caption=caption, extra_handles=marker_handles)
    return figure


def _draw_time_rings(axes: Axes, scale: TimeScale, *, points_per_year: float) -> None:
    for age in scale.list_ticks(MAX_TIME_RINGS)[1:]:
        radius = (scale.max_age - age) * points_per_year
        ring = _convert_to_cartesian(radius, _sample_arc(0, 2 * np.pi))
        axes.plot(*ring.T, color=GRID_COLOR, linewidth=GRID_LINE_WIDTH, zorder=0)
        axes.text(
            CENTER,
            CENTER - radius,
            f"{age:,.0f}",
            size=RING_LABEL_FONT_SIZE,
            color=FOREGROUND_COLOR,
            ha="center",
            va="center",
            bbox={"facecolor": "white", "linewidth": 0, "pad": 0.5, "alpha": 0.8},
        )


def _draw_bracket(axes: Axes, bracket: Bracket, *, radius: float, tip_count: int) -> None:
    """Draw an arc, with its name upright along the tangent."""
    arc = _sample_arc(
        *2 * np.pi * (np.array([bracket.start_row, bracket.end_row]) + 0.5) / tip_count
    )
    arc_points = _convert_to_cartesian(radius, arc)
    axes.plot(*arc_points.T, color=FOREGROUND_COLOR, linewidth=BRACKET_LINE_WIDTH)
    angle = arc.mean()
    x, y = _convert_to_cartesian(radius + BRACKET_TEXT_GAP + CLADE_FONT_SIZE / 2, angle)
    axes.text(
        x,
        y,
        bracket.name,
        size=CLADE_FONT_SIZE,
        color=FOREGROUND_COLOR,
        ha="center",
        va="center",
        rotation=180 * (np.cos(angle) < 0) - np.degrees(angle),
    )


def _sample_arc(start_angle: float, end_angle: float) -> NDArray[np.float64]:
    point_count = 2 + int(ARC_POINTS_PER_RADIAN * abs(end_angle - start_angle))
    return np.linspace(start_angle, end_angle, point_count)


def _convert_to_cartesian(radii: float | NDArray, angles: float | NDArray) -> NDArray[np.float64]:
    """Convert polar coordinates, clockwise from the top, to points of shape (..., 2)."""
    return CENTER + np.stack([radii * np.sin(angles), -radii * np.cos(angles)], axis=-1)


def _draw_radial_label(
    axes: Axes, label: str, *, radius: float, angle: float, font_size: float, color: NDArray
) -> None:
    """Draw a label that points outwards, flipped on the left half so that it is upright."""
    x, y = _convert_to_cartesian(radius, angle)
    is_on_left = angle > np.pi
    axes.text(
        x,
        y,
        label,
        size=font_size,
        color=color,
        horizontalalignment="right" if is_on_left else "left",
        verticalalignment="center" if "\n" in label else "center_baseline",
        rotation=90 - np.degrees(angle) + 180 * is_on_left,
        rotation_mode="anchor",
    )


def _draw_tip_labels(
    axes: Axes,
    layout: TreeLayout,
    angles: NDArray[np.float64],
    labels: list[str],
    *,
    outer_radius: float,
) -> float:
    """Draw the tip labels, and return the radius that remains for the tree."""
    font_size = min(8, 1050 / len(labels))
    node_colors = compute_node_colors(layout)
    max_label_width = max(measure_text_width(label, font_size) for label in labels)
    tree_radius = max(outer_radius - MARGIN - max_label_width, outer_radius / 2)
    for tip, label in enumerate(labels):
        _draw_radial_label(
            axes,
            label,
            radius=tree_radius + TIP_LABEL_GAP,
            angle=angles[tip],
            font_size=font_size,
            color=node_colors[tip],
        )
    return tree_radius


def _draw_category_ring(
    axes: Axes, layout: TreeLayout, angles: NDArray[np.float64], *, outer_radius: float
) -> float:
    """Draw the tips' colors as a ring, and return the radius that remains for the tree.

    Each category is labelled at its longest arc where the label overlaps no other.
    """
    if not has_several_categories(layout):
        return outer_radius - MARGIN
    node_colors = compute_node_colors(layout)
    tip_angle = 2 * np.pi / len(layout.tip_order)
    labels = [
        textwrap.fill(truncate_label(category, MAX_RING_LABEL_LENGTH), RING_LABEL_LINE_LENGTH)
        for category in layout.categories[: len(PALETTE)]
    ]
    max_label_width = max(
        measure_text_width(line, RING_LABEL_FONT_SIZE)
        for label in labels
        for line in label.split("\n")
    )
    tree_radius = outer_radius - RING_WIDTH - RING_LABEL_GAP - max_label_width
    inner_radius = tree_radius + RING_GAP
    categories = np.where(layout.node_categories < len(labels), layout.node_categories, NO_CATEGORY)
    tips_by_arc = [list(tips) for _, tips in groupby(layout.tip_order, categories.__getitem__)]

    label_angles: dict[int, float] = {}
    for tips in sorted(tips_by_arc, key=len, reverse=True):
        category = categories[tips[0]]
        color = node_colors[tips[0]]
        arc = _sample_arc(angles[tips[0]] - tip_angle / 2, angles[tips[-1]] + tip_angle / 2)
        inner_edge = _convert_to_cartesian(inner_radius, arc)
        outer_edge = _convert_to_cartesian(inner_radius + RING_WIDTH, arc[::-1])
        axes.fill(*np.vstack([inner_edge, outer_edge]).T, color=color, linewidth=0)
        label_angle = arc.mean()
        has_clearance = all(
            abs(label_angle - other_angle) * tree_radius > 2 * RING_LABEL_FONT_SIZE
            for other_angle in label_angles.values()
        )
        if category != NO_CATEGORY and category not in label_angles and has_clearance:
            label_angles[category] = label_angle
            _draw_radial_label(
                axes,
                labels[category],
                radius=tree_radius + RING_WIDTH + RING_LABEL_GAP,
                angle=label_angle,
                font_size=RING_LABEL_FONT_SIZE,
                color=color,
            )
    return tree_radius


def _draw_support_markers(
    axes: Axes,
    node_points: NDArray[np.float64],
    percentages: NDArray[np.floating],
    marker_sizes: NDArray[np.float64],
) -> list[Line2D]:
    """Draw a marker at each supported node, and return the legend handles."""
    if not (percentages >= 0).any():
        return []
    handles = []
    for marker in SUPPORT_MARKERS:
        is_in_range = (marker.min_percent <= percentages) & (percentages <= marker.max_percent)
        x, y = node_points[is_in_range].T
        sizes = marker_sizes[is_in_range]
        axes.scatter(
            x,
            y,
            s=sizes**2,
            c=marker.face_color,
            edgecolors=FOREGROUND_COLOR,
            lw=sizes / 7,
            zorder=3,
        )
        handles.append(
            Line2D(
                [],
                [],
                linestyle="",
                marker="o",
                markersize=MAX_MARKER_SIZE,
                markeredgewidth=0.5,
                markeredgecolor=FOREGROUND_COLOR,
                markerfacecolor=marker.face_color,
                label=marker.label,
            )
        )
    return handles
