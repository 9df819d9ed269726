"""Discovery of CLDF datasets, and reading of their tables according to the metadata."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from csvw import metadata
from csvw.dsv_dialects import Dialect
from pycldf import Dataset
from pycldf.terms import term_uri

from ..errors import UserError
from .assembly import ATTRIBUTE_PREFIX
from .files import read_text
from .tables import Table, TableSchema, read_table

CONCEPT_SEPARATOR = "\x1f"  # between the values of a multi-valued concept reference
COLUMN_REFERENCE_TEMPLATE = re.compile(r"\{[+#]?(\w+)\}")


class MissingMetadataError(UserError):
    """A directory has no CLDF metadata file."""


def get_cldf_directory(path: Path) -> Path:
    return path / "cldf" if (path / "cldf").is_dir() else path


def open_dataset(path: Path, component: str) -> Dataset:
    """Open the one dataset that has `component`. `path` is a metadata file or a directory."""
    datasets = []
    errors = []
    for file in sorted(get_cldf_directory(path).rglob("*.json")) if path.is_dir() else [path]:
        try:
            datasets.append(_load_metadata(file))
        except UserError as error:
            # Other JSON files in a directory are no error, but malformed metadata is.
            if file == path or (error.__cause__ and "metadata" in file.name.lower()):
                errors.append(error)
    candidates = [dataset for dataset in datasets if component in dataset]
    # A StructureDataset may include the forms in addition to its own tables.
    candidates = [dataset for dataset in candidates if dataset.module == "Wordlist"] or candidates
    if not candidates and errors:
        raise errors[0]
    if not datasets:
        raise MissingMetadataError(f"{path} contains no CLDF metadata file.")
    if not candidates:
        raise UserError(f"{path} is a CLDF {datasets[0].module} without a {component}.")
    if len(candidates) > 1:
        files = ", ".join(str(dataset.directory / dataset.filename) for dataset in candidates)
        raise UserError(f"{path} contains several datasets. Name one of them: {files}")
    [dataset] = candidates
    table_types = [table.common_props.get("dc:conformsTo") for table in dataset.tables]
    if table_types.count(term_uri(component)) > 1:
        raise UserError(f"{path} has more than one {component}.")
    return dataset


def _load_metadata(path: Path) -> Dataset:
    """Load a metadata file. pycldf's discovery silently skips one with a BOM or a syntax error."""
    try:
        data = json.loads(read_text(path))
        if not (isinstance(data, dict) and "cldf.clld.org" in str(data.get("dc:conformsTo"))):
            raise UserError(f"{path} is not a CLDF metadata file.")
        dataset = Dataset(metadata.TableGroup.from_file(path, data))
        if not all(table.url and table.tableSchema.columns for table in dataset.tables):
            raise ValueError("a table has no url or no columns")
        return dataset
    except (ValueError, TypeError, LookupError, AttributeError, AssertionError) as error:
        raise UserError(f"{path} is not valid CLDF metadata: {error}") from error


def get_table_path(dataset: Dataset, table: metadata.Table) -> Path:
    """Return the path of a table's file, or of its ZIP archive if only that exists."""
    path = Path(dataset.directory) / table.url.string
    archive_path = path.with_name(path.name + ".zip")
    return archive_path if not path.exists() and archive_path.exists() else path


def read_component(
    dataset: Dataset, name: str, columns: Mapping[str, str], required: Sequence[str] = ("id",)
) -> Table:
    """Read the component `name`. `columns` maps each key to a CLDF property or a column name.

    Null values and absent columns become "". The values of a multi-valued cell are separated by
    spaces, by CONCEPT_SEPARATOR for the key "concept", and by ";" for a language attribute.
    """
    component = dataset[name]
    column_specs = {key: dataset.get((component, term)) for key, term in columns.items()}
    # A virtual column is not in the file. It has a constant value, or that of another column.
    constants: dict[str, str] = {}
    for key, spec in column_specs.items():
        if spec and spec.virtual:
            template = spec.valueUrl.uri if spec.valueUrl else spec.default or ""
            if reference := COLUMN_REFERENCE_TEMPLATE.fullmatch(template):
                column_specs[key] = dataset.get((component, reference[1]))
            else:
                column_specs[key] = None
                constants[key] = template
    required = [key for key in required if key not in constants]
    aliases = {
        key: [str(alias) for alias in (spec.header, spec.titles) if alias] if spec else []
        for key, spec in column_specs.items()
    }
    schema = TableSchema(
        dialect=component.dialect or dataset.tablegroup.dialect or Dialect(commentPrefix=None),
        column_names=[spec.header for spec in component.tableSchema.columns if not spec.virtual],
    )
    path = get_table_path(dataset, component)
    table = read_table(path, aliases, required, schema)
    assert table is not None
    for key in required:
        if key not in table.columns:
            raise UserError(
                f"{path} has no column for the CLDF property {columns[key]}. Its header "
                "must match the column names in the metadata."
            )
    values = {
        key: _apply_column_spec(cells, column_specs[key], separator=_get_list_separator(key))
        for key, cells in table.columns.items()
    }
    values |= {key: [value] * len(table) for key, value in constants.items()}
    return replace(table, columns={key: values.get(key) or [""] * len(table) for key in columns})


def _get_list_separator(key: str) -> str:
    if key == "concept":
        return CONCEPT_SEPARATOR
    return ";" if key.startswith(ATTRIBUTE_PREFIX) else " "


def _apply_column_spec(cells: list[str], spec: metadata.Column, *, separator: str) -> list[str]:
    """Apply a column's default and null values, and replace its separator with `separator`."""
    if (default := spec.inherit("default")) not in (None, ""):
        cells = [cell or default for cell in cells]
    if null_values := set(spec.inherit_null()) - {""}:
        cells = ["" if cell in null_values else cell for cell in cells]
    if (declared_separator := spec.inherit("separator")) not in (None, separator):
        cells = [cell.replace(declared_separator, separator) for cell in cells]
    return cells
