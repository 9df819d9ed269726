"""Simulated wordlists with known trees, for the tests and the benchmarks."""

from .dated import DatedSimulation, simulate_dated_family
from .families import (
    CONSONANTS,
    SOUND_SHIFTS,
    VOWELS,
    FamilySimulation,
    StarSimulation,
    WordRow,
    convert_to_rows,
    generate_word,
    simulate_families,
    simulate_star_phylogeny,
)
from .random_family import RandomFamily, simulate_random_family
from .world import SimulatedLanguage, WorldSimulation, add_data_defects, simulate_world
from .writers import get_glottocode, write_cldf, write_tsv

__all__ = [
    "CONSONANTS",
    "SOUND_SHIFTS",
    "VOWELS",
    "DatedSimulation",
    "FamilySimulation",
    "RandomFamily",
    "SimulatedLanguage",
    "StarSimulation",
    "WordRow",
    "WorldSimulation",
    "add_data_defects",
    "convert_to_rows",
    "generate_word",
    "get_glottocode",
    "simulate_dated_family",
    "simulate_families",
    "simulate_random_family",
    "simulate_star_phylogeny",
    "simulate_world",
    "write_cldf",
    "write_tsv",
]
