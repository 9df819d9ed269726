"""The steps of `cognates --from`: merging an edited wordlist, and updating the run."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from ..cognacy.partition import SetAssignment
from ..corrections.edited_file import read_edited_file
from ..corrections.history import EditHistory
from ..corrections.merge import EditableState, MergeOptions, MergeResult, merge_file
from ..corrections.words import describe_words, list_words
from ..errors import UserError
from ..export.lingpy_wordlist import build_word_columns
from ..run import Run
from ..util.formatting import format_truncated_list
from ..util.garbage_collection import release_freed_memory
from ..wordlist.annotations import (
    ALIGNMENT_COLUMNS,
    COGNATE_COLUMN,
    MORPHEME_SETS_COLUMN,
    Annotations,
)
from ..wordlist.irregular import BRACKETS, GAP
from .cognate_detection import (
    CognateOptions,
    attach_cognates,
    describe_cognates,
    discard_annotations,
    inherit_options,
    store_cognates,
)
from .loading import load_run
from .retraining import replace_wordlist, store_replacement
from .synchronization import RunUpdate

WORDLIST_NAME = re.compile(r"lingpy/[^/]+\.tsv")


def import_corrections(
    stored: Run, path: Path, options: CognateOptions, merge_options: MergeOptions
) -> RunUpdate:
    """Merge the edited wordlist at `path` into a run. No other set is detected again."""
    run = discard_annotations(stored) if options.discard_annotations else stored
    previous_options = inherit_options(
        CognateOptions(device=options.device), run.cognates, run.wordlist
    )
    requested_options = options
    options = inherit_options(options, run.cognates, run.wordlist)
    if (
        run is not stored
        or not run.cognates
        or options.use_dataset_sets != previous_options.use_dataset_sets
    ):
        run = attach_cognates(run, replace(options, search=None))
    result = _merge_wordlist(run, path, replace(merge_options, had_sets=bool(stored.cognates)))
    if result.state is None and run is stored and options == previous_options:
        return RunUpdate(run=run, files=[], notes=[*result.notes, "The file changes nothing."])

    release_freed_memory()  # of the parsed file
    state = result.state or _get_editable_state(run)
    notes = result.notes
    if result.state:
        run = replace(
            run,
            annotations=state.annotations,
            edit_history=state.history,
            input_columns=state.input_columns,
        )
    if requested_options.by_morpheme is None:  # the characters follow the edited column
        if MORPHEME_SETS_COLUMN in result.edited_columns:
            options = replace(options, by_morpheme=options.by_morpheme or None)
        elif COGNATE_COLUMN in result.edited_columns:
            options = replace(options, by_morpheme=False)
    is_replaced = state.wordlist is not stored.wordlist
    if is_replaced:
        run = replace_wordlist(run, state.wordlist, options.device)
    run = attach_cognates(run, options, previous=state.sets, is_held=True)
    if not is_replaced and not options.search:
        run = _keep_likelihood_tree(stored, run)
    known_concepts = {concept.name for concept in stored.wordlist.concepts}
    if names := [item.name for item in run.wordlist.concepts if item.name not in known_concepts]:
        notes.append(f"New among the concepts: {format_truncated_list(names)}.")
    notes += [*_describe_side_effects(stored, run), *describe_cognates(run)]
    update = store_replacement(stored, run) if is_replaced else store_cognates(stored, run)
    return RunUpdate(run=update.run, files=update.files, notes=notes + update.notes)


def _keep_likelihood_tree(stored: Run, run: Run) -> Run:
    """Keep the stored result of a tree search, if the edits have changed none of its characters."""
    before, after = stored.cognates, run.cognates
    if not (before and before.tree_search and after):
        return run
    forms = run.wordlist.forms
    if not all(
        map(np.array_equal, before.select_observations(forms), after.select_observations(forms))
    ):
        return run
    cognates = replace(
        after, tree_search=before.tree_search, tree_replicate_count=before.tree_replicate_count
    )
    return replace(run, cognates=cognates, trees=stored.trees)


def _get_editable_state(run: Run) -> EditableState:
    assert run.cognates
    form_count = len(run.wordlist.forms)
    return EditableState(
        wordlist=run.wordlist,
        annotations=run.annotations or Annotations.create_empty(form_count),
        history=run.edit_history or EditHistory.create_empty(form_count),
        sets=SetAssignment.from_cognates(run.cognates),
        input_columns=run.input_columns,
    )


def _merge_wordlist(run: Run, path: Path, options: MergeOptions) -> MergeResult:
    exported = build_word_columns(run)
    file = read_edited_file(path, run.path, exported)
    return merge_file(file, _get_editable_state(run), exported, options)


def is_imported_wordlist(directory: Path, name: str) -> bool:
    """Test whether the file `name` of a run is a wordlist without any edit that the run lacks."""
    if not WORDLIST_NAME.fullmatch(name):
        return False
    try:
        run = load_run(directory)
        return (
            bool(run.cognates)
            and _merge_wordlist(run, directory / name, MergeOptions()).state is None
        )
    except UserError:
        return False


def _describe_side_effects(stored: Run, run: Run) -> Iterator[str]:
    assert run.cognates
    if stored.cognates and stored.cognates.is_morpheme_based and not run.cognates.is_morpheme_based:
        yield "The characters and the cognate tree are from whole words (COGID) now."
    if stored.cognates and stored.cognates.tree_search and not run.cognates.tree_search:
        yield "The cognate tree is by BIONJ now. To search again, add --likelihood."
    results = [run.cognates.alignment, run.cognates.morpheme_alignment]
    for name, alignments in zip(ALIGNMENT_COLUMNS, results):
        if not (run.annotations and alignments):
            continue
        cells = run.annotations.get_column(name)
        if unused_forms := [
            index
            for index in np.flatnonzero(cells != "").tolist()
            if not _is_widened(cells[index].split(), alignments[index].split())
        ]:
            words = list_words(run.wordlist)
            yield (
                f"Your {name} is not used where it has other sounds than TOKENS, or other columns "
                f"than the rest of its set: {describe_words(words[i] for i in unused_forms)}."
            )


def _is_widened(original: list[str], widened: list[str]) -> bool:
    """Test whether `widened` is `original` with any number of additional gaps and brackets."""
    pending = original[::-1]
    for token in widened:
        if pending and token == pending[-1]:
            pending.pop()
        elif token not in (GAP, *BRACKETS):
            return False
    return not pending
