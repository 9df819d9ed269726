"""The input files of IQ-TREE for a tree search and its jackknife replicates."""

import shlex
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..config.phylo import RESAMPLING_PARAMETERS, ResamplingParameters
from ..errors import UserError
from ..util.files import write_text
from ..wordlist.identifiers import sanitize_ids
from .characters import ABSENT, BinaryCharacters, write_phylip

MATRIX_FILE = "characters.phy"
SCRIPT_FILE = "search.sh"
TREES_FILE = "trees.nwk"
MAIN_SEARCH_PREFIX = "best"
BASE_MODEL = "GTR2+FO"  # two states with estimated frequencies
RANDOM_STREAM = 3  # separates these draws from the other uses of the run's seed
SCRIPT_HEADER = f"""#!/bin/sh
# Run this in its folder. Each search needs no other, so a cluster can run them side by side.
# The last line gathers the trees in {TREES_FILE}, which is for the option --tree.
"""


class SearchSettings(NamedTuple):
    rate_categories: int
    is_thorough: bool
    replicate_count: int
    seed: int

    @property
    def model(self) -> str:
        """The substitution model of the main search, in IQ-TREE's notation."""
        return f"{BASE_MODEL}+G{self.rate_categories}" if self.rate_categories > 1 else BASE_MODEL


def get_iqtree_labels(language_ids: Sequence[str]) -> list[str]:
    """Escape non-ASCII characters: IQ-TREE replaces them with underscores, which merges IDs."""
    return sanitize_ids(
        language_id.encode("ascii", "backslashreplace").decode() for language_id in language_ids
    )


def write_search_files(
    directory: Path,
    characters: BinaryCharacters,
    *,
    language_ids: Sequence[str],
    program: str,
    settings: SearchSettings,
    parameters: ResamplingParameters = RESAMPLING_PARAMETERS,
) -> dict[str, list[str]]:
    """Write the matrix, a partition file for each replicate, and a script that runs all searches.

    Returns the arguments of each search by its output prefix, with the main search first.
    """
    matrix = characters.to_matrix()
    write_phylip(directory / MATRIX_FILE, get_iqtree_labels(language_ids), matrix)
    variable_concepts = np.unique(characters.concept_indices[(matrix == ABSENT).any(0)])
    if not len(variable_concepts):
        raise UserError("The languages do not differ in any character, so no tree can be inferred.")

    rng = np.random.default_rng([settings.seed, RANDOM_STREAM])
    main_options = ["-m", settings.model] + ([] if settings.is_thorough else ["-fast"])
    searches = {MAIN_SEARCH_PREFIX: _build_arguments(MAIN_SEARCH_PREFIX, main_options, rng)}
    # With this fraction, the replicates have the same variance as those of the distances.
    sample_fraction = 1 / (1 + parameters.variance_inflation)
    concept_count = characters.is_known.shape[1]
    concept_offsets = np.searchsorted(characters.concept_indices, np.arange(concept_count + 1))
    for number in range(1, settings.replicate_count + 1):
        prefix = f"replicate-{number}"
        concepts = _sample_concepts(characters.is_known, variable_concepts, sample_fraction, rng)
        write_text(directory / f"{prefix}.nex", _format_partition(concepts, concept_offsets))
        options = ["-q", f"{prefix}.nex", "-m", BASE_MODEL, "-fast"]
        searches[prefix] = _build_arguments(prefix, options, rng)
    write_text(directory / SCRIPT_FILE, _format_script(program, list(searches.values())))
    return searches


def _build_arguments(prefix: str, options: list[str], rng: np.random.Generator) -> list[str]:
    """Build the arguments of one search. It has one thread, so that its seed reproduces it."""
    common = f"-s {MATRIX_FILE} -st BIN -keep-ident -nt 1 -seed {rng.integers(2**31)} -pre {prefix}"
    return [*common.split(), *options, "-quiet"]


def _sample_concepts(
    is_known: NDArray[np.bool_],
    variable_concepts: NDArray[np.int64],
    fraction: float,
    rng: np.random.Generator,
) -> NDArray[np.intp]:
    """Sample whole concepts without replacement, since a concept's characters are correlated."""
    concepts = rng.permutation(np.flatnonzero(is_known.any(0)))
    # IQ-TREE requires a known character for each language, and one variable character.
    required_positions = np.append(
        is_known[:, concepts].argmax(1), np.isin(concepts, variable_concepts).argmax()
    )
    return np.union1d(concepts[: round(fraction * len(concepts))], concepts[required_positions])


def _format_partition(concepts: NDArray[np.intp], concept_offsets: NDArray[np.intp]) -> str:
    """Format a NEXUS character set with the 1-based columns of `concepts`."""
    ranges = " ".join(
        f"{concept_offsets[concept] + 1}-{concept_offsets[concept + 1]}" for concept in concepts
    )
    return f"#NEXUS\nBEGIN SETS;\n  CHARSET kept = {ranges};\nEND;\n"


def _format_script(program: str, argument_lists: list[list[str]]) -> str:
    commands = "".join(shlex.join([program, *arguments]) + "\n" for arguments in argument_lists)
    main_tree_file = f"{MAIN_SEARCH_PREFIX}.treefile"
    tree_files = main_tree_file + (" replicate-*.treefile" if len(argument_lists) > 1 else "")
    return f"{SCRIPT_HEADER}{commands}test -s {main_tree_file} && cat {tree_files} > {TREES_FILE}\n"
