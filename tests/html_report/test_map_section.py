import numpy as np

from cldfbench_dualcwe.html_report.map_section import build_map_section

SAMOA = [-13.8, -172.1]
FIJI = [-17.8, 178.0]
UNKNOWN = [np.nan, np.nan]


def is_on_island(point, ring):
    longitude, latitude = point
    longitudes, latitudes = ring["longitudes"], ring["latitudes"]
    return (
        min(longitudes) - 0.2 < longitude < max(longitudes)
        and min(latitudes) < latitude < max(latitudes) + 0.2
        and np.ptp(longitudes) < 3
    )


def test_map_unwraps_antimeridian():
    section = build_map_section(np.array([SAMOA, UNKNOWN, FIJI]))
    assert section["coordinates"] == [[187.9, -13.8], None, [178.0, -17.8]]
    for point in filter(None, section["coordinates"]):
        assert any(is_on_island(point, ring) for ring in section["coastlines"])


def test_map_omitted_without_coordinates():
    assert build_map_section(np.array([UNKNOWN, UNKNOWN])) is None
