"""The metadata file that describes a run's tables as a CLDF Wordlist."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import pycldf
from csvw.dsv_dialects import Dialect
from csvw.metadata import Link

from ...run import Run
from ..score_tables import declare_score_tables
from .ages import declare_age_tables
from .cognates import declare_cognate_tables, declare_loan_tables
from .correspondences import declare_correspondence_tables
from .distances import DISTANCE_TABLE_FILE, declare_distance_table
from .evidence import declare_evidence_tables
from .reconstruction import declare_reconstruction_tables
from .trees import declare_tree_tables
from .wordlist import declare_wordlist_tables

METADATA_FILE = "cldf-metadata.json"
DEFAULT_TITLE_PREFIX = "DualCWE run on "


def write_metadata(
    run: Run, directory: Path, *, properties: Mapping[str, Any], resolve_url: Callable[[str], str]
) -> None:
    """Write the schema of every table that the run has.

    `properties` override the generated ones. `resolve_url` maps a table's default file name to
    the one under which it is stored.
    """
    tables = {
        **declare_wordlist_tables(run),
        DISTANCE_TABLE_FILE: declare_distance_table(run),
        **declare_tree_tables(run),
        **declare_cognate_tables(run),
        **declare_correspondence_tables(run),
        **declare_loan_tables(run),
        **declare_reconstruction_tables(run),
        **declare_evidence_tables(run),
        **declare_age_tables(run),
        **declare_score_tables(run.evaluation),
    }
    dataset = _create_empty_dataset(run, directory)
    overrides = dict(properties)
    # A generated title lists the input datasets, which may have changed since.
    if str(overrides.get("dc:title")).startswith(DEFAULT_TITLE_PREFIX):
        del overrides["dc:title"]
    dataset.properties.update(overrides)
    for url, table in tables.items():
        table.add_to_dataset(dataset, url)
    _rename_tables(dataset, resolve_url)
    dataset.write_metadata(directory / METADATA_FILE)


def _create_empty_dataset(run: Run, directory: Path) -> pycldf.Dataset:
    dataset = pycldf.Wordlist.in_dir(directory, empty_tables=True)
    dataset.tablegroup.dialect = Dialect(commentPrefix=None, trim="true")
    dataset.properties.pop("dc:source", None)
    input_ids = ", ".join(input_dataset.id for input_dataset in run.wordlist.inputs)
    dataset.properties["dc:title"] = DEFAULT_TITLE_PREFIX + input_ids
    dataset.properties["prov:wasGeneratedBy"] = [
        {"dc:title": package, "dc:description": version}
        for package, version in run.provenance.versions.items()
    ]
    return dataset


def _rename_tables(dataset: pycldf.Dataset, resolve_url: Callable[[str], str]) -> None:
    """Point tables and foreign keys to the generated file, where the user has edited a table."""
    links = {str(table.url): Link(resolve_url(str(table.url))) for table in dataset.tables}
    for table in dataset.tables:
        table.url = links[str(table.url)]
        for foreign_key in table.tableSchema.foreignKeys:
            foreign_key.reference.resource = links[str(foreign_key.reference.resource)]
