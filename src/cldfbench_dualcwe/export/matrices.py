"""The square distance matrix, for LingPy and SplitsTree."""

from collections.abc import Sequence
from pathlib import Path
from typing import IO

import numpy as np
from numpy.typing import NDArray

from ..run import Run
from ..wordlist.labels import create_nexus_ids
from .delimited import build_distance_lookup, quantize_distances
from .nexus import format_taxa_block, quote_labels


def write_phylip_distances(run: Run, path: Path) -> None:
    with path.open("wb") as file:
        file.write(b" %d\n" % len(run.distances))
        _write_matrix_rows(file, run.language_ids, run.distances, delimiter="\t")


def write_nexus_distances(run: Run, path: Path) -> None:
    taxa = create_nexus_ids(run.wordlist.languages)
    header = (
        f"{format_taxa_block(taxa)}BEGIN DISTANCES;\n  DIMENSIONS NTAX={len(taxa)};\n"
        "  FORMAT TRIANGLE=BOTH DIAGONAL LABELS;\n  MATRIX\n"
    )
    with path.open("wb") as file:
        file.write(header.encode())
        _write_matrix_rows(file, quote_labels(taxa), run.distances, delimiter=" ")
        file.write(b"  ;\nEND;\n")


def _write_matrix_rows(
    file: IO[bytes], labels: Sequence[str], distances: NDArray[np.float32], *, delimiter: str
) -> None:
    lookup = build_distance_lookup(distances.max(), prefix=delimiter)
    for label, row in zip(labels, distances):
        file.write(label.encode() + lookup[quantize_distances(row)].tobytes() + b"\n")
