"""The time axis and the interval bars of a dated tree. Lengths are in points."""

from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.ticker import MaxNLocator
from numpy.typing import NDArray

from ...phylo.tree import Tree
from ..tree_view import NodeAges
from .tree_elements import FOREGROUND_COLOR, LEGEND_FONT_SIZE

AXIS_TITLE = "Years before 2000"
AXIS_HEIGHT = 28
TICK_LENGTH = 3
BAR_COLOR = "#3b82c4"
BAR_OPACITY = 0.3
GRID_COLOR = "#e4e4e4"
GRID_LINE_WIDTH = 0.4
NO_CLAIM_MARGIN = 1.04  # a node without an age lies this far beyond the oldest interval
BAR_CAPTION = " Bars are 95% intervals."


class TimeScale(NamedTuple):
    """Positions in years after `max_age`, the origin of the drawing."""

    max_age: float
    depths: NDArray[np.float64]  # (node_count,)
    bar_nodes: NDArray[np.intp]  # the nodes whose interval is wider than 0
    bar_depths: NDArray[np.float64]  # (bar_count, 2)

    def list_ticks(self, max_count: int) -> list[float]:
        """Choose round ages from 0 to `max_age`."""
        locator = MaxNLocator(max_count, steps=[1, 2, 5, 10], integer=True)
        return [tick for tick in locator.tick_values(0, self.max_age) if 0 <= tick <= self.max_age]


def build_time_scale(tree: Tree, ages: NodeAges) -> TimeScale:
    max_age = max(np.nanmax(ages.max_ages), 1.0)
    if tree.get_no_claim_mask().any():
        max_age *= NO_CLAIM_MARGIN
    bar_nodes = np.flatnonzero(ages.max_ages > ages.min_ages)
    return TimeScale(
        max_age=max_age,
        depths=np.nan_to_num(max_age - ages.ages),
        bar_nodes=bar_nodes,
        bar_depths=max_age - np.stack([ages.max_ages, ages.min_ages], 1)[bar_nodes],
    )


def draw_interval_bars(axes: Axes, lines: NDArray[np.float64], *, width: float) -> None:
    """Draw `lines` of shape (bar_count, 2, 2) behind the branches."""
    bars = LineCollection(
        list(lines),
        colors=BAR_COLOR,
        alpha=BAR_OPACITY,
        linewidths=width,
        zorder=1,
        gid="intervals",
    )
    axes.add_collection(bars, autolim=False)


def draw_time_axis(
    axes: Axes, scale: TimeScale, *, left: float, baseline: float, points_per_year: float
) -> None:
    """Draw a horizontal axis at `baseline`, with grid lines up to the top of the figure."""
    right = left + scale.max_age * points_per_year
    line_style: dict[str, Any] = {"color": FOREGROUND_COLOR, "linewidth": 0.6}
    text_style: dict[str, Any] = {
        "size": LEGEND_FONT_SIZE,
        "color": FOREGROUND_COLOR,
        "ha": "center",
        "va": "top",
    }
    axes.plot([left, right], [baseline, baseline], **line_style)
    for age in scale.list_ticks(max_count=max(int((right - left) / 36), 2)):
        x = right - age * points_per_year
        axes.plot([x, x], [0, baseline], color=GRID_COLOR, linewidth=GRID_LINE_WIDTH, zorder=0)
        axes.plot([x, x], [baseline, baseline + TICK_LENGTH], **line_style)
        axes.text(x, baseline + TICK_LENGTH + 2, f"{age:,.0f}", **text_style)
    axes.text((left + right) / 2, baseline + 15, AXIS_TITLE, **text_style)
