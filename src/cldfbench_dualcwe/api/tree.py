"""The API function of the command `tree`."""

from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from ..errors import UserError
from ..export.figures.writing import validate_formats
from ..phylo.constraint_files import read_constraint
from ..pipeline.colours import get_colour_values
from ..pipeline.dating import describe_removed_dates
from ..pipeline.loading import open_run
from ..pipeline.reprinting import create_print_request
from ..pipeline.synchronization import RunUpdate
from ..pipeline.tree_printing import PrintOptions, validate_print_options, write_print_files
from ..pipeline.trees import resolve_outgroup
from ..pipeline.updates import export_on_request, preview_update, update_run
from ..run import Run
from ..wordlist.index import LanguageGroup


def tree(
    run: Run | str | Path,
    outgroup: LanguageGroup | None = None,
    *,
    auto_root: bool = False,
    constraint: str | Path | None = None,
    no_constraint: bool = False,
    collapse: float = 0,
    tree: str = "tree",
    clade: LanguageGroup | None = None,
    ids: bool = False,
    colour: str = "Family",
    colour_table: str | Path | None = None,
    labels: Mapping[str, LanguageGroup] | None = None,
    shape: str = "auto",
    formats: str | Sequence[str] = "svg",
) -> RunUpdate:
    """Write a tree into the run's print/ directory as Newick, as NEXUS and as a figure.

    Only `outgroup`, `auto_root`, `constraint` and `no_constraint` modify the run itself.

    Args:
        run: A run, or its directory.
        outgroup: Root the run on these languages: IDs, names, Glottocodes or column values, as a
            list or a comma-separated string.
        auto_root: Restore the automatic root, and clear its outgroup.
        constraint: A Newick or NEXUS file with a tree whose clades the run's tree must have. It
            replaces the run's constraint.
        no_constraint: Remove the run's constraint.
        collapse: Collapse the branches with less support than this, in percent.
        tree: The ID of one of the run's trees, such as "ultrametric" or "cognate-tree".
        clade: Write only the smallest clade that contains these languages, given like `outgroup`.
        ids: Label the tips by ID, and not by name.
        colour: The column to colour by: "Group", "None", or any column of the run's languages
            or of `colour_table`.
        colour_table: A table or spreadsheet with a row for each language.
        labels: Names for clades in the figure. Each names the smallest clade that contains its
            languages, which are given like `outgroup`.
        shape: "rectangular", "circular", or "auto", which is circular above 400 languages.
        formats: Any of "svg", "pdf" and "png". If empty, no figure is drawn.

    Returns:
        The updated `run`, the `files` written to print/, and `notes` for the user.

    >>> printed = tree("Germanic-dualcwe", "English", collapse=70)
    >>> printed.run.newick_node().get_node("English").ancestor.ancestor is None
    True
    >>> sorted(path.name for path in printed.files)
    ['tree-collapsed-70.nex', 'tree-collapsed-70.nwk', 'tree-collapsed-70.svg']
    """
    if outgroup is not None and auto_root:
        raise UserError("Give either --outgroup or --auto-root, not both.")
    if constraint is not None and no_constraint:
        raise UserError("Give either --constraint or --no-constraint, not both.")
    if not 0 <= collapse <= 100:
        raise UserError(f"--collapse must be a percentage from 0 to 100, but is {collapse:g}.")
    figure_formats = validate_formats(formats)
    run = open_run(run)
    options = PrintOptions(
        tree_id=tree,
        clade=clade,
        min_support=collapse,
        use_ids=ids,
        clade_labels=labels or {},
        shape=shape,
        formats=figure_formats,
        colour_values=get_colour_values(run, colour, colour_table),
        colour_table=colour_table,
    )
    values: dict[str, Any] = {}
    if outgroup is not None or auto_root:
        values["outgroup"] = [] if outgroup is None else resolve_outgroup(run.taxa, outgroup)
    if constraint is not None:
        values["constraint"] = read_constraint(constraint, run.wordlist)
    elif no_constraint:
        values["constraint"] = None
    notes = []
    # The options are validated on the changed tree before anything is written.
    if values:
        preview = preview_update(run, **values)
        validate_print_options(preview, options)
        update = update_run(run, preview=preview, **values)
        notes = update.notes + describe_removed_dates(run, update.run)
        run = update.run
    else:
        validate_print_options(run, options)
    printed = export_on_request(
        run,
        partial(write_print_files, options=options),
        tree_ids=[tree],
        request=create_print_request(options, colour),
    )
    return RunUpdate(run=printed.run, files=printed.files, notes=notes + printed.notes)
