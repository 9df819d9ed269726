"""Selection of the lines of a wide table that hold words, and their conversion to long format."""

from collections.abc import Sequence
from typing import NamedTuple

from ..config.readers import LayoutParameters
from ..wordlist.model import Omission
from .assembly import ATTRIBUTE_PREFIX
from .column_aliases import ATTRIBUTE_ROLES
from .error_cells import ERROR_REASON, ERROR_VALUE
from .header_candidates import HeaderCandidate
from .headers import ColumnAliases, normalize_header
from .options import ReaderOptions
from .raw_wordlist import create_missing_column_error
from .wide_lines import (
    NO_WORDS_REASON,
    Line,
    classify_concept_lines,
    classify_language_line,
    find_filler_value,
    has_concept_metadata_name,
)

IGNORED_REASON = "named in --column ignore"
KEEP_HINT = " (to read it as words, pass --column keep=NAME)"


class WideLayout(NamedTuple):
    header: HeaderCandidate
    row_role: str  # "concept" or "language"
    label_index: int  # of the column that names the rows
    group_names: Sequence[str] = ()  # the upper line of a two-line header


class Block(NamedTuple):
    """Consecutive rows under one header, without the label column."""

    column_names: list[str]
    labels: list[str]
    rows: list[list[str]]
    first_row_index: int


class Entry(NamedTuple):
    row_index: int
    cells: dict[str, str]  # by role or attribute key


def are_segmented(words: list[str], parameters: LayoutParameters) -> bool:
    """Test for a space after nearly every character."""
    text = "".join(words)
    return text.count(" ") > parameters.min_space_fraction * len(text)


class BlockReader:
    """Selects the language lines and concept lines of a block, and records the others."""

    def __init__(
        self,
        block: Block,
        layout: WideLayout,
        aliases: ColumnAliases,
        *,
        options: ReaderOptions,
        parameters: LayoutParameters,
    ) -> None:
        self.omissions: list[Omission] = []
        self._block = block
        self._layout = layout
        self._aliases = aliases
        self._options = options
        self._parameters = parameters
        self._column_role = "language" if layout.row_role == "concept" else "concept"
        self._names = {layout.row_role: block.labels, self._column_role: block.column_names}
        # The lines that are still taken for words, and the attribute lines, by their axis.
        self._indices = {role: list(range(len(names))) for role, names in self._names.items()}
        self._attribute_keys: dict[str, dict[int, str]] = {"language": {}, "concept": {}}

    def read_entries(self) -> list[Entry]:
        self._remove_named_language_lines()
        self._remove_concept_lines()
        self._remove_language_lines()
        labels = [self._block.labels[index] for index in self._indices[self._layout.row_role]]
        labels = list(filter(None, labels))
        if labels and len(labels) >= self._parameters.max_rows_per_label * len(set(labels)):
            header = self._layout.header  # the table is in long format
            raise create_missing_column_error(header.path, self._aliases, header.cells)
        return [
            self._create_entry(language_index, concept_index)
            for language_index, concept_index in self._list_positions()
            if self._get_cell(language_index, concept_index)
        ]

    def _list_positions(self) -> list[tuple[int, int]]:
        """List the pairs of a language index and a concept index, column by column."""
        languages, concepts = self._indices["language"], self._indices["concept"]
        if self._column_role == "language":
            return [(language, concept) for language in languages for concept in concepts]
        return [(language, concept) for concept in concepts for language in languages]

    def _get_cell(self, language_index: int, concept_index: int) -> str:
        if self._column_role == "language":
            return self._block.rows[concept_index][language_index]
        return self._block.rows[language_index][concept_index]

    def _create_entry(self, language_index: int, concept_index: int) -> Entry:
        cells = {
            "language": self._names["language"][language_index],
            "concept": self._names["concept"][concept_index],
            "form": self._get_cell(language_index, concept_index),
        }
        for index, key in self._attribute_keys["concept"].items():
            cells[key] = self._get_cell(language_index, index)
        for index, key in self._attribute_keys["language"].items():
            cells[key] = self._get_cell(index, concept_index)
        row_index = concept_index if self._column_role == "language" else language_index
        return Entry(row_index=self._block.first_row_index + row_index, cells=cells)

    def _get_lines(self, role: str) -> list[Line]:
        """Return the remaining lines of one axis, with the cells of the other's remaining lines."""
        languages, concepts = self._indices["language"], self._indices["concept"]
        if role == "language":
            cell_lists = [[self._get_cell(line, other) for other in concepts] for line in languages]
        else:
            cell_lists = [[self._get_cell(other, line) for other in languages] for line in concepts]
        names = [self._names[role][index] for index in self._indices[role]]
        return list(map(Line, names, cell_lists))

    def _remove_lines(self, role: str, lines: list[Line], reasons: list[str]) -> None:
        """Remove the lines that have a reason, unless the user keeps them, and the attributes."""
        described_role = "language" if role == "concept" else "concept"
        role_by_name = {
            normalize_header(alias): attribute_role
            for attribute_role in ATTRIBUTE_ROLES[described_role]
            for alias in self._aliases[attribute_role]
        }
        kept_names = set(map(normalize_header, self._options.kept_names))
        ignored_names = set(map(normalize_header, self._options.ignored_names))
        kind = "column" if role == self._column_role else "row"
        remaining_indices = []
        for index, line, reason in zip(self._indices[role], lines, reasons):
            name = normalize_header(line.name)
            attribute_role = role_by_name.get(name)
            # "family" may be a concept, which its cells decide if it is a row.
            if attribute_role and (reason or kind == "column" or attribute_role != "family"):
                self._attribute_keys[role][index] = attribute_role
                continue
            if name and name in ignored_names:
                reason = IGNORED_REASON
            elif ERROR_VALUE.fullmatch(line.name):
                reason = ERROR_REASON
            elif kind == "column" and not line.name:
                reason = "it has no header"
            elif reason and name in kept_names:
                reason = ""
            elif reason:
                if role == "concept" and reason == NO_WORDS_REASON:
                    self._attribute_keys[role][index] = ATTRIBUTE_PREFIX + line.name
                reason += KEEP_HINT
            if not reason:
                remaining_indices.append(index)
            elif any(line.cells):
                offset = 1 + (index >= self._layout.label_index)
                item = line.name or (f"number {index + offset}" if kind == "column" else "unnamed")
                self.omissions.append(Omission(kind=kind, item=item, reason=reason, form_count=0))
        self._indices[role] = remaining_indices

    def _remove_named_language_lines(self) -> None:
        lines = self._get_lines("language")
        reasons = [
            NO_WORDS_REASON if has_concept_metadata_name(line.name) else "" for line in lines
        ]
        self._remove_lines("language", lines, reasons)

    def _remove_concept_lines(self) -> None:
        lines = self._get_lines("concept")
        reasons = classify_concept_lines(
            lines, are_columns=self._column_role == "concept", parameters=self._parameters
        )
        self._remove_lines("concept", lines, reasons)

    def _remove_language_lines(self) -> None:
        self._clear_fillers()
        lines = self._get_lines("language")
        concept_names = [self._names["concept"][index] for index in self._indices["concept"]]
        is_phonetic = (
            self._options.prefers_ipa
            or self._options.is_asjp
            or are_segmented([cell for line in lines for cell in line.cells], self._parameters)
        )
        reasons = [
            classify_language_line(
                line, concept_names, is_phonetic=is_phonetic, parameters=self._parameters
            )
            for line in lines
        ]
        self._remove_lines("language", lines, reasons)

    def _clear_fillers(self) -> None:
        """Empty the cells in which a sparsely filled language has its own placeholder."""
        for language_index, line in zip(self._indices["language"], self._get_lines("language")):
            if not (filler := find_filler_value(line.values, self._parameters)):
                continue
            for concept_index, cell in zip(self._indices["concept"], line.cells):
                if cell == filler and self._column_role == "language":
                    self._block.rows[concept_index][language_index] = ""
                elif cell == filler:
                    self._block.rows[language_index][concept_index] = ""
            reason = "one language has it for so many concepts that it is read as a placeholder"
            count = line.cells.count(filler)
            self.omissions.append(
                Omission("value", filler, reason, count, f"{line.name}: {filler}")
            )
