"""Bringing the files of an existing run directory into agreement with a `Run`."""

from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from ..errors import UserError
from ..export.exporters import DISTANCE_MATRIX_FILE
from ..run import Run
from ..storage.checksums import Checksums, is_unedited, read_checksums
from ..storage.description import DESCRIPTION_FILE
from ..storage.locking import create_staging_directory, lock_directory
from ..storage.manifest import FileRecord, Manifest, read_manifest
from ..storage.migrations.dispatch import find_older_printed_trees
from ..storage.transaction import commit_transaction
from ..util.formatting import format_truncated_list
from .artifact_table import build_artifact_table
from .exports import (
    METADATA_EXPORTER,
    ExportTask,
    StagingResult,
    compute_version,
    create_export_tasks,
    list_exporter_sources,
    stage_files,
)
from .propagation import has_changed
from .reading import read_run


@dataclass(frozen=True, kw_only=True)
class RunUpdate:
    run: Run  # as it is after the update
    files: list[Path]  # those that were written
    notes: list[str]  # for the user


def synchronize_directory(stored: Run, run: Run) -> RunUpdate:
    """Store the artifacts in which `run` differs from `stored`, and export all stale files again.

    The caller holds the lock. A run of an older format is written again in full.
    """
    manifest = read_manifest(run.path)
    is_upgrade = not manifest.versions
    table = build_artifact_table(run.recipe, run.provenance)
    changed_names = {name for name, item in table.items() if has_changed(item, stored, run)}
    stale_exporters = {manifest.files[name].exporter for name in _find_stale_files(run.path)}
    exporters = [
        exporter
        for exporter, sources in list_exporter_sources(run).items()
        if is_upgrade or exporter in stale_exporters or not changed_names.isdisjoint(sources)
    ]
    if is_upgrade:
        manifest = Manifest(
            files={**manifest.files, **_create_older_file_records(run, changed_names)}
        )
    has_all_pairs = (run.path / DISTANCE_MATRIX_FILE).exists()
    return write_files(
        run,
        create_export_tasks(run, exporters, include_all_pairs=has_all_pairs),
        manifest=manifest,
        artifact_names=table if is_upgrade else changed_names,
        include_metadata=bool(exporters),
    )


def write_files(
    run: Run,
    tasks: Collection[ExportTask],
    *,
    manifest: Manifest,
    artifact_names: Collection[str] = (),
    include_metadata: bool = False,
) -> RunUpdate:
    """Store artifacts, run export tasks and delete obsolete files in one locked transaction."""
    table = build_artifact_table(run.recipe, run.provenance)
    checksums = read_checksums(run.path)
    with create_staging_directory(run.path) as staging_directory:
        staged = stage_files(
            run,
            staging_directory,
            artifacts=[table[name] for name in table if name in artifact_names],
            tasks=tasks,
            include_metadata=include_metadata,
            manifest=manifest,
            checksums=checksums,
        )
        exporters = {task.exporter for task in tasks}
        exporters |= {METADATA_EXPORTER} if include_metadata else set()
        obsolete = _find_obsolete_files(
            run.path, manifest, staged=staged, exporters=exporters, checksums=checksums
        )
        notes = staged.notes + _describe_obsolete_files(run.path, manifest, staged, obsolete)
        records = {
            name: replace(record, sources=None) if name in obsolete.edited else record
            for name, record in manifest.files.items()
            if name not in obsolete.deletable
        }
        commit_transaction(
            run.path,
            staging_directory=staging_directory,
            files=staged.files,
            deleted_names=obsolete.deletable + _find_unused_model_files(staged.versions, checksums),
            manifest=Manifest(
                versions=staged.versions, files=records | staged.build_file_records()
            ),
        )
    return RunUpdate(
        run=replace(run, artifact_versions=staged.versions),
        files=[run.path / file.staged.name for file in staged.exported_files],
        notes=notes,
    )


def needs_repair(directory: Path) -> bool:
    """Test whether an interrupted command has left stale or unused files."""
    versions = read_manifest(directory).versions
    unused_files = _find_unused_model_files(versions, read_checksums(directory))
    return bool(unused_files or _find_stale_files(directory))


def repair_run(run: Run) -> Run:
    """Export stale files again, unless the run is read-only or another command is writing it."""
    if needs_repair(run.path):
        with suppress(UserError), lock_directory(run.path):
            run = read_run(run.path, cached=run)
            run = synchronize_directory(run, run).run
    return run


def _find_stale_files(directory: Path) -> list[str]:
    manifest = read_manifest(directory)
    checksums = read_checksums(directory)
    return [
        name
        for name, record in manifest.files.items()
        if record.is_stale(manifest.versions) and not _is_user_file(directory, name, checksums)
    ]


def _is_user_file(directory: Path, name: str, checksums: Checksums) -> bool:
    return (directory / name).exists() and not is_unedited(directory, name, checksums)


def _find_unused_model_files(versions: Mapping[str, str], checksums: Checksums) -> list[str]:
    if not versions:  # an older format, whose files the manifest does not list
        return []
    used_names = {DESCRIPTION_FILE, *(f"model/{version}" for version in versions.values())}
    return [name for name in checksums if name.startswith("model/") and name not in used_names]


class _ObsoleteFiles(NamedTuple):
    deletable: list[str]
    edited: list[str]


def _find_obsolete_files(
    directory: Path,
    manifest: Manifest,
    *,
    staged: StagingResult,
    exporters: Collection[str | None],
    checksums: Checksums,
) -> _ObsoleteFiles:
    """Find the files that `exporters` no longer write, and the stale ones written on request."""
    staged_names = {file.name for file in staged.files}
    obsolete = _ObsoleteFiles(deletable=[], edited=[])
    for name, record in manifest.files.items():
        if record.exporter is None:
            is_obsolete = record.is_stale(staged.versions)
        else:
            is_obsolete = record.exporter in exporters
        if is_obsolete and name not in staged_names:
            is_edited = _is_user_file(directory, name, checksums)
            (obsolete.edited if is_edited else obsolete.deletable).append(name)
    return obsolete


def _describe_obsolete_files(
    directory: Path, manifest: Manifest, staged: StagingResult, obsolete: _ObsoleteFiles
) -> list[str]:
    """Name the files written on request that this transaction makes stale."""

    def select_requested(names: list[str]) -> list[str]:
        return [
            name
            for name in sorted(names)
            if (record := manifest.files[name]).exporter is None
            and record.sources is not None
            and (directory / name).exists()
        ]

    is_rerooted = manifest.versions.get("root") != staged.versions.get("root")
    cause = "the old root" if is_rerooted and manifest.versions else "an outdated tree"
    notes = []
    if deleted := select_requested(obsolete.deletable):
        notes.append(f"Removed what had {cause}: {format_truncated_list(deleted)}.")
    if edited := select_requested(obsolete.edited):
        notes.append(
            f"These still have {cause}, since you edited them: {format_truncated_list(edited)}."
        )
    return notes


def list_tree_sources(run: Run, tree_ids: Collection[str]) -> list[str]:
    """List the artifacts that a printed tree shows. Its caption describes the root."""
    is_rooted_by_run = any(run.get_tree_record(tree_id).rooting for tree_id in tree_ids)
    return [*tree_ids, "root"] if is_rooted_by_run else [*tree_ids]


def _create_older_file_records(run: Run, changed_names: set[str]) -> dict[str, FileRecord]:
    """Create the file records that formats 1 to 3 lack.

    An upgrade exports everything again, so only the files written on request can stay.
    """
    names = [name for name in read_checksums(run.path) if not name.startswith("model/")]
    records = {
        name: FileRecord(exporter=METADATA_EXPORTER, default_name=name, sources=None)
        for name in names
        if not name.startswith("figures/")
    }
    table = build_artifact_table(run.recipe, run.provenance)
    for name, tree_id in find_older_printed_trees(run, names).items():
        sources = list_tree_sources(run, [tree_id]) if tree_id else []
        versions = {"tree": ""}  # matches no version
        if tree_id and changed_names.isdisjoint(sources):
            versions = {source: compute_version(run, table[source]) for source in sources}
        records[name] = FileRecord(exporter=None, default_name=name, sources=versions)
    return records
