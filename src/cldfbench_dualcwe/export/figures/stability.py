"""The figure of the most and the least stable concepts."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import NDArray

from ...distances.stability import HISTOGRAM_BIN_WIDTH, trim_empty_bins
from ...run import Run
from ...wordlist.labels import truncate_label
from ..tree_layout import PALETTE
from .style import FIGURE_WIDTH, POINTS_PER_INCH

MOST_STABLE_COUNT = 35
LEAST_STABLE_COUNT = 15
ROW_HEIGHT_INCHES = 0.15
HISTOGRAM_HEIGHT = 0.84  # as a fraction of the row height
MAX_LABEL_LENGTH = 32
INTERVAL_COLOR = "#9dbfdd"


def draw_stability_figure(run: Run) -> Figure:
    """Draw one row for each concept, with its stability and a histogram of its word distances."""
    concept_indices = run.stability.sort_ranked_concepts()
    rows = np.arange(len(concept_indices), dtype=float)
    if len(concept_indices) > MOST_STABLE_COUNT + LEAST_STABLE_COUNT:
        concept_indices = np.append(
            concept_indices[:MOST_STABLE_COUNT], concept_indices[-LEAST_STABLE_COUNT:]
        )
        rows = rows[: len(concept_indices)]
        rows[MOST_STABLE_COUNT:] += 1  # an empty row stands for the omitted concepts
    size_inches = (FIGURE_WIDTH / POINTS_PER_INCH, 1 + ROW_HEIGHT_INCHES * len(concept_indices))
    figure = Figure(size_inches, layout="constrained")
    ranking_axes, histogram_axes = figure.subplots(1, 2, sharey=True)
    _draw_ranking(ranking_axes, run, concept_indices, rows)
    histograms = trim_empty_bins(run.distance_result.histograms)[concept_indices]
    _draw_histograms(histogram_axes, histograms, rows)
    return figure


def _draw_ranking(
    axes: Axes, run: Run, concept_indices: NDArray[np.intp], rows: NDArray[np.float64]
) -> None:
    stability = run.stability
    measure = stability.get_ranking_measure()
    if stability.is_by_retention:
        lower_bounds = stability.retention_low[concept_indices]
        upper_bounds = stability.retention_high[concept_indices]
        axes.hlines(rows, lower_bounds, upper_bounds, colors=INTERVAL_COLOR)
        axis_label = f"{measure.name}, with a 95% interval"
    else:
        axis_label = f"{measure.name} of the distances"
    axes.plot(measure.values[concept_indices], rows, "o", markersize=3, color=PALETTE[0])
    concepts = run.wordlist.concepts
    tick_labels = [
        f"{truncate_label(concepts[index].name, MAX_LABEL_LENGTH)}  {stability.rank[index]:.0f}"
        for index in concept_indices
    ]
    axes.set_yticks(rows, tick_labels)
    axes.set(ylim=(rows[-1] + 1, -1), xlabel=axis_label)
    axes.set_xlim(left=0)
    axes.grid(axis="y", linewidth=0.3, color="#ddd")


def _draw_histograms(
    axes: Axes, histograms: NDArray[np.floating], rows: NDArray[np.float64]
) -> None:
    """Draw relative frequencies, of shape (row_count, bin_count), on a square-root scale."""
    bin_edges = HISTOGRAM_BIN_WIDTH * np.arange(histograms.shape[1] + 1)
    for baseline, heights in zip(rows + HISTOGRAM_HEIGHT / 2, np.sqrt(histograms)):
        tops = baseline - HISTOGRAM_HEIGHT * heights / (heights.max() or 1)
        axes.stairs(tops, bin_edges, baseline=baseline, fill=True, color=PALETTE[0], linewidth=0)
    axes.set(
        xlim=(0, bin_edges[-1]),
        xlabel="Distances between its words\n(height: square root of the proportion)",
    )
    axes.tick_params(left=False)
