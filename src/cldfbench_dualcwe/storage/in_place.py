"""Replacing a run file by file, where its directory contains the working directory."""

import json
import os
import shutil
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from ..errors import UserError
from ..util.files import write_text

OBSOLETE_LIST_FILE = "obsolete.json"


def contains_working_directory(directory: Path) -> bool:
    try:
        return Path.cwd().is_relative_to(directory.resolve())
    except FileNotFoundError:  # the working directory has been deleted
        return False


def require_writable_directories(directory: Path) -> None:
    """Check write access in advance, since an in-place move cannot be rolled back."""
    for subdirectory, _, _ in os.walk(directory):
        if not os.access(subdirectory, os.W_OK):
            raise UserError(f"Cannot write {subdirectory}: it is read-only.")


def record_obsolete_files(source_directory: Path, previous_names: Iterable[str]) -> None:
    """Record in the new run which files of the previous run it does not overwrite."""
    obsolete_names = [name for name in previous_names if not (source_directory / name).exists()]
    write_text(source_directory / OBSOLETE_LIST_FILE, json.dumps(obsolete_names))


def move_run_in_place(source_directory: Path, target_directory: Path) -> None:
    """Delete the obsolete files and move the new ones in. Can be repeated after an interruption."""
    list_path = source_directory / OBSOLETE_LIST_FILE
    if list_path.exists():
        obsolete_names = set(json.loads(list_path.read_bytes()))
        for path in sorted(target_directory.rglob("*"), reverse=True):  # children before parents
            if path.relative_to(target_directory).as_posix() in obsolete_names:
                path.unlink()
            elif path.is_dir() and not contains_working_directory(path):
                with suppress(OSError):  # raised unless the directory is empty
                    path.rmdir()
        list_path.unlink()
    _merge_directories(source_directory, target_directory)


def _merge_directories(source_directory: Path, target_directory: Path) -> None:
    for source in sorted(source_directory.iterdir()):
        target = target_directory / source.name
        if source.is_dir() and target.is_dir():
            _merge_directories(source, target)
        else:
            shutil.move(source, target)  # the target may be on another file system
