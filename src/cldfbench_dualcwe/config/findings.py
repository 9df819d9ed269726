"""Parameters of the data-quality checks in a run's summary."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class FindingsParameters:
    max_duplicate_distance: float = 0.05  # only closer languages are checked for duplication
    min_duplicate_fraction: float = 0.97  # of the shared concepts, with identical words


FINDINGS_PARAMETERS = FindingsParameters()
