"""The automatic mapping of glosses to Concepticon IDs, as a table for the user to correct."""

from collections.abc import Sequence
from pathlib import Path

from ..wordlist.model import GlossMapping
from .delimited import escape_tsv_cells, write_tsv

# In the order of the fields of `GlossMapping`.
HEADER = ("DATASET", "GLOSS", "CONCEPTICON_ID", "CONCEPTICON_GLOSS", "CERTAINTY", "CANDIDATES")


def write_gloss_mappings(path: Path, mappings: Sequence[GlossMapping]) -> None:
    """Write the mappings, if there are any: unmapped glosses first, then by ascending certainty."""
    if not mappings:
        return
    rows = sorted(mappings, key=lambda mapping: (bool(mapping.concepticon_id), mapping.certainty))
    columns = {
        name: escape_tsv_cells(list(map(str, values))) for name, values in zip(HEADER, zip(*rows))
    }
    write_tsv(path, columns)
