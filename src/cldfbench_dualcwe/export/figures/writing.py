"""Validation of figure options, and writing of figure files.

matplotlib is slow to import, so the modules that use it load with the first figure.
"""

from collections.abc import Sequence
from pathlib import Path

from ...errors import UserError
from ...run import MAIN_TREE, Run
from ...wordlist.labels import create_display_labels
from ..tree_layout import compute_tree_layout
from ..tree_view import TreeView, create_tree_view
lazy from .circular import draw_circular_tree
lazy from .rectangular import draw_rectangular_tree
lazy from .stability import draw_stability_figure
lazy from .style import save_figure

FIGURE_DIRECTORY = "figures"
FORMATS = ("svg", "pdf", "png")
SHAPES = ("auto", "rectangular", "circular")
MAX_AUTO_RECTANGULAR_TIPS = 400
MAX_RECTANGULAR_TIPS = 2000  # a PDF page is at most 200 inches high
MAX_LABEL_LENGTH = 44


def validate_formats(formats: str | Sequence[str]) -> list[str]:
    """Return the formats in lower case, or raise `UserError` for an unknown one."""
    formats = [name.lower() for name in ([formats] if isinstance(formats, str) else formats)]
    for name in formats:
        if name not in FORMATS:
            raise UserError(f"--format must be one of {', '.join(FORMATS)}, not {name!r}.")
    return formats


def resolve_shape(shape: str, tip_count: int) -> str:
    """Validate `shape`, and resolve "auto" to "rectangular" or "circular"."""
    if shape not in SHAPES:
        raise UserError(f"--shape must be one of {', '.join(SHAPES)}, not {shape!r}.")
    if shape == "auto":
        return "circular" if tip_count > MAX_AUTO_RECTANGULAR_TIPS else "rectangular"
    if shape == "rectangular" and tip_count > MAX_RECTANGULAR_TIPS:
        raise UserError(
            f"--shape rectangular supports up to {MAX_RECTANGULAR_TIPS:,} languages, but the tree "
            f"has {tip_count:,}. Select fewer with --clade."
        )
    return shape


def get_overview_tree_id(run: Run) -> str:
    """Return the ID of the tree that `write_overview_figure` draws."""
    return "ultrametric" if resolve_shape("auto", run.tree.tip_count) == "circular" else MAIN_TREE


def write_tree_figure(
    stem: Path,
    run: Run,
    view: TreeView,
    *,
    formats: Sequence[str],
    shape: str,
    categories: list[str],
    use_ids: bool = False,
) -> list[str]:
    """Write `<stem>.<format>` for each format, and return notes for the user.

    `categories` has one value for each language of the run, and determines the colors.
    """
    layout = compute_tree_layout(
        view.tree, view.select_tip_values(categories), ordering_tree=view.uncollapsed_tree
    )
    if use_ids:
        labels = view.select_tip_values(run.taxon_ids)
    else:
        languages = view.select_tip_values(run.taxa.languages)
        labels = create_display_labels(languages, max_length=MAX_LABEL_LENGTH)
    draw_tree = draw_circular_tree if shape == "circular" else draw_rectangular_tree
    return save_figure(lambda: draw_tree(view, layout, labels=labels), stem, formats)


def write_overview_figure(run: Run, directory: Path, *, formats: Sequence[str]) -> list[str]:
    """Write the whole tree, colored by family, to figures/tree.*, and return notes."""
    (directory / FIGURE_DIRECTORY).mkdir(exist_ok=True)
    return write_tree_figure(
        directory / FIGURE_DIRECTORY / "tree",
        run,
        create_tree_view(run, get_overview_tree_id(run)),
        formats=formats,
        shape=resolve_shape("auto", run.tree.tip_count),
        categories=[language.family for language in run.wordlist.languages],
    )


def write_stability_figure(run: Run, directory: Path, *, formats: Sequence[str]) -> list[str]:
    """Write the stability ranking, if there is one, to figures/stability.*, and return notes."""
    if not len(run.stability.sort_ranked_concepts()):
        return []
    (directory / FIGURE_DIRECTORY).mkdir(exist_ok=True)
    stem = directory / FIGURE_DIRECTORY / "stability"
    return save_figure(lambda: draw_stability_figure(run), stem, formats)
