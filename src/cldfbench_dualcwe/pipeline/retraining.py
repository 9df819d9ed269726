"""Bringing a run up to date with a wordlist in which the user has edited words."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..corrections.words import NameResolver, describe_words, list_words
from ..errors import UserError
from ..phylo.constraint_files import Constraint
from ..phylo.likelihood_search import LikelihoodSearch
from ..run import Run
from ..storage.directory import reserve_run_directory
from ..storage.manifest import read_manifest
from ..util.formatting import format_truncated_list
from ..wordlist.model import Wordlist
from ..wordlist.selection import Selection, require_comparable_languages, select_usable_words
from ..wordlist.transcription import Transcriber
from .cognate_detection import get_cognate_artifacts
from .synchronization import RunUpdate
from .training import RunOptions, TrainingData, train_run
from .updates import preview_update, save_run

# The results that a retraining drops, and the commands that compute them.
COMMAND_BY_RESULT = {
    "loans": "dualcwe.borrowings",
    "reconstruction": "dualcwe.reconstruct",
    "dates": "dualcwe.date",
    "evaluation": "dualcwe.evaluate",
}


class InheritedOutgroup(NamedTuple):
    language_ids: list[str]
    notes: list[str]


class InheritedConstraint(NamedTuple):
    constraint: Constraint | None
    notes: list[str]


def inherit_outgroup(previous: Run, wordlist: Wordlist) -> InheritedOutgroup:
    """Keep the outgroup of a replaced run, with its IDs in `wordlist`."""
    if not previous.root.outgroup:
        return InheritedOutgroup([], [])
    resolver = NameResolver(wordlist, earlier=previous.wordlist)
    language_ids = {language.id for language in wordlist.languages}
    outgroup = [
        language_id
        for language_id in map(resolver.resolve_language, previous.root.outgroup)
        if language_id in language_ids
    ]
    if not 0 < len(set(outgroup)) < len(language_ids):
        names = format_truncated_list(previous.root.outgroup)
        note = f"The earlier outgroup cannot root these languages, and is dropped: {names}."
        return InheritedOutgroup([], [note])
    names = format_truncated_list(outgroup)
    note = f"The root stays on the outgroup {names}. To clear it: dualcwe.tree --auto-root"
    return InheritedOutgroup(outgroup, [note])


def inherit_constraint(previous: Run, wordlist: Wordlist) -> InheritedConstraint:
    """Keep the constraint of a replaced run, if it constrains the languages of `wordlist`."""
    if not (constraint := previous.constraint):
        return InheritedConstraint(None, [])
    name = constraint.file_name
    if not constraint.build_backbone(wordlist).clades:
        note = f"The earlier constraint {name} has no clade of these languages, and is dropped."
        return InheritedConstraint(None, [note])
    note = f"The constraint {name} stays. To clear it: dualcwe.tree --no-constraint"
    return InheritedConstraint(constraint, [note])


def describe_dropped_results(previous: Run) -> list[str]:
    """Name the commands that compute the results of `previous` that a retraining drops."""
    commands = [command for name, command in COMMAND_BY_RESULT.items() if getattr(previous, name)]
    if not commands:
        return []
    return [f"These results are not carried over. To make them again: {', '.join(commands)}"]


def replace_training_wordlist(data: TrainingData, wordlist: Wordlist) -> TrainingData:
    if wordlist is data.wordlist:
        return data
    return _prepare_data(wordlist, data.transcriber, data.selection)


def _prepare_data(
    wordlist: Wordlist, transcriber: Transcriber, selection: Selection
) -> TrainingData:
    """Transcribe an edited wordlist. Raises a `UserError` if a word cannot be used."""
    selected = select_usable_words(wordlist, transcriber, min_concepts=1, one_per_glottocode=False)
    if len(selected.wordlist.forms) < len(wordlist.forms):
        is_dropped = ~np.isin(wordlist.forms.id, selected.wordlist.forms.id)
        words = [word for word, dropped in zip(list_words(wordlist), is_dropped) if dropped]
        raise UserError(
            f"These edited words have no known sound, or too many: {describe_words(words)}."
        )
    require_comparable_languages(selected.wordlist)
    # Words that were there before have had their sounds reported.
    omissions = {
        omission[:2]: omission
        for omission in selected.wordlist.omissions
        if omission.kind in ("sound", "diacritic")
    }
    other_omissions = [item for item in selected.wordlist.omissions if item[:2] not in omissions]
    return TrainingData(
        wordlist=replace(selected.wordlist, omissions=(*other_omissions, *omissions.values())),
        words=selected.words.sort_by_content(),
        transcriber=transcriber,
        selection=selection,
    )


def replace_wordlist(run: Run, wordlist: Wordlist, device: str) -> Run:
    """Return an unsaved run for `wordlist`, retrained as `run` was unless only spellings differ.

    The caller must replace its cognates.
    """
    if _have_equal_segments(run.wordlist, wordlist):
        return replace(run, wordlist=wordlist)
    _require_sufficient_new_languages(run, wordlist)
    provenance = run.provenance
    data = _prepare_data(wordlist, run.create_lexicon().transcriber, Selection())
    options = RunOptions(
        seed=provenance.seed,
        seed_count=provenance.seed_count,
        replicate_count=provenance.requested_replicate_count,
        outgroup=inherit_outgroup(run, data.wordlist).language_ids,
        has_upgma=provenance.has_upgma,
        from_scratch=provenance.start == "scratch",
        family_column=provenance.family_column,
        device=device,
    )
    search = LikelihoodSearch.from_options() if run.recipe.uses_likelihood else None
    retrained = train_run(run.path, data, recipe=run.recipe, options=options, search=search)
    retrained = preview_update(retrained, constraint=run.constraint)
    notes = ["The run was retrained on the edited words, so its distances and trees are new."]
    notes += describe_dropped_results(run)
    return replace(
        retrained,
        provenance=replace(
            retrained.provenance,
            selection=provenance.selection,
            transcription_systems=provenance.transcription_systems,
        ),
        annotations=run.annotations,
        edit_history=run.edit_history,
        input_columns=run.input_columns,
        notes=tuple(notes),
    )


def _have_equal_segments(first: Wordlist, second: Wordlist) -> bool:
    return (first.languages, len(first.concepts)) == (
        second.languages,
        len(second.concepts),
    ) and all(
        np.array_equal(getattr(first.forms, name), getattr(second.forms, name))
        for name in ("id", "language", "concept", "segments")
    )


def _require_sufficient_new_languages(run: Run, wordlist: Wordlist) -> None:
    """Refuse a new language with few words, which is more likely a misspelled DOCULECT."""
    known_ids = set(run.language_ids)
    min_concepts = run.provenance.selection.get("min_concepts", Selection.min_concepts)
    for language, concept_count in zip(wordlist.languages, wordlist.count_concepts_per_language()):
        if language.id not in known_ids and concept_count < min_concepts:
            raise UserError(
                f"The DOCULECT {language.name!r} is no language of the run, and a new one needs "
                f"{min_concepts} concepts, not {concept_count}. Nothing was imported."
            )


def store_replacement(stored: Run, run: Run) -> RunUpdate:
    """Replace the directory of `stored` with `run`, keeping every file of the user's."""

    def can_keep(name: str) -> bool:
        return True

    if run.distance_result is stored.distance_result:  # not retrained, so other results remain
        run = preview_update(replace(stored, wordlist=run.wordlist), **get_cognate_artifacts(run))
    with reserve_run_directory(run.path, force=True, can_keep=can_keep):
        if read_manifest(run.path).versions != stored.artifact_versions:
            raise UserError(f"Another command changed {run.path} meanwhile. Try again.")
        saved = save_run(run, force=True, can_keep=can_keep)
    return RunUpdate(run=saved, files=[], notes=list(saved.notes))
