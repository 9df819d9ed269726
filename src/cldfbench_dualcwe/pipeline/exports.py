"""Writing a run's model files and exports into a staging directory."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from ..export import exporters
from ..export.beast.writing import write_beast_files
from ..html_report.page import write_report
from ..run import Run
from ..storage.checksums import (
    Checksums,
    compute_accepted_checksums,
    compute_file_checksum,
    list_files,
)
from ..storage.cldf_properties import read_user_properties
from ..storage.description import write_description
from ..storage.manifest import FileRecord, Manifest
from ..storage.model_files import write_model_file
from ..storage.transaction import StagedFile, find_available_name
from ..util.parallel import create_thread_pool
from .artifact_table import Artifact, build_artifact_table

SUBDIRECTORIES = ("cldf", "lingpy", "nexus", "model")
VERSION_HASH_LENGTH = 16

# Writes files under a directory that is laid out like a run, and returns notes for the user.
type Exporter = Callable[[Run, Path], list[str] | None]


# Slowest first, which balances the threads.
EXPORTERS: Mapping[str, Exporter] = {
    "report": write_report,
    "wordlist": exporters.export_wordlist,
    "distances": partial(exporters.export_distances, include_all_pairs=False),
    "cognates": exporters.export_cognates,
    "lingpy_wordlist": exporters.export_lingpy_wordlist,
    "evidence": exporters.export_evidence,
    "reconstruction": exporters.export_reconstruction,
    "trees": exporters.export_trees,
    "loans": exporters.export_loans,
    "beast": write_beast_files,
    "ages": exporters.export_ages,
    "scores": exporters.export_scores,
    "methods": exporters.export_methods,
    "description": write_description,
}
# It runs after the others, since it declares their files.
METADATA_EXPORTER = "cldf_metadata"
# These summarize the whole run, so every artifact is their source.
SUMMARY_EXPORTERS = ("report", "methods", METADATA_EXPORTER)


class ExportTask(NamedTuple):
    exporter: str | None  # None for files that are written on request
    write: Exporter
    sources: Collection[str]  # artifact names
    request: dict[str, Any] | None = None  # see `FileRecord`


class ExportedFile(NamedTuple):
    staged: StagedFile
    default_name: str
    task: ExportTask


@dataclass(frozen=True, kw_only=True)
class StagingResult:
    versions: dict[str, str]  # of all artifacts, staged or not
    model_files: list[StagedFile] = field(default_factory=list)
    exported_files: list[ExportedFile] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    @property
    def files(self) -> list[StagedFile]:
        return self.model_files + [file.staged for file in self.exported_files]

    def build_file_records(self) -> dict[str, FileRecord]:
        return {
            file.staged.name: FileRecord(
                exporter=file.task.exporter,
                default_name=file.default_name,
                sources={name: self.versions.get(name, "") for name in file.task.sources},
                request=file.task.request,
            )
            for file in self.exported_files
        }


def list_exporter_sources(run: Run) -> dict[str, list[str]]:
    """Invert the artifact table: list the stored artifacts that each exporter reads."""
    table = build_artifact_table(run.recipe, run.provenance)
    return {
        exporter: [
            artifact.name
            for artifact in table.values()
            if artifact.codec and exporter in (*artifact.exporters, *SUMMARY_EXPORTERS)
        ]
        for exporter in (*EXPORTERS, METADATA_EXPORTER)
    }


def create_export_tasks(
    run: Run, names: Collection[str], *, include_all_pairs: bool = False
) -> list[ExportTask]:
    """Create a task for each of the named `EXPORTERS`. A small run always exports all pairs."""
    writers = dict(EXPORTERS)
    if include_all_pairs or len(run.distances) <= exporters.MAX_LANGUAGES_WITH_ALL_PAIRS:
        writers["distances"] = partial(exporters.export_distances, include_all_pairs=True)
    sources = list_exporter_sources(run)
    return [
        ExportTask(exporter=name, write=write, sources=sources[name])
        for name, write in writers.items()
        if name in names
    ]


def stage_files(
    run: Run,
    staging_directory: Path,
    *,
    artifacts: Collection[Artifact],
    tasks: Collection[ExportTask],
    include_metadata: bool,
    manifest: Manifest,
    checksums: Checksums | None,
) -> StagingResult:
    """Encode `artifacts` and run the export `tasks`, in threads.

    `manifest` and `checksums` describe the existing run directory. Without `checksums`, the whole
    directory will be replaced, so no file has to avoid one that the user edited.
    """
    result = StagingResult(versions=dict(manifest.versions))

    def run_task(index: int, task: ExportTask) -> _TaskResult:
        return _run_task(run, task, staging_directory / str(index), checksums)

    with create_thread_pool() as pool:
        task_results = pool.map(run_task, range(len(tasks)), tasks)
        model_files = pool.map(
            lambda item: _stage_artifact(run, item, staging_directory), artifacts
        )
        for task_result in task_results:
            result.exported_files.extend(task_result.files)
            result.notes.extend(task_result.notes)
        for artifact, model_file in zip(artifacts, model_files):
            result.versions.pop(artifact.name, None)
            if model_file:
                result.model_files.append(model_file)
                result.versions[artifact.name] = Path(model_file.name).name
    if include_metadata:
        task = _create_metadata_task(run, manifest, result)
        task_result = run_task(len(tasks), task)
        result.exported_files.extend(task_result.files)
        result.notes.extend(task_result.notes)
    return result


class _TaskResult(NamedTuple):
    files: list[ExportedFile]
    notes: list[str]


def _run_task(
    run: Run, task: ExportTask, directory: Path, checksums: Checksums | None
) -> _TaskResult:
    """Run an exporter in a directory of its own, which shows the files that it writes."""
    directory.mkdir()
    for name in SUBDIRECTORIES:
        (directory / name).mkdir()
    notes = list(task.write(run, directory) or [])
    files = []
    for name in list_files(directory):
        target = name if checksums is None else find_available_name(run.path, name, checksums)
        if target != name:
            notes.append(f"You edited {name}, so it stays as it is. The new one is {target}.")
        staged = StagedFile(
            path=directory / name,
            name=target,
            checksums=compute_accepted_checksums(directory, name),
        )
        files.append(ExportedFile(staged=staged, default_name=name, task=task))
    return _TaskResult(files=files, notes=notes)


def _create_metadata_task(run: Run, manifest: Manifest, result: StagingResult) -> ExportTask:
    """The metadata names the current copy of each table, also where the user edited another."""
    current_names = {
        record.default_name: name
        for name, record in {**manifest.files, **result.build_file_records()}.items()
        if not record.is_stale(result.versions)
    }

    def write_metadata(run: Run, directory: Path) -> None:
        exporters.export_cldf_metadata(
            run,
            directory,
            properties=read_user_properties(run.path),
            resolve_name=lambda name: current_names.get(name, name),
        )

    sources = list_exporter_sources(run)[METADATA_EXPORTER]
    return ExportTask(exporter=METADATA_EXPORTER, write=write_metadata, sources=sources)


def compute_version(run: Run, artifact: Artifact) -> str:
    """Compute the version that an artifact will have once it is stored."""
    with TemporaryDirectory() as directory:
        staged = _stage_artifact(run, artifact, Path(directory))
    return Path(staged.name).name if staged else ""


def _stage_artifact(run: Run, artifact: Artifact, directory: Path) -> StagedFile | None:
    value = artifact.get_value(run)
    if value is None or artifact.codec is None:
        return None
    path = directory / f"{artifact.name}{artifact.codec.suffix}"
    write_model_file(path, artifact.codec.encode(value))
    checksum = compute_file_checksum(path)
    name = f"model/{artifact.name}-{checksum[:VERSION_HASH_LENGTH]}{artifact.codec.suffix}"
    return StagedFile(path=path, name=name, checksums=[checksum])
