"""Changing several files of an existing run, so that any interruption can be repaired."""

import os
from collections.abc import Collection, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from itertools import chain, count
from pathlib import Path, PurePosixPath

from ..errors import UserError
from .checksums import (
    CHECKSUM_FILE,
    Checksums,
    compute_file_checksum,
    is_unedited,
    read_checksums,
    write_checksums,
)
from .cldf_properties import METADATA_FILE
from .description import DESCRIPTION_FILE
from .manifest import MANIFEST_FILE, Manifest, read_manifest, write_manifest


@dataclass(frozen=True, kw_only=True)
class StagedFile:
    """A complete file that is waiting to be moved into a run."""

    path: Path  # in the staging directory
    name: str  # its POSIX path relative to the run
    checksums: list[str]


@contextmanager
def wrap_replace_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        hint = " If another program has it open, close it." * isinstance(error, PermissionError)
        raise UserError(f"Cannot write {path}: {error.strerror or error}.{hint}") from error


def find_available_name(directory: Path, name: str, checksums: Checksums) -> str:
    """Find the first of `name`, `stem-2.suffix`, ... that is not a file of the user's."""
    path = PurePosixPath(name)
    numbered_names = (path.with_stem(f"{path.stem}-{number}").as_posix() for number in count(2))
    return next(
        candidate
        for candidate in chain([name], numbered_names)
        if not os.path.lexists(directory / candidate)
        or is_unedited(directory, candidate, checksums)
    )


def commit_transaction(
    directory: Path,
    *,
    staging_directory: Path,
    files: Sequence[StagedFile],
    deleted_names: Collection[str],
    manifest: Manifest,
) -> None:
    """Move `files` into a locked run, delete `deleted_names`, and install `manifest`.

    Exports change first, marked as stale until the commit point, at which the manifest switches to
    the new artifacts. After a failure, the manifest thus identifies the files to export again.
    model/run.json and the superseded model files change last: until the commit point, a run of an
    older format needs them.
    """
    directory = directory.resolve()
    names = [file.name for file in files]
    existing_names = [name for name in deleted_names if os.path.lexists(directory / name)]
    _require_writable_parents(directory, [CHECKSUM_FILE, *names, *existing_names])
    indexes = _stage_index_files(
        directory,
        staging_directory=staging_directory,
        files=files,
        deleted_names=deleted_names,
        manifest=manifest,
    )
    _install_index_files(directory, indexes.prepared)
    # The CLDF metadata follows the tables that it declares.
    for file in sorted(files, key=lambda file: file.name == METADATA_FILE):
        if file.name != DESCRIPTION_FILE:
            _replace_file(directory, file)
    with ExitStack() as rollback:
        for index, name in enumerate(existing_names):
            if not name.startswith("model/"):
                path = directory / name
                backup_path = staging_directory / f"deleted-{index}"
                with wrap_replace_errors(path):
                    os.replace(path, backup_path)
                rollback.callback(os.replace, backup_path, path)
        _install_index_files(directory, indexes.committed)
        rollback.pop_all()
    if DESCRIPTION_FILE in names:
        _replace_file(directory, files[names.index(DESCRIPTION_FILE)])
    for name in existing_names:
        (directory / name).unlink(missing_ok=True)
    _install_index_files(directory, indexes.completed)


@dataclass(frozen=True, kw_only=True)
class _IndexFiles:
    """For each phase of a transaction, the staged checksum and manifest files by target name."""

    prepared: dict[str, Path]
    committed: dict[str, Path]
    completed: dict[str, Path]


def _stage_index_files(
    directory: Path,
    *,
    staging_directory: Path,
    files: Sequence[StagedFile],
    deleted_names: Collection[str],
    manifest: Manifest,
) -> _IndexFiles:
    """Write the index files of all phases in advance, so that a full disk changes nothing."""

    def stage_checksums(phase: str, checksums: Checksums) -> dict[str, Path]:
        write_checksums(path := staging_directory / f"checksums-{phase}.json", checksums)
        return {CHECKSUM_FILE: path}

    def stage_manifest(phase: str, base: Manifest, stale_names: Collection[str]) -> dict[str, Path]:
        if not manifest.versions:  # the run stays in its older format
            return {}
        stale_records = {
            # A file written on request is valid for its sources, whether it is replaced or not.
            name: replace(record, sources=None) if record.exporter else record
            for name, record in {**base.files, **manifest.files}.items()
            if name in stale_names
        }
        path = staging_directory / f"manifest-{phase}.json"
        write_manifest(path, replace(base, files={**base.files, **stale_records}))
        return {MANIFEST_FILE: path}

    previous = read_checksums(directory)
    current = {file.name: file.checksums for file in files}
    combined = {
        name: list(dict.fromkeys(previous.get(name, []) + checksums))
        for name, checksums in current.items()
    }
    retained = {
        name: checksums for name, checksums in previous.items() if name not in deleted_names
    }
    return _IndexFiles(
        prepared=stage_checksums("prepared", previous | combined)
        | stage_manifest("prepared", read_manifest(directory), {*current, *deleted_names}),
        committed=stage_manifest("committed", manifest, current.keys() & {DESCRIPTION_FILE}),
        completed=stage_checksums("completed", retained | current)
        | stage_manifest("completed", manifest, ()),
    )


def _install_index_files(directory: Path, staged_paths: dict[str, Path]) -> None:
    for name, staged_path in staged_paths.items():
        with wrap_replace_errors(directory / name):
            os.replace(staged_path, directory / name)


def _replace_file(directory: Path, file: StagedFile) -> None:
    """Replace a file. A failure is harmless if the file already has the staged content."""
    target = directory / file.name
    with wrap_replace_errors(target):
        try:
            os.replace(file.path, target)
        except PermissionError:
            if not (target.is_file() and compute_file_checksum(target) == file.checksums[0]):
                raise


def _require_writable_parents(directory: Path, names: Sequence[str]) -> None:
    for parent in sorted({(directory / name).parent for name in names}):
        parent.mkdir(exist_ok=True)
        if not (
            os.access(parent, os.W_OK) and parent.resolve().is_relative_to(directory.resolve())
        ):
            raise UserError(f"Cannot write {parent}: it is read-only, or links out of the run.")
