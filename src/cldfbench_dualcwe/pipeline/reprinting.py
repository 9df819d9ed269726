"""Writing the files in print/ again, for a run that replaces the one that they show."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from ..errors import UserError
from ..run import Run
from ..storage.checksums import list_files
from ..storage.manifest import read_manifest
from ..util.formatting import format_truncated_list
from .colours import get_colour_values
from .exports import ExportTask
from .synchronization import list_tree_sources
lazy from .tree_printing import PrintOptions, validate_print_options, write_print_files


def create_print_request(options: PrintOptions, colour: str) -> dict[str, Any] | None:
    """Convert `options` to JSON values. None if they depend on a table outside the run.

    The name `colour` of a column takes the place of its values.
    """
    if options.colour_table is not None:
        return None
    return vars(options) | {"colour_values": colour}


def iter_reprint_tasks(run: Run) -> Iterator[ExportTask]:
    """Yield a task for each tree printed in `run.path` that the unsaved `run` can print too."""
    names_by_request: dict[str, list[str]] = {}
    requests = {}
    with suppress(UserError):  # a damaged run may be replaced
        for record in read_manifest(run.path).files.values():
            if record.request and (run.path / record.default_name).exists():
                requests[repr(record.request)] = record.request
                names_by_request.setdefault(repr(record.request), []).append(record.default_name)
    for key, request in requests.items():
        with suppress(UserError):  # the run lacks the tree, or the languages that it names
            colour_values = get_colour_values(run, request["colour_values"], None)
            options = replace(PrintOptions(**request), colour_values=colour_values)
            validate_print_options(run, options)
            yield ExportTask(
                exporter=None,
                write=partial(_reprint_files, options=options, names=names_by_request[key]),
                sources=list_tree_sources(run, [options.tree_id]),
                request=request,
            )


def _reprint_files(
    run: Run, directory: Path, *, options: PrintOptions, names: list[str]
) -> list[str]:
    """Write only `names`, since a later request may have replaced the other files of this one."""
    write_print_files(run, directory, options)
    for name in set(list_files(directory)) - set(names):
        (directory / name).unlink()
    return [f"Drawn anew: {format_truncated_list(sorted(names))}."]
