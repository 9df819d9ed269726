"""Choosing the migration for a run's format version."""

import json
from pathlib import Path
from typing import Any

from ...errors import UserError
from ...run import Run
from ..description import DESCRIPTION_FILE, FORMAT_VERSION
from ..manifest import MANIFEST_FILE
from ..model_files import read_model_file
lazy from . import format_3, formats_1_2


def read_description(directory: Path) -> dict[str, Any]:
    """Read model/run.json of any format, with the keys of the current one."""
    path = directory / DESCRIPTION_FILE
    if not path.is_file():
        raise UserError(f"{directory} is not a run directory: it has no {DESCRIPTION_FILE}.")
    try:
        version = json.loads(path.read_bytes())["format_version"]
        if version > FORMAT_VERSION:  # checked first: a later format may store checksums otherwise
            raise UserError(
                f"The run {directory} has format {version}, and this release reads "
                f"up to {FORMAT_VERSION}. Upgrade cldfbench_dualcwe."
            )
        stored = read_model_file(directory, path.name)
        if version < 3:
            stored = formats_1_2.upgrade_description(directory, stored)
        return format_3.upgrade_description(stored) if version < 4 else stored
    except (ValueError, KeyError, TypeError) as error:
        raise UserError(
            f"The run {directory} is damaged: {DESCRIPTION_FILE} cannot be read."
        ) from error


def read_older_run(directory: Path, description: dict[str, Any]) -> Run:
    """Read a run without a manifest, given the result of `read_description`."""
    version = description["format_version"]
    if version == FORMAT_VERSION:
        raise UserError(f"The run {directory} is damaged: {MANIFEST_FILE} is missing.")
    return (format_3 if version == 3 else formats_1_2).read_run(directory, description)


def may_have_older_annotations(directory: Path) -> bool:
    file_names = (format_3.ANNOTATION_FILE, formats_1_2.COGNATE_FILE)
    return any((directory / "model" / file_name).exists() for file_name in file_names)


def find_older_printed_trees(run: Run, names: list[str]) -> dict[str, str | None]:
    """Map the files that `tree` and `report` drew in an older format to the IDs of their trees.

    The ID is None if the run no longer has the tree.
    """
    tree_ids = sorted(run.trees, key=len, reverse=True)
    printed: dict[str, str | None] = {}
    for name in names:
        directory_name, _, file_name = name.partition("/")
        if directory_name == "print" or name.startswith("figures/tree"):
            printed[name] = next(filter(file_name.startswith, tree_ids), None)
    return printed
