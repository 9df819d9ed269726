"""The manifest: the current version of each artifact, and the sources of each exported file.

An artifact's version is the name of its model file, which contains a hash of the content. Model
files are thus never overwritten, and replacing the manifest switches all artifacts atomically.
"""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from ..errors import UserError
from ..util.files import write_text

MANIFEST_FILE = "model/manifest.json"


@dataclass(frozen=True, kw_only=True)
class FileRecord:
    """The origin of an exported file."""

    exporter: str | None  # None for a file written on request, which is deleted when stale
    default_name: str  # differs from the actual name if the user edited the file of this name
    # The version of each source artifact, "" if the run lacked it. None if the file is known to be
    # stale: a transaction is replacing it, or it stays only because the user edited it.
    sources: Mapping[str, str] | None
    request: dict[str, Any] | None = None  # the options with which a new run can write it again

    def is_stale(self, versions: Mapping[str, str]) -> bool:
        if self.sources is None:
            return True
        return any(versions.get(name, "") != version for name, version in self.sources.items())


@dataclass(frozen=True, kw_only=True)
class Manifest:
    versions: Mapping[str, str] = field(default_factory=dict)  # empty in formats 1 to 3
    files: Mapping[str, FileRecord] = field(default_factory=dict)  # by path relative to the run


def read_manifest(directory: Path) -> Manifest:
    """Read a run's manifest. It is empty for formats 1 to 3, which have none."""
    path = directory / MANIFEST_FILE
    if not path.exists():
        return Manifest()
    try:
        stored = json.loads(path.read_bytes())
        files = {name: FileRecord(**record) for name, record in stored["files"].items()}
        return Manifest(versions=dict(stored["versions"]), files=files)
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise UserError(
            f"The run {directory} is damaged: {MANIFEST_FILE} cannot be read."
        ) from error


def write_manifest(path: Path, manifest: Manifest) -> None:
    write_text(path, json.dumps(asdict(manifest), indent=1, sort_keys=True))
