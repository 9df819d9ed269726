"""Saving a new run, and adding results or files to an existing one."""

import hashlib
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import Any

from ..errors import UserError
from ..run import Run, TreeRecord
from ..storage.carry_over import KeepPredicate, is_archived, list_user_files, select_carried_files
from ..storage.checksums import read_checksums
from ..storage.directory import install_run_directory
from ..storage.locking import LOCK_TIMEOUT_SECONDS, create_staging_directory, lock_directory
from ..storage.manifest import Manifest, read_manifest
from ..util.garbage_collection import disable_gc
from .artifact_table import build_artifact_table
from .exports import EXPORTERS, Exporter, ExportTask, create_export_tasks, stage_files
from .propagation import propagate_changes
from .reading import read_run
from .reprinting import iter_reprint_tasks
from .synchronization import (
    RunUpdate,
    list_tree_sources,
    repair_run,
    synchronize_directory,
    write_files,
)
lazy from .evidence import compute_branch_evidence, compute_sound_laws
lazy from .search_inputs import SearchInputs

# In a larger run, importing torch is a small part of the time of cognate detection.
MAX_FORMS_WITH_STORED_MORPHEME_VECTORS = 30_000


@disable_gc()
def save_run(run: Run, *, force: bool, can_keep: KeepPredicate | None = None) -> Run:
    """Write a new run to its reserved directory, and return it as `load_run` would.

    `can_keep` selects the user's files that stay in the directory. Any other one is an error.
    """
    run = replace(_attach_derived_results(run), fingerprint=_compute_fingerprint(run))
    user_names = [
        name
        for name in list_user_files(run.path)
        if is_archived(name) or (can_keep and can_keep(name))
    ]
    with create_staging_directory(run.path) as staging_directory:
        staged = stage_files(
            run,
            staging_directory,
            artifacts=build_artifact_table(run.recipe, run.provenance).values(),
            tasks=[*create_export_tasks(run, EXPORTERS), *iter_reprint_tasks(run)],
            include_metadata=True,
            manifest=Manifest(),
            checksums=read_checksums(run.path) if user_names else None,
        )
        carried = select_carried_files(
            run.path,
            user_names,
            staged.versions,
            written_names={file.name for file in staged.files},
        )
        install_run_directory(
            run.path,
            staging_directory=staging_directory,
            files=staged.files,
            manifest=Manifest(versions=staged.versions, files=staged.build_file_records()),
            carried=carried,
            force=force,
        )
    notes = (*run.notes, *carried.notes, *staged.notes)
    return replace(run, artifact_versions=staged.versions, notes=notes)


def _attach_derived_results(run: Run) -> Run:
    is_small = len(run.wordlist.forms) <= MAX_FORMS_WITH_STORED_MORPHEME_VECTORS
    vectors = SearchInputs(run, "cpu").prepare_morpheme_vectors() if is_small else None
    run = replace(run, morpheme_vectors=vectors)
    if not run.cognates:
        return replace(run, sound_laws=None, branch_evidence=None)
    run = replace(run, sound_laws=compute_sound_laws(run))
    return replace(run, branch_evidence=compute_branch_evidence(run))


def _compute_fingerprint(run: Run) -> str:
    digest = hashlib.sha256(repr((run.recipe, run.provenance, run.wordlist.inputs)).encode())
    digest.update(run.wordlist.forms.get_text_column("form").data)
    for array in (run.distances, run.wordlist.forms.language, run.wordlist.forms.concept):
        digest.update(array.data)
    return digest.hexdigest()


def preview_update(run: Run, **values: Any) -> Run:
    """Compute the run that `update_run` would store, without writing anything."""
    return propagate_changes(run, run, _name_artifacts(values))


@disable_gc()
def update_run(run: Run, *, preview: Run | None = None, **values: Any) -> RunUpdate:
    """Store new `values` of artifacts, and update all that depends on them.

    `run` is the state that the values were computed from. `preview`, the result of `preview_update`
    for the same values, is stored as it is unless another command has changed the run since.
    """
    if run.is_read_only:
        return RunUpdate(run=preview or preview_update(run, **values), files=[], notes=[])
    with _lock_run(run) as current:
        if preview is None or current.artifact_versions != run.artifact_versions:
            preview = propagate_changes(run, current, _name_artifacts(values))
        return synchronize_directory(current, preview)


def _name_artifacts(values: dict[str, Any]) -> dict[str, Any]:
    """Convert keywords to artifact names. A tree's name is its ID, which has hyphens."""
    return {
        keyword.replace("_", "-") if isinstance(value, TreeRecord) else keyword: value
        for keyword, value in values.items()
    }


def export_on_request(
    run: Run,
    write: Exporter,
    *,
    tree_ids: Collection[str] = (),
    request: dict[str, Any] | None = None,
) -> RunUpdate:
    """Add the files of `write` to a run. They are deleted once a tree of `tree_ids` changes."""
    with _lock_run(run) as current:
        task = ExportTask(
            exporter=None,
            write=write,
            sources=list_tree_sources(current, tree_ids),
            request=request,
        )
        return write_files(current, [task], manifest=read_manifest(run.path))


def rewrite_report(run: Run) -> RunUpdate:
    return _rerun_exporter(run, "report")


def write_all_distances(run: Run) -> RunUpdate:
    return _rerun_exporter(run, "distances")


def _rerun_exporter(run: Run, exporter: str) -> RunUpdate:
    with _lock_run(run) as current:
        tasks = create_export_tasks(current, [exporter], include_all_pairs=True)
        return write_files(current, tasks, manifest=read_manifest(run.path))


@contextmanager
def _lock_run(run: Run) -> Iterator[Run]:
    """Lock a run's directory and yield its current state. Undo the exports of a failed update."""
    read_checksums(run.path)  # so that no lock is created for a deleted run
    try:
        with lock_directory(run.path, LOCK_TIMEOUT_SECONDS):
            yield read_run(run.path, cached=run)
    except UserError:
        with suppress(UserError):
            repair_run(run)
        raise
