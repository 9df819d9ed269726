"""The checksums that distinguish generated files from those that the user edited or added."""

import hashlib
import json
import re
from collections.abc import Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from ..errors import UserError
from ..util.files import write_text
from ..util.parallel import get_thread_count
from .cldf_properties import METADATA_FILE, compute_schema_checksum
from .manifest import MANIFEST_FILE

CHECKSUM_FILE = "model/files.json"
BINARY_SUFFIXES = (".safetensors", ".zip", ".pdf", ".png")
# File managers create these in any directory that they display.
FILE_MANAGER_FILE = re.compile(
    r"\.DS_Store|Thumbs\.db|desktop\.ini|\.directory|\._.*", re.IGNORECASE
)

# The accepted checksums of each generated file, by its POSIX path relative to the run.
type Checksums = Mapping[str, list[str]]


def compute_file_checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def compute_accepted_checksums(directory: Path, name: str) -> list[str]:
    """Compute the checksums to record for a file that has just been generated."""
    checksum = compute_file_checksum(directory / name)
    return [checksum, compute_schema_checksum(directory)] if name == METADATA_FILE else [checksum]


def list_files(directory: Path) -> list[str]:
    """List files and symbolic links recursively, except the run's two index files."""
    names = {
        path.relative_to(directory).as_posix()
        for path in directory.rglob("*")
        if (path.is_symlink() or not path.is_dir()) and not FILE_MANAGER_FILE.fullmatch(path.name)
    }
    return sorted(names - {CHECKSUM_FILE, MANIFEST_FILE})


def read_checksums(directory: Path) -> dict[str, list[str]]:
    try:
        stored = json.loads((directory / CHECKSUM_FILE).read_bytes())
        return {name: list(checksums) for name, checksums in stored.items()}
    except (OSError, ValueError, TypeError, AttributeError) as error:
        raise UserError(
            f"{directory} is not a run directory: it has no readable {CHECKSUM_FILE}."
        ) from error


def write_checksums(path: Path, checksums: Checksums) -> None:
    write_text(path, json.dumps(dict(checksums), indent=1, sort_keys=True))


def is_unedited(directory: Path, name: str, checksums: Checksums) -> bool:
    """Test whether a file exists as generated. Line endings are ignored, since git changes them."""
    path = directory / name
    accepted = checksums.get(name, [])
    if not (accepted and path.is_file()) or path.is_symlink():
        return False
    if compute_file_checksum(path) in accepted:
        return True
    if name == METADATA_FILE and compute_schema_checksum(directory) in accepted:
        return True
    if path.suffix in BINARY_SUFFIXES:
        return False
    content = path.read_bytes().replace(b"\r\n", b"\n")
    return any(
        hashlib.sha256(content.replace(b"\n", line_ending)).hexdigest() in accepted
        for line_ending in (b"\n", b"\r\n")
    )


def find_edited_files(directory: Path, names: Iterable[str]) -> list[str]:
    """Select the files that are missing, edited, or were not generated."""
    names = list(names)
    checksums = read_checksums(directory)
    with ThreadPoolExecutor(get_thread_count()) as pool:
        results = pool.map(lambda name: is_unedited(directory, name, checksums), names)
    return [name for name, is_intact in zip(names, results) if not is_intact]
