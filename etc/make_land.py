"""Build the coastlines of the report's map from land-50m.json of the npm package world-atlas 2.

That is Natural Earth's land at 1:50 million, which is in the public domain, as TopoJSON.
"""

import json
import sys
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import save_file

from cldfbench_dualcwe.html_report.map_section import COASTLINE_PATH, UNITS_PER_DEGREE

ANTARCTIC_LATITUDE = -60


def decode_outer_rings(topology: dict[str, Any]) -> list[NDArray[np.float64]]:
    """Decode each polygon's outer ring as (longitude, latitude) rows, in degrees."""
    transform = topology["transform"]
    arcs = [
        np.cumsum(deltas, axis=0) * transform["scale"] + transform["translate"]
        for deltas in topology["arcs"]
    ]
    rings = []
    for outer_arcs, *_ in topology["objects"]["land"]["geometries"][0]["arcs"]:
        # A negative index is the ones' complement of a reversed arc's index.
        ring = np.concatenate(
            [arcs[index] if index >= 0 else arcs[~index][::-1] for index in outer_arcs]
        )
        ring[:, 0] = np.unwrap(ring[:, 0], period=360)
        ring[:, 0] -= 360 * round(ring[:, 0].mean() / 360)
        rings.append(ring)
    return rings


def main() -> None:
    rings = [
        np.rint(ring * UNITS_PER_DEGREE).astype(np.int16)
        for ring in decode_outer_rings(json.loads(Path(sys.argv[1]).read_bytes()))
        if ring[:, 1].max() > ANTARCTIC_LATITUDE
    ]
    ends = np.cumsum([len(ring) for ring in rings], dtype=np.int32)
    save_file({"points": np.concatenate(rings), "ends": ends}, COASTLINE_PATH)
    COASTLINE_PATH.chmod(0o644)


if __name__ == "__main__":
    main()
