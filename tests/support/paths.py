"""Locations of the repository, the real data and the stored fixtures."""

from pathlib import Path

import edictor

ROOT = Path(__file__).parents[2]
SHARED = ROOT.parent / "shared"
FIXTURES = ROOT / "tests" / "fixtures"
GERMANIC = Path(edictor.__file__).parent / "app" / "data" / "Germanic.tsv"
