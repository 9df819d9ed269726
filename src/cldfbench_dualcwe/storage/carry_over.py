"""The files that a new run takes over from the run that it replaces."""

import re
from collections.abc import Callable, Container, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from ..errors import UserError
from ..util.formatting import format_truncated_list
from .checksums import CHECKSUM_FILE, find_edited_files, list_files, read_checksums
from .manifest import FileRecord, Manifest, read_manifest
from .transaction import find_available_name

OUTDATED_DIRECTORY = "outdated"
REQUESTED_DIRECTORIES = ("print/", "figures/")
# EDICTOR renames the previous version of a file on each save, as in wordlist-2026-05-1709-30.tsv.
EDICTOR_BACKUP = re.compile(r".*-\d{4}-\d\d-\d\d[-_T ]?(\d\d[-_:]?\d\d([-_:]?\d\d)?)?\.tsv")
# A file that was written on request shows these besides its recorded sources.
IMPLICIT_SOURCES = ("wordlist", "distance_result")

# Tests whether a file that the user edited or added, given by its name in the run, may stay.
type KeepPredicate = Callable[[str], bool]


def is_archived(name: str) -> bool:
    """Test for a file that no command reads, and that is kept without asking."""
    return name.startswith(f"{OUTDATED_DIRECTORY}/") or bool(EDICTOR_BACKUP.fullmatch(name))


def list_user_files(directory: Path) -> list[str]:
    if not (directory / CHECKSUM_FILE).is_file():
        return []
    return find_edited_files(directory, list_files(directory))


@dataclass(frozen=True, kw_only=True)
class CarriedFiles:
    """Names are relative to the run."""

    new_names: dict[str, str] = field(default_factory=dict)  # by name in the replaced run
    records: dict[str, FileRecord] = field(default_factory=dict)  # of the generated ones that stay
    checksums: dict[str, list[str]] = field(default_factory=dict)  # likewise
    notes: list[str] = field(default_factory=list)


def select_carried_files(
    directory: Path,
    user_names: list[str],
    versions: Mapping[str, str],
    *,
    written_names: Container[str],
) -> CarriedFiles:
    """Keep the user's files, and those written on request that the new run has not written.

    `versions` are those of the new run's artifacts.
    """
    if not (directory / CHECKSUM_FILE).is_file():
        return CarriedFiles()
    carried = CarriedFiles(new_names={name: name for name in user_names})
    manifest = Manifest()
    with suppress(UserError):  # a damaged run may be replaced
        manifest = read_manifest(directory)
    checksums = read_checksums(directory)
    is_same_data = all(manifest.versions.get(name) == versions[name] for name in IMPLICIT_SOURCES)
    outdated_names = []
    for name in list_files(directory):
        if (
            not name.startswith(REQUESTED_DIRECTORIES)
            or name not in checksums
            or name in written_names
        ):
            continue
        record = manifest.files.get(name)
        if record and is_same_data and not record.is_stale(versions):
            carried.new_names[name] = name
            carried.records[name] = record
            carried.checksums[name] = checksums[name]
        else:
            outdated_names.append(name)
            carried.new_names[name] = find_available_name(
                directory, f"{OUTDATED_DIRECTORY}/{name}", {}
            )
    if outdated_names:
        carried.notes.append(
            f"These show the earlier run, and were moved to {OUTDATED_DIRECTORY}/: "
            f"{format_truncated_list(outdated_names)}. "
            "To draw them anew: dualcwe.tree, dualcwe.report"
        )
    return carried
