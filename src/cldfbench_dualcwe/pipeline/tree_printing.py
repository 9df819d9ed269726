"""The steps of `tree`: selecting a clade, collapsing weak branches, and writing print/."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ..errors import UserError
from ..export.figures.writing import resolve_shape, write_tree_figure
from ..export.findings import describe_constraint
from ..export.nexus import write_tree_files
from ..export.tree_view import TreeView, create_tree_view
from ..phylo.clades import find_claimed_mrca, find_mrca
from ..run import Run
from ..util.formatting import format_truncated_list
from ..wordlist.index import LanguageGroup, resolve_language_group

PRINT_DIRECTORY = "print"
MAX_NAMES_IN_NOTE = 8
MAX_CLADE_NAME_LENGTH = 50  # in a file name


@dataclass(frozen=True, kw_only=True)
class PrintOptions:
    tree_id: str
    clade: LanguageGroup | None
    min_support: float  # in percent; branches with less are collapsed
    use_ids: bool  # as tip labels, in place of names
    clade_labels: Mapping[str, LanguageGroup]  # by name
    shape: str
    formats: list[str]  # of the figure; empty for no figure
    colour_values: list[str]  # by language
    colour_table: str | Path | None  # the source of `colour_values`, if it is a file


class SelectedView(NamedTuple):
    view: TreeView
    notes: list[str]


def validate_print_options(run: Run, options: PrintOptions) -> None:
    """Raise the `UserError` that `write_print_files` would raise for `options`, if any."""
    view = _select_view(run, options).view
    resolve_shape(options.shape, view.tree.tip_count)


def write_print_files(run: Run, directory: Path, options: PrintOptions) -> list[str]:
    """Write a tree into `directory`/print as Newick, NEXUS and figures. Returns notes."""
    view, view_notes = _select_view(run, options)
    notes = _describe_root(run) + describe_constraint(run) + view_notes
    uncoloured = [index for index in view.language_indices if not options.colour_values[index]]
    if options.colour_table and uncoloured:
        names = _format_language_names(run, uncoloured)
        notes.append(f"Without a value in {options.colour_table}, and so grey: {names}.")

    (directory / PRINT_DIRECTORY).mkdir()
    stem = directory / PRINT_DIRECTORY / _format_file_stem(options)
    write_tree_files(stem, run, view, use_ids=options.use_ids)
    if options.formats:
        notes += write_tree_figure(
            stem,
            run,
            view,
            formats=options.formats,
            shape=resolve_shape(options.shape, view.tree.tip_count),
            categories=options.colour_values,
            use_ids=options.use_ids,
        )
    return notes


def _describe_root(run: Run) -> list[str]:
    """Describe the rooting, and name the languages that make the outgroup non-monophyletic."""
    notes = [f"The run is rooted {run.root.describe_rooting()}."]
    if run.root.outgroup and set(run.root.outgroup).isdisjoint(run.language_ids):
        notes.append("The outgroup has no segments, so it roots only the cognate tree.")
    if run.root.rooting == "near_outgroup":
        tree = run.tree
        first_child = np.flatnonzero(tree.parents == tree.root)[0]
        first_clade = tree.compute_tip_ranges().get_tips(first_child)
        is_in_first_clade = np.isin(np.arange(tree.tip_count), first_clade)
        is_misplaced = is_in_first_clade != np.isin(run.language_ids, run.root.outgroup)
        if is_misplaced.mean() > 0.5:  # the outgroup corresponds to the root's other clade
            is_misplaced = ~is_misplaced
        names = _format_language_names(run, np.flatnonzero(is_misplaced))
        notes.append(f"The outgroup is no clade. On the wrong side of the root: {names}.")
    return notes


def _select_view(run: Run, options: PrintOptions) -> SelectedView:
    view = create_tree_view(run, options.tree_id)
    notes: list[str] = []
    has_support = ((view.tree.support >= 0) | view.tree.get_no_claim_mask()).any()
    if options.min_support and not has_support:
        raise UserError(f"--collapse needs support, and the tree {options.tree_id!r} has none.")
    for name, group in options.clade_labels.items():
        members = resolve_language_group(run.taxa, group, "--label")
        if not (is_member := np.isin(view.language_indices, members)).any():
            raise UserError(f"--label {name} names no language of the tree {options.tree_id!r}.")
        view = view.label_clade(name, find_mrca(view.tree, is_member))
    if options.clade is not None:
        members = resolve_language_group(run.taxa, options.clade, "--clade")
        view, notes = _select_clade(run, view, members)
    if options.min_support:
        node_count = len(view.tree)
        view = view.collapse_branches(options.min_support)
        collapsed_count = node_count - len(view.tree)
        notes.append(
            f"Branches collapsed in these files, though not in the run: {collapsed_count:,}."
        )
    return SelectedView(view=view, notes=notes)


def _select_clade(run: Run, view: TreeView, members: list[int]) -> SelectedView:
    """Restrict `view` to the most recent common ancestor of the language indices `members`."""
    is_member = np.isin(view.language_indices, members)
    if is_member.sum() < 2:
        raise UserError(
            f"--clade needs two or more languages of this tree, but matches {is_member.sum()}."
        )
    # For a single family, outliers beyond a no-claim node are ignored: one of them would extend
    # the clade to many unrelated families.
    languages = run.taxa.languages
    families = {languages[index].family for index in members}
    node = find_claimed_mrca(view.tree, is_member)
    if len(families) > 1 or "" in families or node < view.tree.tip_count:
        node = find_mrca(view.tree, is_member)
    view = view.extract_clade(node)

    notes = []
    if len(non_members := np.setdiff1d(view.language_indices, members)):
        notes.append(f"The clade also holds {_format_language_names(run, non_members)}.")
    if len(outliers := np.setdiff1d(members, view.language_indices)):
        notes.append(f"Not in the clade, and so left out: {_format_language_names(run, outliers)}.")
    return SelectedView(view=view, notes=notes)


def _format_language_names(run: Run, language_indices: Iterable[int]) -> str:
    languages = run.taxa.languages
    names = [languages[index].name for index in language_indices]
    return format_truncated_list(names, MAX_NAMES_IN_NOTE)


def _format_file_stem(options: PrintOptions) -> str:
    """Join the tree ID, the clade and the support threshold, as in "tree-Uralic-collapsed-70"."""
    clade_names = [options.clade] if isinstance(options.clade, str) else options.clade or []
    clade_part = "-".join(re.findall(r"\w+", " ".join(clade_names)))[:MAX_CLADE_NAME_LENGTH]
    support_part = f"collapsed-{options.min_support:g}" if options.min_support else ""
    return "-".join(filter(None, [options.tree_id, clade_part, support_part]))
