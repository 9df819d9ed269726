"""The matplotlib settings that all figures share. Lengths are in points."""

import logging
import warnings
from collections.abc import Callable, Sequence
from pathlib import Path

import matplotlib
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.textpath import text_to_path

RC_PARAMS = {
    "font.size": 8,
    "text.parse_math": False,  # a name may contain dollar signs
    "text.hinting": "no_hinting",  # so that text in a PNG has its measured width
    "pdf.fonttype": 42,
    "svg.fonttype": "none",
    "svg.hashsalt": "dualcwe",
    "axes.spines.top": False,
    "axes.spines.right": False,
}
# Files have no timestamp, so that they are reproducible.
METADATA_BY_FORMAT = {"svg": {"Date": None}, "pdf": {"CreationDate": None}, "png": {}}
POINTS_PER_INCH = 72
FIGURE_WIDTH = 7 * POINTS_PER_INCH


def save_figure(draw_figure: Callable[[], Figure], stem: Path, formats: Sequence[str]) -> list[str]:
    """Draw a figure under RC_PARAMS, write it in each format, and return notes for the user."""
    for logger_name in ("matplotlib", "fontTools"):  # cldfbench would print their INFO messages
        logging.getLogger(logger_name).setLevel(logging.ERROR)
    with (
        matplotlib.rc_context(matplotlib.rcParamsDefault | RC_PARAMS),  # type: ignore[arg-type]
        warnings.catch_warnings(record=True) as caught_warnings,
    ):
        warnings.simplefilter("always")
        figure = draw_figure()
        for file_format in formats:
            figure.savefig(
                f"{stem}.{file_format}",
                dpi=300,
                bbox_inches="tight",
                metadata=METADATA_BY_FORMAT[file_format],
            )
    lacks_glyphs = any("missing from font" in str(warning.message) for warning in caught_warnings)
    if lacks_glyphs and set(formats) - {"svg"}:
        return ["The font lacks some letters of your names. Only the SVG figures have them."]
    return []


def measure_text_width(text: str, font_size: float) -> float:
    font = FontProperties(size=font_size)
    width, _, _ = text_to_path.get_text_width_height_descent(text, font, ismath=False)
    return width
