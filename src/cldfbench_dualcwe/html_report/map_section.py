"""The payload of the map: the languages' coordinates and the coastlines around them."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load_file

from .payload import Section

COASTLINE_PATH = Path(__file__).with_name("assets") / "land.safetensors"
UNITS_PER_DEGREE = 100
# Grid cells across the languages' bounding box, which is enough to zoom in on one family.
GRID_RESOLUTION = 5000
# Unwrapped longitudes reach 540 degrees, so the coastlines repeat with these offsets.
WRAP_OFFSETS = np.array([[-360, 0], [0, 0], [360, 0], [720, 0]])
MIN_RING_VERTICES = 4


def build_map_section(coordinates: NDArray[np.float64]) -> Section | None:
    """Build the map, or return None if no language has coordinates.

    `coordinates`, of shape (language_count, 2), has latitude and longitude in degrees, or NaN.
    The section has [longitude, latitude] pairs, with unwrapped longitudes.
    """
    is_located = ~np.isnan(coordinates).any(axis=1)
    if not is_located.any():
        return None
    latitudes, longitudes = coordinates.T
    # Cut the globe at the widest gap, so that a family that spans the antimeridian is contiguous.
    sorted_longitudes = np.sort(longitudes[is_located])
    gap_widths = np.diff(sorted_longitudes, prepend=sorted_longitudes[-1] - 360)
    west = sorted_longitudes[gap_widths.argmax()]
    points = np.stack([(longitudes - west) % 360 + west, latitudes], axis=1)

    min_corner = points[is_located].min(axis=0)
    max_corner = points[is_located].max(axis=0)
    extent = max((max_corner - min_corner).max(), 2)
    # The viewport may be much wider or taller than the bounding box, but shows the globe once.
    margin = np.minimum(2 * extent + 10, np.maximum((360 - max_corner + min_corner) / 2, 25))
    return {
        "coordinates": [
            point if has_point else None
            for point, has_point in zip(points.round(3).tolist(), is_located)
        ],
        "coastlines": _clip_coastlines(
            min_corner - margin, max_corner + margin, cell_size=extent / GRID_RESOLUTION
        ),
    }


def _clip_coastlines(
    min_corner: NDArray[np.float64], max_corner: NDArray[np.float64], *, cell_size: float
) -> list[Section]:
    """Clip the coastline rings to a box, and merge consecutive vertices within one grid cell.

    The corners are (longitude, latitude), and `cell_size` is in degrees.
    """
    land = load_file(COASTLINE_PATH)
    vertices = land["points"] / UNITS_PER_DEGREE
    ends = land["ends"]
    starts = np.append(0, ends[:-1])
    # Both have shape (ring_count, offset_count, 2).
    ring_minima = np.minimum.reduceat(vertices, starts)[:, None] + WRAP_OFFSETS
    ring_maxima = np.maximum.reduceat(vertices, starts)[:, None] + WRAP_OFFSETS
    intersects_box = ((ring_minima < max_corner) & (ring_maxima > min_corner)).all(axis=2)

    rings = []
    for ring_index, offset_index in np.argwhere(intersects_box):
        ring = vertices[starts[ring_index] : ends[ring_index]] + WRAP_OFFSETS[offset_index]
        clipped = np.clip(ring, min_corner, max_corner)
        enters_cell = np.diff(clipped // cell_size, axis=0, prepend=np.nan).any(axis=1)
        if enters_cell.sum() >= MIN_RING_VERTICES:
            longitudes, latitudes = clipped[enters_cell].round(2).T.tolist()
            rings.append({"longitudes": longitudes, "latitudes": latitudes})
    return rings
