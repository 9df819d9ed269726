"""Binary character matrices in NEXUS and PHYLIP format, for BEAST, MrBayes and IQ-TREE."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ..phylo.characters import BinaryCharacters, format_matrix_rows, write_phylip
from ..util.files import write_text
from ..wordlist.identifiers import sanitize_ids
from ..wordlist.labels import create_ascii_ids, create_nexus_ids
from ..wordlist.model import Concept, Wordlist

MAX_MATRIX_CELLS = 200_000_000
MRBAYES_BLOCK = "BEGIN MRBAYES;\n  lset coding=noabsencesites rates=gamma;\nEND;\n"


def write_character_matrices(
    directory: Path, wordlist: Wordlist, characters: BinaryCharacters
) -> list[str]:
    """Write the matrix for each program, or return a note if it exceeds MAX_MATRIX_CELLS."""
    language_indices = np.flatnonzero(characters.is_known.any(1))
    if len(language_indices) * len(characters.concept_indices) > MAX_MATRIX_CELLS:
        return ["No character matrix: it would be too large. Train on one --clade."]
    matrix = characters.drop_unattested_languages().to_matrix()
    language_ids = [wordlist.languages[index].id for index in language_indices]
    write_phylip(directory / "characters.phy", language_ids, matrix)

    # The characters of one concept are adjacent, and form one character set.
    concept_indices, charset_starts, charset_sizes = np.unique(
        characters.concept_indices, return_index=True, return_counts=True
    )
    charset_names = _create_charset_names([wordlist.concepts[index] for index in concept_indices])
    label_prefixes = np.repeat([f"{name}_" for name in charset_names], charset_sizes)
    character_labels = np.char.add(label_prefixes, characters.states.astype(str))
    charsets = "".join(
        f"  CHARSET {name} = {start + 1}-{start + size};\n"
        for name, start, size in zip(charset_names, charset_starts, charset_sizes)
    )
    nexus_ids = create_nexus_ids(wordlist.languages)
    taxa = [nexus_ids[index] for index in language_indices]
    label_list = _format_label_list(character_labels, separator=",\n")
    data_block = _format_data_block(
        taxa,
        matrix,
        datatype='STANDARD SYMBOLS="01"',
        label_section=f"CHARSTATELABELS\n{label_list}\n  ;",
    )
    write_text(directory / "characters.nex", f"{data_block}BEGIN SETS;\n{charsets}END;\n")

    # MrBayes corrects for ascertainment itself and reads no labels, so those go into a comment.
    is_observed = characters.states > 0
    label_list = _format_label_list(character_labels[is_observed], separator="\n")
    ascii_ids = create_ascii_ids(wordlist.languages)
    data_block = _format_data_block(
        [ascii_ids[index] for index in language_indices],
        matrix[:, is_observed],
        datatype="RESTRICTION",
        label_section=f"[\n{label_list}\n  ]",
    )
    write_text(directory / "mrbayes.nex", data_block + MRBAYES_BLOCK)
    return []


def _create_charset_names(concepts: Sequence[Concept]) -> list[str]:
    """Convert concept names to unique ASCII tokens that NEXUS reads without quotes."""
    ascii_names = (concept.name.encode("ascii", "ignore").decode() for concept in concepts)
    return sanitize_ids(f"c_{name}".replace("-", "_") for name in ascii_names)


def _format_label_list(labels: NDArray[np.str_], *, separator: str) -> str:
    return separator.join(f"    {number} {label}" for number, label in enumerate(labels, 1))


def _format_data_block(
    taxa: list[str], matrix: NDArray[np.uint8], *, datatype: str, label_section: str
) -> str:
    """Format a matrix of shape (taxon_count, character_count) as a NEXUS DATA block."""
    return (
        f"#NEXUS\nBEGIN DATA;\n  DIMENSIONS NTAX={len(taxa)} NCHAR={matrix.shape[1]};\n"
        f"  FORMAT DATATYPE={datatype} MISSING=? GAP=-;\n  {label_section}\n"
        f"  MATRIX\n{''.join(format_matrix_rows(taxa, matrix))}  ;\nEND;\n"
    )
