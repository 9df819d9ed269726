"""Creating or replacing a run directory atomically, without overwriting the user's files."""

import errno
import glob
import os
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from ..errors import UserError, wrap_write_errors
from .carry_over import CarriedFiles, KeepPredicate, is_archived
from .checksums import (
    CHECKSUM_FILE,
    FILE_MANAGER_FILE,
    find_edited_files,
    list_files,
    write_checksums,
)
from .in_place import (
    contains_working_directory,
    record_obsolete_files,
    require_writable_directories,
)
from .locking import (
    BACKUP_SUFFIX,
    INCOMING_SUFFIX,
    clean_up_siblings,
    get_sibling_path,
    lock_directory,
)
from .manifest import MANIFEST_FILE, Manifest, write_manifest
from .transaction import StagedFile, wrap_replace_errors


def get_checkpoint_stem(directory: Path) -> Path:
    """Get the common prefix of the training checkpoints for a run directory."""
    return get_sibling_path(directory, "checkpoint-")


def is_writable_run(directory: Path) -> bool:
    """Test write access to a run's directories, and to its parent, which holds the lock."""
    subdirectories = [directory / name for name in ("model", "cldf", "lingpy", "nexus")]
    paths = [directory.resolve().parent, directory, *filter(Path.exists, subdirectories)]
    return all(os.access(path, os.W_OK) for path in paths)


@contextmanager
def reserve_run_directory(
    directory: Path, *, force: bool, can_keep: KeepPredicate | None = None
) -> Iterator[None]:
    """Lock the directory of a new run, having checked before training that it can be written."""
    with lock_directory(directory):
        with wrap_write_errors(directory):
            require_replaceable_directory(directory, force=force, can_keep=can_keep)
        if contains_working_directory(directory):
            require_writable_directories(directory)
        yield


def require_replaceable_directory(
    directory: Path, *, force: bool, can_keep: KeepPredicate | None = None
) -> None:
    """Refuse a directory in which a new run would destroy data, or could not replace a file."""
    if not directory.exists():
        return
    if directory.is_dir() and all(map(FILE_MANAGER_FILE.fullmatch, os.listdir(directory))):
        return
    if not (directory / CHECKSUM_FILE).is_file():
        raise UserError(f"{directory} exists and is not a run directory. Choose another --output.")
    if not force:
        raise UserError(f"{directory} exists. Choose another --output, or replace it with --force.")
    names = list_files(directory)
    edited_names = [
        name
        for name in find_edited_files(directory, names)
        if not (is_archived(name) or (can_keep and can_keep(name)))
    ]
    if edited_names:
        raise UserError(
            f"{directory} holds files that you edited or added: {', '.join(edited_names[:5])}. "
            "Move them, import a wordlist with cognates --from, or choose another --output."
        )
    for name in names:
        _require_replaceable_file(directory / name)


def _require_replaceable_file(path: Path) -> None:
    with wrap_replace_errors(path):
        os.replace(path, path)  # fails on Windows while another program has the file open
        try:
            os.close(os.open(path, os.O_WRONLY))
        except OSError as error:
            if error.errno == errno.EPERM:  # immutable; a read-only file can still be replaced
                raise


def install_run_directory(
    directory: Path,
    *,
    staging_directory: Path,
    files: Sequence[StagedFile],
    manifest: Manifest,
    carried: CarriedFiles,
    force: bool,
) -> None:
    """Assemble staged files into a run, and rename it to the reserved `directory`."""
    directory = directory.resolve()
    new_directory = staging_directory / "run"
    for parent in {Path(file.name).parent for file in files}:
        (new_directory / parent).mkdir(parents=True, exist_ok=True)
    for file in files:
        file.path.rename(new_directory / file.name)
    for name, new_name in carried.new_names.items():
        (new_directory / new_name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy2(directory / name, new_directory / new_name, follow_symlinks=False)
    checksums = {file.name: file.checksums for file in files} | carried.checksums
    write_checksums(new_directory / CHECKSUM_FILE, checksums)
    write_manifest(
        new_directory / MANIFEST_FILE,
        replace(manifest, files={**manifest.files, **carried.records}),
    )

    # Again, since training may take minutes.
    require_replaceable_directory(directory, force=force, can_keep=carried.new_names.__contains__)
    if contains_working_directory(directory):
        record_obsolete_files(new_directory, list_files(directory))
        new_directory.rename(get_sibling_path(directory, INCOMING_SUFFIX))
        clean_up_siblings(directory)
    else:
        if directory.exists():
            directory.rename(get_sibling_path(directory, BACKUP_SUFFIX))
        new_directory.rename(directory)
    stem = get_checkpoint_stem(directory)
    for checkpoint in stem.parent.glob(glob.escape(stem.name) + "*"):
        checkpoint.unlink(missing_ok=True)
