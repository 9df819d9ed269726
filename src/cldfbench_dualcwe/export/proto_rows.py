"""The reconstructed proto-forms, as the rows of a proto-language in lingpy/wordlist.tsv."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..run import Run
from .reconstruction_records import format_proto_doculect


class ProtoRows(NamedTuple):
    """One entry per row. A doculect has at most one row for each set."""

    doculects: list[str]
    labels: NDArray[np.integer]  # as in COGID or, if `is_morpheme_based`, in COGIDS
    tokens: list[str]
    alignments: list[str]  # may be empty strings
    is_morpheme_based: bool = False


def list_proto_rows(run: Run) -> ProtoRows | None:
    """List the run's proto-forms. None if it has none."""
    if not (reconstruction := run.reconstruction):
        return None
    words = [word for family in reconstruction.families for word in family.protoforms]
    if not words:
        return None
    return ProtoRows(
        doculects=[format_proto_doculect(run, reconstruction.clade)] * len(words),
        labels=np.array([word.label for word in words]),
        tokens=[" ".join(word.segment_names) for word in words],
        alignments=[word.alignment for word in words],
        is_morpheme_based=reconstruction.is_morpheme_based,
    )
