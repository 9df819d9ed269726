"""The steps of `cognates`: cognate sets, their alignments and their tree."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from ..alignment.tokens import Tokens
from ..cognacy.cognates import Cognates, Origin
from ..cognacy.compounds import detect_affixes, find_affix_labels, has_many_compounds
from ..cognacy.partition import SetAssignment, continue_assignment
from ..errors import UserError
from ..phylo.likelihood_search import LikelihoodSearch
from ..run import COGNATE_TREE, Run
from ..util.formatting import format_count, format_truncated_list
from ..util.parallel import create_thread_pool
from ..wordlist.annotations import (
    ALIGNMENT_COLUMN,
    MORPHEME_ALIGNMENT_COLUMN,
    MORPHEME_SETS_COLUMN,
    Annotations,
)
from ..wordlist.model import Forms, Wordlist
from ..wordlist.synonyms import check_synonym_count
from .alignment import align_cognates, include_input_alignments
from .cognate_search import search_cognates
from .cognate_tree import build_distance_tree, infer_likelihood_tree
from .search_inputs import SearchInputs
from .seed_sets import SeedSets, has_dataset_sets
from .synchronization import RunUpdate
from .updates import update_run


@dataclass(frozen=True, kw_only=True)
class CognateOptions:
    device: str
    discard_annotations: bool = False
    use_dataset_sets: bool = False
    align: bool | None = None  # None aligns, unless `inherit_options` says otherwise
    by_morpheme: bool | None = None  # None selects morphemes if many words are compounds
    has_ascertainment_columns: bool | None = None
    search: LikelihoodSearch | None = None  # None builds the tree with BIONJ


class UnalignedSets(NamedTuple):
    cognates: Cognates
    tokens: Tokens
    annotations: Annotations  # with the input's alignments


def add_cognates(stored: Run, options: CognateOptions) -> RunUpdate:
    """Detect cognate sets, and save them with their tree and the annotations into the run."""
    run = discard_annotations(stored) if options.discard_annotations else stored
    run = attach_cognates(run, options)
    update = store_cognates(stored, run)
    return RunUpdate(
        run=update.run, files=update.files, notes=describe_cognates(run) + update.notes
    )


def discard_annotations(run: Run) -> Run:
    history = run.edit_history
    if history and run.annotations:
        history = history.forget_imports()
    return replace(run, annotations=None, edit_history=history)


def store_cognates(stored: Run, run: Run) -> RunUpdate:
    """Save what `attach_cognates` has computed into the directory of `stored`."""
    return update_run(stored, **get_cognate_artifacts(run))


def get_cognate_artifacts(run: Run) -> dict[str, Any]:
    """Return the artifacts that `cognates` may change, as keywords of `update_run`."""
    return {
        "annotations": run.annotations,
        "edit_history": run.edit_history,
        "cognates": run.cognates,
        "cognate_tree": run.trees[COGNATE_TREE],
    }


def inherit_options(
    options: CognateOptions, cognates: Cognates | None, wordlist: Wordlist
) -> CognateOptions:
    """Fill in the options that `cognates` were made with, as far as they suit `wordlist`."""
    if cognates is None:
        return options
    inherited: dict[str, Any] = {
        "align": cognates.patterns is not None,
        "has_ascertainment_columns": cognates.has_ascertainment_columns,
    }
    if cognates.morpheme_counts.any() and any(" + " in cell for cell in wordlist.forms.segments):
        inherited["by_morpheme"] = cognates.is_morpheme_based
    was_expert = bool((cognates.origin == Origin.DATASET).any()) and has_dataset_sets(
        wordlist.forms
    )
    return replace(
        options,
        use_dataset_sets=options.use_dataset_sets or was_expert,
        **{name: value for name, value in inherited.items() if getattr(options, name) is None},
    )


def attach_cognates(
    run: Run,
    options: CognateOptions,
    *,
    previous: SetAssignment | None = None,
    is_held: bool = False,
) -> Run:
    """Detect and align the cognate sets around the run's annotations, and infer their tree.

    Sets keep the labels of `previous`, which defaults to those of an annotated run. If `is_held`,
    they also keep their members, and only the words without a set are placed.
    """
    sets = find_sets(run, SearchInputs(run, options.device), options, previous, is_held=is_held)
    return attach_sets(run, sets, options)


def find_sets(
    run: Run,
    inputs: SearchInputs,
    options: CognateOptions,
    previous: SetAssignment | None = None,
    *,
    is_held: bool = False,
) -> UnalignedSets:
    """Run the first step of `attach_cognates`: assign the words to sets."""
    check_synonym_count(run.wordlist)  # older releases trained without this limit
    annotations = run.annotations or Annotations.create_empty(len(run.wordlist.forms))
    if previous is None and run.annotations and run.cognates:
        previous = SetAssignment.from_cognates(run.cognates)
    if previous and is_held:
        seed_sets = SeedSets.from_assignment(run.wordlist, previous)
    else:
        seed_sets = SeedSets.from_annotations(run.wordlist, annotations)
    cognates = _complete_sets(run, inputs, seed_sets, previous, options)
    cognates = _select_characters(run, inputs.tokens, cognates, annotations, options)
    annotations = include_input_alignments(run, cognates, annotations)
    return UnalignedSets(cognates, inputs.tokens, annotations)


def attach_sets(run: Run, sets: UnalignedSets, options: CognateOptions) -> Run:
    """Run the second step of `attach_cognates`: align the sets, and infer their tree."""
    cognates, tokens, annotations = sets

    def attach_alignments(cognates: Cognates) -> Cognates:
        if options.align is False:
            return _copy_annotated_alignments(cognates, annotations)
        return align_cognates(run, cognates, tokens, annotations)

    if options.search:
        cognates, tree = infer_likelihood_tree(run, cognates, options.search)
        cognates = attach_alignments(cognates)
    else:
        with create_thread_pool() as pool:
            pending_tree = pool.submit(build_distance_tree, run, cognates)
            cognates = attach_alignments(cognates)
            tree = pending_tree.result()
    return replace(run, cognates=cognates, trees={**run.trees, COGNATE_TREE: tree})


def _complete_sets(
    run: Run,
    inputs: SearchInputs,
    seed_sets: SeedSets,
    previous: SetAssignment | None,
    options: CognateOptions,
) -> Cognates:
    all_seed_sets = seed_sets
    if options.use_dataset_sets:
        all_seed_sets = seed_sets.merge_dataset_sets(
            run.wordlist, inputs.tokens.count_morphemes(), previous
        )
    cognates = search_cognates(run, inputs, all_seed_sets)
    if previous is None:
        return cognates
    return continue_assignment(
        cognates,
        previous,
        fixed_labels=seed_sets.labels,
        fixed_morpheme_labels=seed_sets.morpheme_labels,
    )


def _select_characters(
    run: Run, tokens: Tokens, cognates: Cognates, annotations: Annotations, options: CognateOptions
) -> Cognates:
    """Select the sets and the languages for the character matrix."""
    forms = run.wordlist.forms
    has_judged_morphemes = annotations.build_column_mask(MORPHEME_SETS_COLUMN)
    by_morpheme = options.by_morpheme
    has_morpheme_sets = cognates.morpheme_counts.any()
    if by_morpheme and not has_morpheme_sets:
        raise UserError("--by-morpheme needs morpheme boundaries, and the run's forms have none.")
    if by_morpheme is None and annotations.is_by_word:
        by_morpheme = False
    elif by_morpheme is None and options.use_dataset_sets:
        by_morpheme = _is_input_annotated_by_morpheme(forms)
    if by_morpheme is not False and has_morpheme_sets:
        morpheme_counts = tokens.count_morphemes()
        is_affix = detect_affixes(tokens, forms.language)
        if by_morpheme or has_many_compounds(morpheme_counts, is_affix):
            morpheme_labels = cognates.get_morpheme_labels(morpheme_counts)
            cognates = replace(cognates, affix_labels=find_affix_labels(morpheme_labels, is_affix))

    if options.use_dataset_sets:
        is_annotated = (cognates.origin >= Origin.DATASET) | (forms.morpheme_sets != "")
        is_annotated |= has_judged_morphemes
        is_included = np.bincount(forms.language, is_annotated) > 0
        if is_included.sum() < 2:
            raise UserError(
                "--expert needs cognate sets for two languages or more, but the input has them "
                f"for {is_included.sum()}."
            )
        cognates = replace(
            cognates, is_language_included=None if is_included.all() else is_included
        )
    if cognates.is_morpheme_based:
        cognates = replace(
            cognates,
            origin=np.where(has_judged_morphemes, np.int8(Origin.USER), cognates.origin),
            confidence=np.where(has_judged_morphemes, np.nan, cognates.confidence),
        )
    return replace(cognates, has_ascertainment_columns=bool(options.has_ascertainment_columns))


def _is_input_annotated_by_morpheme(forms: Forms) -> bool | None:
    """Test whether the input's sets are of morphemes rather than words. None if it has both."""
    if not (forms.morpheme_sets != "").any():
        return False
    are_word_sets_derived = all(
        not word_set or "_".join(word_set.split()) in morpheme_sets.split()
        for word_set, morpheme_sets in zip(forms.cognate_set, forms.morpheme_sets)
    )
    return True if are_word_sets_derived else None


def _copy_annotated_alignments(cognates: Cognates, annotations: Annotations) -> Cognates:
    columns = annotations.columns
    if ALIGNMENT_COLUMN in columns:
        cognates = replace(cognates, alignment=columns[ALIGNMENT_COLUMN].tolist())
    if MORPHEME_ALIGNMENT_COLUMN in columns:
        cognates = replace(cognates, morpheme_alignment=columns[MORPHEME_ALIGNMENT_COLUMN].tolist())
    return cognates


def describe_cognates(run: Run) -> list[str]:
    """Describe where the sets come from and what the tree is based on, as notes."""
    cognates = run.cognates
    assert cognates
    form_counts = np.bincount(cognates.origin, minlength=len(Origin)).tolist()
    notes = []
    if user_count := form_counts[Origin.USER]:
        notes.append(f"Your judgements of {format_count(user_count, 'form')} are kept.")
    if dataset_count := form_counts[Origin.DATASET]:
        notes.append(f"The dataset's own sets are taken for {format_count(dataset_count, 'form')}.")
    if 0 < form_counts[Origin.AUTOMATIC] < len(cognates.label):
        automatic_forms = format_count(form_counts[Origin.AUTOMATIC], "form")
        notes.append(f"Not judged, and marked in the column CHECK: {automatic_forms}.")
    if cognates.is_morpheme_based:
        notes.append("The characters and the cognate tree are from morpheme sets (COGIDS).")
    if cognates.tree_search:
        notes.append(f"The cognate tree was found by {cognates.tree_search.describe()}.")
    if unsegmented := cognates.list_taxa(run.wordlist)[len(run.wordlist.languages) :]:
        names = format_truncated_list([language.name for language in unsegmented])
        notes.append(f"Without segments, and so only in the characters and the tree: {names}.")
    if cognates.is_language_included is not None:
        excluded_indices = np.flatnonzero(~cognates.is_language_included)
        names = format_truncated_list([run.wordlist.languages[i].name for i in excluded_indices])
        notes.append(f"Without judgements, and so not in the characters or the tree: {names}.")
    return notes
