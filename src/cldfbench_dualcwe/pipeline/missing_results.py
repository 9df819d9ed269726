"""Adding the cognates, loans and branch evidence that `explain` needs, in one update."""

from dataclasses import replace
from typing import Any, NamedTuple

from ..run import Run
from ..storage.directory import is_writable_run
from ..util.precompilation import precompile_kernels
from .cognate_detection import (
    CognateOptions,
    attach_cognates,
    attach_sets,
    describe_cognates,
    find_sets,
    get_cognate_artifacts,
)
from .evidence import compute_tree_evidence, has_family_laws, has_sound_laws
from .kernel_modules import EXPLANATION_MODULES
from .synchronization import RunUpdate
lazy from ..util.parallel import create_thread_pool
lazy from .loan_detection import find_loans
lazy from .search_inputs import SearchInputs
lazy from .updates import preview_update, update_run

# The sound laws of all branches of a larger run take minutes, and wait for `reconstruct`.
MAX_FORMS_WITH_STORED_LAWS = 100_000
# In a larger run, it takes too much memory to share the scores of the word pairs with the search
# for loans, and to run that search while the cognates are aligned.
MAX_FORMS_FOR_JOINT_SEARCH = 2_000_000


class _Detection(NamedTuple):
    artifacts: dict[str, Any]  # keywords of `update_run`
    notes: list[str]


def add_missing_results(run: Run, device: str) -> RunUpdate:
    """Compute and save those of cognates, loans and branch evidence that the run lacks."""
    notes = []
    if not is_writable_run(run.path):
        notes.append("The run is read-only, so any results that it lacks are not stored.")
        run = replace(run, is_read_only=True)
    elif not run.cognates:
        notes.append("The run had no cognates, and has them now.")
    is_small = len(run.wordlist.forms) <= MAX_FORMS_WITH_STORED_LAWS
    include_laws = is_small or has_family_laws(run) or has_sound_laws(run)
    has_evidence = has_sound_laws(run) if include_laws else run.branch_evidence is not None
    if run.cognates and run.loans and has_evidence:
        return RunUpdate(run=run, files=[], notes=notes)
    update = _compute_missing_results(run, device, include_laws=include_laws)
    return replace(update, notes=notes + update.notes)


@precompile_kernels(EXPLANATION_MODULES)
def _compute_missing_results(run: Run, device: str, *, include_laws: bool) -> RunUpdate:
    artifacts, detection_notes = _detect_missing_results(run, device)
    preview = preview_update(run, **artifacts, branch_evidence=None)
    assert preview.cognates
    evidence = preview.branch_evidence
    # A refreshed reconstruction brings its evidence with it.
    if evidence is None or (include_laws and not has_sound_laws(preview)):
        evidence = compute_tree_evidence(
            preview, preview.cognates, preview.tree, include_laws=include_laws
        )
    preview = replace(preview, branch_evidence=evidence)
    update = update_run(run, preview=preview, **artifacts, branch_evidence=evidence)
    return replace(update, notes=detection_notes + update.notes)


def _detect_missing_results(run: Run, device: str) -> _Detection:
    options, loans = CognateOptions(device=device), None
    detection = _Detection(artifacts={}, notes=[])
    if not run.cognates:
        if run.loans or len(run.wordlist.forms) > MAX_FORMS_FOR_JOINT_SEARCH:
            run = attach_cognates(run, options)
        else:
            inputs = SearchInputs(run, device, score_cache={})
            sets = find_sets(run, inputs, options)
            with create_thread_pool() as pool:
                pending_loans = pool.submit(find_loans, run, inputs)
                run = attach_sets(run, sets, options)
                loans = pending_loans.result()
        detection.artifacts.update(get_cognate_artifacts(run))
        detection.notes.extend(describe_cognates(run))
    if not run.loans:
        detection.artifacts["loans"], notes = loans or find_loans(run, SearchInputs(run, device))
        detection.notes.extend(notes)
    return detection
