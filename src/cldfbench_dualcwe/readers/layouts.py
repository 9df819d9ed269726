"""Detection of a table's header line and layout. Where two readings are plausible, it stops."""

from collections import Counter
from pathlib import Path
from typing import NamedTuple

from ..config.readers import LAYOUT_PARAMETERS, LayoutParameters
from ..errors import UserError
from ..wordlist.glosses import compute_gloss_fraction
from .column_aliases import (
    FALLBACK_CONCEPT_ALIAS,
    WORD_ROLES,
    build_column_aliases,
    list_word_aliases,
)
from .header_candidates import (
    HeaderCandidate,
    count_distinct_values,
    find_first_full_line,
    list_header_candidates,
)
from .headers import normalize_header
from .long_format import read_long_table
from .options import ReaderOptions
from .raw_wordlist import MAX_LISTED_ITEMS, RawWordlist, create_missing_column_error, format_names
from .wide_blocks import WideLayout
from .wide_format import read_wide_table
from .wide_lines import is_gloss_language

OTHER_ROLE = {"concept": "language", "language": "concept"}
MAX_HEADER_LINES = 3  # the alias of the label column may be in any line of a multi-line header


class LongLayout(NamedTuple):
    header: HeaderCandidate
    concept_aliases: list[str]


def has_wordlist_header(path: Path, options: ReaderOptions) -> bool:
    aliases = build_column_aliases(options)
    label_aliases = [*aliases["concept"], *aliases["language"], FALLBACK_CONCEPT_ALIAS]
    return any(
        candidate.width > 1 and candidate.has_column(label_aliases)
        for candidate in list_header_candidates(path)
    )


def read_raw_wordlist(
    path: Path,
    options: ReaderOptions,
    *,
    default_language: str,
    parameters: LayoutParameters = LAYOUT_PARAMETERS,
) -> RawWordlist:
    """Read a table in long or wide format. `default_language` names a single-language list."""
    detector = _LayoutDetector(path, options, parameters)
    layout = detector.detect_layout()
    if isinstance(layout, WideLayout):
        return read_wide_table(layout, detector.aliases, options, parameters)
    aliases = detector.aliases | {"concept": layout.concept_aliases}
    return read_long_table(
        layout.header, aliases, options, default_language=default_language, parameters=parameters
    )


class _LayoutDetector:
    def __init__(self, path: Path, options: ReaderOptions, parameters: LayoutParameters) -> None:
        self.aliases = build_column_aliases(options)
        self._path = path
        self._assigned_headers = options.headers_by_role
        self._parameters = parameters
        self._candidates = list_header_candidates(path)
        self._word_aliases = list_word_aliases(self.aliases)
        named_headers = [
            *options.ignored_names,
            *options.kept_names,
            *(header for headers in options.headers_by_role.values() for header in headers),
        ]
        has_fallback = "concept" not in options.headers_by_role and (
            FALLBACK_CONCEPT_ALIAS.lower() not in map(normalize_header, named_headers)
        )
        self._fallback_aliases = [FALLBACK_CONCEPT_ALIAS] if has_fallback else []

    def detect_layout(self) -> LongLayout | WideLayout:
        layout = (
            self._find_numbered_label_column()
            or self._find_long_layout(has_language=True)
            or self._find_grouped_columns()
            or self._find_long_layout(has_language=False)
            or self._find_named_label_column()
            or self._infer_label_column()
        )
        if layout:
            return layout
        all_aliases = [*self.aliases["language"], *self.aliases["concept"], *self._word_aliases]
        header = next(
            (line for line in self._candidates if line.width > 1 and line.has_column(all_aliases)),
            find_first_full_line(self._candidates),
        )
        raise create_missing_column_error(self._path, self.aliases, header.cells if header else [])

    def _allows_row_role(self, role: str) -> bool:
        """Test whether the user's assignments allow a wide table whose rows have this role."""
        return self._assigned_headers.keys().isdisjoint({OTHER_ROLE[role], *WORD_ROLES})

    def _find_numbered_label_column(self) -> WideLayout | None:
        """Apply an assignment such as `language=1`, which names a column by its position."""
        header = find_first_full_line(self._candidates)
        for role in filter(self._allows_row_role, OTHER_ROLE):
            [name, *_] = self._assigned_headers.get(role, [""])
            is_position = name.isdecimal() and header and name not in header.cells
            if header and is_position and 1 <= int(name) <= len(header.cells):
                return WideLayout(header=header, row_role=role, label_index=int(name) - 1)
        return None

    def _find_long_layout(self, *, has_language: bool) -> LongLayout | None:
        """Find the header of a table with one row per form, for several languages or for one."""
        if not has_language and "language" in self._assigned_headers:
            return None
        required_aliases = self.aliases["language"] if has_language else self._word_aliases
        for candidate in self._candidates:
            if not candidate.has_column(required_aliases):
                continue
            if candidate.has_column(self.aliases["concept"]):
                concept_aliases = self.aliases["concept"]
            elif candidate.has_column(self._word_aliases) and self._is_fallback_header(candidate):
                concept_aliases = self._fallback_aliases
            else:
                continue
            is_title = (
                has_language
                and candidate.width == 2
                and any(
                    other.width > 2 and other.has_column(concept_aliases)
                    for other in self._candidates
                )
            )
            if not is_title and not self._is_row_of_glosses(candidate):
                return LongLayout(header=candidate, concept_aliases=concept_aliases)
        return None

    def _is_row_of_glosses(self, candidate: HeaderCandidate) -> bool:
        """Test for a row of concepts, some of which are aliases, as "word" and "meaning" are."""
        other_names = [
            cell for cell in candidate.cells if cell and not _is_alias(cell, self.aliases)
        ]
        if len(other_names) < self._parameters.min_gloss_row_width:
            return False
        # A long table may have many columns like "note" and "age", but has glosses below one.
        concept_index = candidate.find_column([*self.aliases["concept"], *self._fallback_aliases])
        concepts = candidate.get_cells_below(concept_index or 0)
        return (
            compute_gloss_fraction(other_names) - _compute_label_gloss_fraction(concepts)
            >= self._parameters.min_gloss_row_fraction
        )

    def _is_fallback_header(self, candidate: HeaderCandidate) -> bool:
        """Test whether "English" heads a column of glosses, and is not the label of a row."""
        column_index = candidate.find_column(self._fallback_aliases)
        if column_index is None:
            return False
        has_row_above = any(
            2 * count_distinct_values(row) > candidate.width and count_distinct_values(row) > 1
            for row in candidate.rows[: candidate.row_index]
        )
        return not has_row_above or (
            _compute_label_gloss_fraction(candidate.get_cells_below(column_index))
            >= self._parameters.min_gloss_fraction_difference
        )

    def _find_grouped_columns(self) -> WideLayout | None:
        """Find a two-line header: languages above, and the same word column under each."""
        if not self._allows_row_role("concept"):
            return None
        word_names = set(map(normalize_header, self._word_aliases))
        label_aliases = [*self.aliases["concept"], *self._fallback_aliases]
        for lower in self._candidates:
            name_counts = Counter(name for name in lower.names if name in word_names)
            if max(name_counts.values(), default=0) < 2 or not lower.row_index:
                continue
            upper = next(
                candidate
                for candidate in self._candidates
                if candidate.rows is lower.rows and candidate.row_index == lower.row_index - 1
            )
            for line in (lower, upper):
                if upper.width > 1 and (index := line.find_column(label_aliases)) is not None:
                    return WideLayout(lower, "concept", index, group_names=upper.cells)
        return None

    def _find_named_label_column(self) -> WideLayout | None:
        """Find a wide table by the header of its label column, and check that against the cells."""
        layouts = [layout for line in self._candidates if (layout := self._match_label(line))]
        # A line of two cells above a wider table is metadata, such as "Language: Abui".
        layouts = [layout for layout in layouts if layout.header.width > 2] or layouts
        if not layouts:
            return None
        last_index = layouts[0].header.row_index + MAX_HEADER_LINES
        layouts = [layout for layout in layouts if layout.header.row_index < last_index]
        layouts.sort(key=lambda layout: layout.row_role != "concept")
        for layout in layouts:
            if layout.row_role in self._assigned_headers or not self._is_transposed(layout):
                return layout
        layout = layouts[0]
        name = layout.header.cells[layout.label_index]
        other_role = OTHER_ROLE[layout.row_role]
        raise UserError(
            f"{self._path}, line {layout.header.line.line_number}: the column {name!r} seems to "
            f"hold {other_role}s ({_format_labels(layout)}), not {layout.row_role}s. Pass "
            f"--column '{other_role}={name}' if so, and else --column '{layout.row_role}={name}'."
        )

    def _match_label(self, candidate: HeaderCandidate) -> WideLayout | None:
        """Find the leftmost label column of a line that is not a data row."""
        if candidate.width < 2:
            return None
        indices = {
            role: index
            for role in filter(self._allows_row_role, OTHER_ROLE)
            if (index := candidate.find_column(self.aliases[role])) is not None
        }
        if not indices and self._allows_row_role("concept") and self._is_fallback_header(candidate):
            indices = {"concept": candidate.names.index(FALLBACK_CONCEPT_ALIAS.lower())}
        if not indices:
            return None
        role = min(indices, key=indices.__getitem__)
        # Below other glosses, "language" or "meaning" is one more concept.
        labels_above = list(filter(None, candidate.get_cells_above(indices[role])))
        is_data_row = (
            role not in self._assigned_headers
            and len(labels_above) >= self._parameters.min_label_count
            and _compute_label_gloss_fraction(labels_above)
            >= self._parameters.min_gloss_row_fraction
        )
        return None if is_data_row else WideLayout(candidate, role, indices[role])

    def _is_transposed(self, layout: WideLayout) -> bool:
        """Test whether the glosses are on the axis that should hold the languages."""
        labels = layout.header.get_cells_below(layout.label_index)
        names = layout.header.cells[layout.label_index + 1 :]
        concepts, languages = (labels, names) if layout.row_role == "concept" else (names, labels)
        difference = _compute_label_gloss_fraction(languages) - _compute_label_gloss_fraction(
            concepts
        )
        return (
            count_distinct_values(languages) >= self._parameters.min_label_count
            and difference >= self._parameters.min_contradicting_difference
        )

    def _infer_label_column(self) -> WideLayout | None:
        """Infer the orientation of a table with an empty corner from which axis has glosses."""
        header = find_first_full_line(self._candidates)
        if not header or not all(map(self._allows_row_role, OTHER_ROLE)):
            return None
        index = next(
            (
                index
                for index, name in enumerate(header.names)
                if not name and _has_text_below(header, index)
            ),
            None,
        )
        if index is None:
            return None
        difference = _compute_label_gloss_fraction(
            header.get_cells_below(index)
        ) - _compute_label_gloss_fraction(header.cells)
        # An unnamed column after named ones may hold notes, so only glosses make it the labels.
        if any(header.names[:index]) and difference < self._parameters.min_contradicting_difference:
            return None
        layout = WideLayout(header, "concept" if difference > 0 else "language", index)
        if abs(difference) < self._parameters.min_gloss_fraction_difference:
            raise UserError(
                f"{self._path}, line {header.line.line_number}: column {index + 1} has no header, "
                f"and its cells ({_format_labels(layout)}) may be languages or concepts. Type "
                "Language or Concept in the top left cell, or pass "
                f"--column language={index + 1} or --column concept={index + 1}."
            )
        return layout


def _is_alias(name: str, aliases: dict[str, list[str]]) -> bool:
    key = normalize_header(name)
    return any(key == normalize_header(alias) for names in aliases.values() for alias in names)


def _has_text_below(header: HeaderCandidate, column_index: int) -> bool:
    cells = header.get_cells_below(column_index)
    return 2 * sum(any(map(str.isalpha, cell)) for cell in cells) > len(cells)


def _format_labels(layout: WideLayout) -> str:
    labels = layout.header.get_cells_below(layout.label_index)
    return format_names(list(filter(None, labels))[:MAX_LISTED_ITEMS], MAX_LISTED_ITEMS)


def _compute_label_gloss_fraction(cells: list[str]) -> float:
    """Compute the fraction of distinct values that are glosses. "English" does not count as one."""
    values = list(set(cells) - {""})
    others = [value for value in values if not is_gloss_language(value)]
    return compute_gloss_fraction(others) * len(others) / max(len(values), 1)
