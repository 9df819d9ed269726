"""Binary character matrices, the input of likelihood and parsimony programs."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

ABSENT, PRESENT, UNKNOWN = range(3)
STATE_SYMBOLS = np.frombuffer(b"01?", np.uint8)  # indexed by those three values
STATE_BITS = 32  # a character's sort key has its concept above these bits and its state in them


@dataclass(frozen=True)
class BinaryCharacters:
    """A sparse matrix with one character for each state, such as a cognate set, of each concept."""

    concept_indices: NDArray[np.int64]  # (character_count,), ascending
    states: NDArray[np.int64]  # (character_count,); 0 for an all-absent ascertainment column
    presences: NDArray[np.intp]  # (2, presence_count): language indices and character indices
    is_known: NDArray[np.bool_]  # (language_count, concept_count)

    @classmethod
    def from_observations(
        cls,
        language_indices: NDArray[np.integer],
        concept_indices: NDArray[np.integer],
        states: NDArray[np.integer],
        *,
        shape: tuple[int, int],
        ascertainment: bool = False,
    ) -> BinaryCharacters:
        """Binarize observed `states`, which start at 1. `shape` is that of `is_known`.

        With `ascertainment`, each concept starts with an all-absent column, as BEAST's
        ascertainment correction requires.
        """
        keys = concept_indices.astype(np.int64) << STATE_BITS | states
        if ascertainment:
            character_keys = np.unique(np.append(keys, keys >> STATE_BITS << STATE_BITS))
        else:
            character_keys = np.unique(keys)
        is_known = np.zeros(shape, bool)
        is_known[language_indices, concept_indices] = True
        return cls(
            concept_indices=character_keys >> STATE_BITS,
            states=character_keys & ((1 << STATE_BITS) - 1),
            presences=np.stack([language_indices, np.searchsorted(character_keys, keys)]),
            is_known=is_known,
        )

    def drop_unattested_languages(self) -> BinaryCharacters:
        """Remove the languages that have no known concept, and renumber the others."""
        is_attested = self.is_known.any(1)
        new_indices = np.cumsum(is_attested) - 1
        language_indices, character_indices = self.presences
        presences = np.stack([new_indices[language_indices], character_indices])
        return replace(self, presences=presences, is_known=self.is_known[is_attested])

    def to_matrix(self) -> NDArray[np.uint8]:
        """Build the (language_count, character_count) matrix of ABSENT, PRESENT and UNKNOWN."""
        is_known = self.is_known[:, self.concept_indices]
        matrix = np.where(is_known, np.uint8(ABSENT), np.uint8(UNKNOWN))
        matrix[*self.presences] = PRESENT
        return matrix


def format_matrix_rows(labels: Sequence[str], matrix: NDArray[np.uint8]) -> Iterator[str]:
    """Format one PHYLIP or NEXUS line per row. Labels are unquoted, as MrBayes requires."""
    width = max(map(len, labels))
    for label, row in zip(labels, matrix):
        yield f"{label:{width}} {STATE_SYMBOLS[row].tobytes().decode()}\n"


def write_phylip(path: Path, labels: Sequence[str], matrix: NDArray[np.uint8]) -> None:
    """Write the result of `BinaryCharacters.to_matrix` in the relaxed PHYLIP format."""
    with path.open("w", encoding="utf-8", newline="\n") as file:
        file.write(f"{len(labels)} {matrix.shape[1]}\n")
        file.writelines(format_matrix_rows(labels, matrix))
