"""The write lock of a run directory, and recovery from an interrupted replacement of the run."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from ..errors import UserError, wrap_write_errors
from .in_place import move_run_in_place

LOCK_TIMEOUT_SECONDS = 60
# Suffixes of the hidden siblings of a run directory.
STAGING_SUFFIX = "partial"  # files that are being written
INCOMING_SUFFIX = "arriving"  # a complete run that is being moved in file by file
BACKUP_SUFFIX = "replaced"  # the previous run, until its replacement has been renamed


def get_sibling_path(directory: Path, suffix: str) -> Path:
    """Get a hidden path in the same parent directory, from which renaming is atomic."""
    directory = directory.resolve()
    if not directory.name:
        raise UserError(f"{directory} cannot be a run directory.")
    return directory.with_name(f".{directory.name}.{suffix}")


@contextmanager
def lock_directory(directory: Path, timeout: float = 0) -> Iterator[None]:
    """Hold the exclusive write lock, waiting for it for up to `timeout` seconds.

    The operating system releases the lock of a killed process. The next holder cleans up.
    """
    lock_path = get_sibling_path(directory, "lock")
    lock = FileLock(lock_path, timeout)
    with wrap_write_errors(directory):
        lock_path.parent.mkdir(parents=True, exist_ok=True)
        try:
            lock.acquire()
        except Timeout as error:
            raise UserError(f"Another command is writing {directory}. Let it finish.") from error
    try:
        with wrap_write_errors(directory):
            clean_up_siblings(directory)
        yield
    finally:
        with suppress(OSError):  # on Windows, releasing the lock deletes the file
            lock_path.unlink()
        lock.release()


@contextmanager
def create_staging_directory(directory: Path) -> Iterator[Path]:
    """Yield an empty sibling of a locked run directory, and delete it afterwards."""
    staging_directory = get_sibling_path(directory, STAGING_SUFFIX)
    with wrap_write_errors(directory):
        staging_directory.mkdir()
        try:
            yield staging_directory
        finally:
            clean_up_siblings(directory)


def wait_for_replacement(directory: Path) -> None:
    """Before reading, wait for a replacement in progress, or recover from an interrupted one."""
    is_renamed = not directory.exists() and get_sibling_path(directory, BACKUP_SUFFIX).exists()
    if is_renamed or get_sibling_path(directory, INCOMING_SUFFIX).exists():
        with lock_directory(directory, LOCK_TIMEOUT_SECONDS):
            pass


def clean_up_siblings(directory: Path) -> None:
    """Complete an in-place move, restore a run that has no replacement, and delete staged files."""
    incoming = get_sibling_path(directory, INCOMING_SUFFIX)
    backup = get_sibling_path(directory, BACKUP_SUFFIX)
    staging = get_sibling_path(directory, STAGING_SUFFIX)
    if incoming.exists():
        if directory.exists():
            move_run_in_place(incoming, directory.resolve())
        shutil.rmtree(incoming)
    if backup.exists() and not directory.exists():
        backup.rename(directory.resolve())
    shutil.rmtree(staging, ignore_errors=True)
    if backup.exists():  # renamed first, so that a partly deleted backup is never restored
        shutil.rmtree(backup.rename(staging), ignore_errors=True)
