"""Declarations of CLDF tables, which hold each column's schema together with its values."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pycldf import Dataset
from pycldf.terms import term_uri

from ...util.string_column import StringColumn
from ..delimited import (
    DECIMAL_PLACES,
    Cells,
    escape_formulas,
    format_decimals,
    format_integers,
    write_csv,
)

# A long column is passed as a function, so that writing only the metadata does not compute it.
type ColumnValues = Iterable | Callable[[], Iterable]

BOOLEAN_STRINGS = ["false", "true", ""]  # the last is for a missing value


@dataclass(frozen=True, kw_only=True)
class Column:
    datatype: str
    values: ColumnValues
    formatter: Callable[[Iterable], Cells]
    term: str = ""  # the local name of a CLDF property
    description: str = ""
    separator: str = ""  # between the items of a list-valued cell
    foreign_table: str = ""  # the URL of the table that the values refer to

    def format_cells(self) -> Cells:
        return self.formatter(self.values() if callable(self.values) else self.values)

    def build_schema(self, name: str) -> dict[str, str]:
        """Build the CSVW description of the column."""
        properties = {
            "datatype": self.datatype,
            "propertyUrl": self.term and term_uri(self.term),
            "dc:description": self.description,
            "separator": self.separator,
        }
        return {"name": name} | {key: value for key, value in properties.items() if value}


@dataclass(frozen=True, kw_only=True)
class Table:
    columns: Mapping[str, Column]
    component: str = ""  # the local name of a CLDF component
    description: str = ""
    allow_zip: bool = True

    def add_to_dataset(self, dataset: Dataset, url: str) -> None:
        column_schemas = [column.build_schema(name) for name, column in self.columns.items()]
        schema: dict[str, Any] = {
            "url": url,
            "tableSchema": {"columns": column_schemas, "primaryKey": ["ID"]},
        }
        if self.component:
            schema["dc:conformsTo"] = term_uri(self.component)
        if self.description:
            schema["dc:description"] = self.description
        dataset.add_component(schema)
        for name, column in self.columns.items():
            if column.foreign_table:
                dataset.add_foreign_key(url, name, column.foreign_table)


def write_tables(directory: Path, tables: Mapping[str, Table]) -> None:
    """Write each table as CSV, under the file name that is its key."""
    for file_name, table in tables.items():
        columns = {name: column.format_cells() for name, column in table.columns.items()}
        write_csv(directory / file_name, columns, allow_zip=table.allow_zip)


def declare_strings(
    values: ColumnValues,
    *,
    term: str = "",
    description: str = "",
    separator: str = "",
    datatype: str = "string",
) -> Column:
    return Column(
        datatype=datatype,
        values=values,
        formatter=escape_formulas,
        term=term,
        description=description,
        separator=separator,
    )


def declare_categories(
    labels: Iterable[str], label_indices: NDArray[np.integer], *, term: str = ""
) -> Column:
    """Declare a dictionary-encoded column, whose rows are `labels[label_indices]`."""

    def format_labels(values: Iterable[str]) -> StringColumn:
        return escape_formulas(values).select_rows(label_indices)

    return Column(datatype="string", values=labels, formatter=format_labels, term=term)


def declare_foreign_key(values: ColumnValues, *, table: str) -> Column:
    """Declare a foreign key that has no CLDF property. pycldf links the others itself."""
    return Column(datatype="string", values=values, formatter=escape_formulas, foreign_table=table)


def declare_decimals(
    values: ColumnValues,
    *,
    term: str = "",
    description: str = "",
    decimal_places: int = DECIMAL_PLACES,
) -> Column:
    return Column(
        datatype="decimal",
        values=values,
        formatter=partial(format_decimals, decimal_places=decimal_places),
        term=term,
        description=description,
    )


def declare_integers(values: ColumnValues, *, description: str = "") -> Column:
    """Declare a column of rounded numbers, in which None and NaN are empty cells."""
    return Column(
        datatype="integer",
        values=values,
        formatter=partial(format_decimals, decimal_places=0),
        description=description,
    )


def declare_booleans(values: ColumnValues, *, term: str = "", description: str = "") -> Column:
    return Column(
        datatype="boolean",
        values=values,
        formatter=_format_booleans,
        term=term,
        description=description,
    )


def declare_row_ids(row_count: int) -> Column:
    """Declare an ID column that numbers the rows from 1."""
    return declare_strings(lambda: format_integers(np.arange(row_count) + 1), term="id")


def _format_booleans(values: Iterable[bool | None]) -> StringColumn:
    string_indices = np.nan_to_num(np.asarray(values, float), nan=BOOLEAN_STRINGS.index(""))
    return StringColumn.from_strings(BOOLEAN_STRINGS).select_rows(string_indices.astype(int))
