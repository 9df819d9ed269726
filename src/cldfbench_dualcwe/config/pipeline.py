"""Parameters with which the commands adapt their methods to the size of a run."""

from dataclasses import dataclass


@dataclass(frozen=True)
class PipelineParameters:
    # Above this, the likelihood tree of the cognate sets uses IQ-TREE's fast search.
    max_languages_for_thorough_search: int = 60
    # Above this, loans without a named donor are searched only within clusters of relatives.
    max_languages_in_one_area: int = 300
    # How many nearest languages of each added language are tested against chance.
    tested_relative_count: int = 3


PIPELINE_PARAMETERS = PipelineParameters()
