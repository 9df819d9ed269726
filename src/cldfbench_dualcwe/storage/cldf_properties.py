"""The top-level properties of a run's CLDF metadata that the user may set, such as the title."""

import hashlib
import json
from pathlib import Path
from typing import Any

METADATA_FILE = "cldf/cldf-metadata.json"
GENERATED_PROPERTIES = ("dc:conformsTo", "prov:wasGeneratedBy")


def read_user_properties(directory: Path) -> dict[str, Any]:
    metadata = _read_metadata(directory)
    return {key: value for key, value in metadata.items() if _is_user_property(key)}


def compute_schema_checksum(directory: Path) -> str:
    """Compute the SHA-256 of the metadata without the user's properties."""
    metadata = _read_metadata(directory)
    schema = {key: value for key, value in metadata.items() if not _is_user_property(key)}
    return hashlib.sha256(json.dumps(schema, sort_keys=True).encode()).hexdigest()


def _is_user_property(key: str) -> bool:
    return ":" in key and key not in GENERATED_PROPERTIES


def _read_metadata(directory: Path) -> dict[str, Any]:
    try:
        return dict(json.loads((directory / METADATA_FILE).read_bytes()))
    except OSError, ValueError, TypeError:
        return {}
