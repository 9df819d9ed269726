"""Reading of the wide format, which has concepts on one axis and languages on the other."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import accumulate, pairwise

from ..config.readers import LayoutParameters
from ..errors import UserError
from ..wordlist.omissions import describe_omissions
from .error_cells import clear_error_cells
from .headers import ColumnAliases, normalize_header
from .options import ReaderOptions
from .raw_wordlist import RawWordlist
from .wide_blocks import Block, BlockReader, WideLayout, are_segmented

LAYOUT_DESCRIPTIONS = {
    "concept": "one column for each language",
    "language": "one row for each language",
}


def read_wide_table(
    layout: WideLayout, aliases: ColumnAliases, options: ReaderOptions, parameters: LayoutParameters
) -> RawWordlist:
    """Read a wide table, and convert it to long format."""
    table = layout.header.file.read_columns()
    assert table is not None
    columns = list(table.columns.values())
    omissions = []
    for name, cells in zip(table.header, columns):
        omissions += clear_error_cells(cells, name, table.locate_row)
    names = table.header
    if layout.group_names:
        names = _name_grouped_columns(layout, aliases, options)
    entries = []
    for block in _split_blocks(names, columns, layout.label_index):
        reader = BlockReader(block, layout, aliases, options=options, parameters=parameters)
        entries += reader.read_entries()
        omissions += reader.omissions
    if not entries:
        details = "".join(f" {line}." for line in describe_omissions(omissions))
        raise UserError(f"{layout.header.path} has no forms.{details}")

    keys = dict.fromkeys(key for entry in entries for key in entry.cells)
    long_columns = {key: [entry.cells.get(key, "") for entry in entries] for key in keys}
    if are_segmented(long_columns["form"], parameters):
        long_columns["segments"] = long_columns.pop("form")
    return RawWordlist(
        columns=long_columns,
        locate_row=lambda form_index: table.locate_row(entries[form_index].row_index),
        omissions=list(dict.fromkeys(omissions)),
        layout=LAYOUT_DESCRIPTIONS[layout.row_role],
    )


def _fill_blank_name(previous_name: str, name: str) -> str:
    return name or previous_name


def _name_grouped_columns(
    layout: WideLayout, aliases: ColumnAliases, options: ReaderOptions
) -> list[str]:
    """Give each language's name to its preferred word column, and mark its others as notes."""
    subnames = layout.header.cells
    padded_names = [*layout.group_names, *[""] * len(subnames)][: len(subnames)]
    group_names = list(accumulate(padded_names, _fill_blank_name))
    roles = ["ipa", "form"] if options.prefers_ipa else ["form", "ipa"]
    roles = ["asjp", *roles] if options.is_asjp else ["segments", *roles]
    preferences = [normalize_header(alias) for role in roles for alias in aliases[role]]
    word_names = defaultdict(list)
    for group_name, name in zip(group_names, layout.header.names):
        if name in preferences:
            word_names[group_name].append(name)

    def name_column(group_name: str, subname: str) -> str:
        if group_name not in word_names:
            return subname or group_name
        is_preferred = normalize_header(subname) == min(
            word_names[group_name], key=preferences.index
        )
        return group_name if is_preferred else f"{group_name}: {subname} (notes)"

    return list(map(name_column, group_names, subnames))


def _split_blocks(names: list[str], columns: list[list[str]], label_index: int) -> list[Block]:
    """Split a table at each further header, under which the rows or the columns repeat."""

    def drop_label(cells: Sequence[str]) -> list[str]:
        return [*cells[:label_index], *cells[label_index + 1 :]]

    def repeats_values(values: Sequence[str], earlier_values: Sequence[str]) -> bool:
        distinct_values = set(values) - {""}
        return 2 * len(distinct_values.intersection(earlier_values)) > len(distinct_values)

    labels = columns[label_index]
    rows = [drop_label(row) for row in zip(*columns)]
    column_names = drop_label(names)
    corner = normalize_header(names[label_index])
    corner_indices = [
        index for index, label in enumerate(labels) if normalize_header(label) == corner
    ]
    header_indices = [
        index
        for index, end in pairwise([*corner_indices, len(labels)])
        if repeats_values(rows[index], column_names)
        or (
            end - index > 2 and repeats_values(labels[index + 1 : end], labels[: corner_indices[0]])
        )
    ]
    return [
        Block(
            column_names=rows[index] if index >= 0 else column_names,
            labels=labels[index + 1 : end],
            rows=rows[index + 1 : end],
            first_row_index=index + 1,
        )
        for index, end in pairwise([-1, *header_indices, len(labels)])
    ]
