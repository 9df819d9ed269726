"""The exporters of the artifact table. Each writes the files that show one part of a run.

`directory` is laid out like a run, and has the subdirectories cldf/, lingpy/ and nexus/. An
exporter writes nothing if the run lacks its result. No two write the same file, so they can run in
parallel threads.
"""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from ..run import COGNATE_TREE, LOAN_FREE_TREE, MAIN_TREE, Run
from ..util.files import write_text
from .characters import write_character_matrices
from .cldf.ages import declare_age_tables
from .cldf.cognates import declare_cognate_tables, declare_loan_tables
from .cldf.correspondences import declare_correspondence_tables
from .cldf.distances import write_distance_table
from .cldf.evidence import declare_evidence_tables
from .cldf.metadata import write_metadata
from .cldf.reconstruction import declare_reconstruction_tables
from .cldf.schema import write_tables
from .cldf.trees import declare_tree_tables
from .cldf.wordlist import declare_wordlist_tables
from .glosses import write_gloss_mappings
from .lingpy_wordlist import write_lingpy_wordlist
from .matrices import write_nexus_distances, write_phylip_distances
from .methods_text import write_methods
from .nexus import write_nexus_trees
from .score_tables import declare_score_tables

# In larger runs, all pairs as text would outweigh the rest, so they are exported only on request.
MAX_LANGUAGES_WITH_ALL_PAIRS = 3000
DISTANCE_MATRIX_FILE = "lingpy/distances.dst"
LINGPY_TREE_IDS = (MAIN_TREE, COGNATE_TREE, LOAN_FREE_TREE)


def export_wordlist(run: Run, directory: Path) -> None:
    write_tables(directory / "cldf", declare_wordlist_tables(run))
    write_gloss_mappings(directory / "glosses.tsv", run.wordlist.mappings)


def export_distances(run: Run, directory: Path, *, include_all_pairs: bool) -> None:
    """Write all pairs as a table and as matrices, or else only each language's nearest pairs."""
    write_distance_table(run, directory / "cldf", include_all_pairs=include_all_pairs)
    if include_all_pairs:
        write_phylip_distances(run, directory / DISTANCE_MATRIX_FILE)
        write_nexus_distances(run, directory / "nexus" / "distances.nex")


def export_trees(run: Run, directory: Path) -> None:
    write_tables(directory / "cldf", declare_tree_tables(run))
    write_nexus_trees(run, directory / "nexus")
    for tree_id in run.trees:
        newick_text = run.newick(tree_id) + "\n"
        write_text(directory / "cldf" / f"{tree_id}.nwk", newick_text)
        if tree_id in LINGPY_TREE_IDS:
            write_text(directory / "lingpy" / f"{tree_id}.nwk", newick_text)


def export_cognates(run: Run, directory: Path) -> list[str]:
    """Write the cognate and correspondence tables and the character matrices. Returns notes."""
    write_tables(directory / "cldf", declare_cognate_tables(run))
    write_tables(directory / "cldf", declare_correspondence_tables(run))
    if (characters := run.build_characters()) is None:
        return []
    return write_character_matrices(directory / "nexus", run.taxa, characters)


def export_loans(run: Run, directory: Path) -> None:
    write_tables(directory / "cldf", declare_loan_tables(run))


def export_evidence(run: Run, directory: Path) -> None:
    write_tables(directory / "cldf", declare_evidence_tables(run))


def export_reconstruction(run: Run, directory: Path) -> None:
    write_tables(directory / "cldf", declare_reconstruction_tables(run))


def export_ages(run: Run, directory: Path) -> None:
    write_tables(directory / "cldf", declare_age_tables(run))


def export_scores(run: Run, directory: Path) -> None:
    write_tables(directory / "cldf", declare_score_tables(run.evaluation))


def export_lingpy_wordlist(run: Run, directory: Path) -> None:
    write_lingpy_wordlist(run, directory / "lingpy" / "wordlist.tsv")


def export_methods(run: Run, directory: Path) -> None:
    write_methods(run, directory)


def export_cldf_metadata(
    run: Run, directory: Path, *, properties: Mapping[str, Any], resolve_name: Callable[[str], str]
) -> None:
    """Write the CLDF metadata, with the user's dataset `properties`.

    `resolve_name` maps a file's path in the run to the path under which it will be stored.
    """

    def resolve_url(url: str) -> str:
        return Path(resolve_name(f"cldf/{url}")).name

    write_metadata(run, directory / "cldf", properties=properties, resolve_url=resolve_url)
