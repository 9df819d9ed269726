"""Unicode normalization, and IDs that are valid in every output format."""

import re
import unicodedata
from collections.abc import Collection, Iterable


def normalize_nfc(text: str) -> str:
    return unicodedata.normalize("NFC", text)


def normalize_text(text: str) -> str:
    """Convert `text` to NFC, and collapse its whitespace."""
    normalized = " ".join(normalize_nfc(text).split())
    return text if normalized == text else normalized  # a copy of every cell would take memory


def sanitize_id(text: str) -> str:
    """Reduce `text` to the characters that Newick, NEXUS and LingPy accept without quoting."""
    text = normalize_nfc(text)
    if re.fullmatch(r"[\w-]+", text):
        return text
    return re.sub(r"[^\w-]+", "_", text).strip("_") or "unnamed"


def sanitize_ids(texts: Iterable[str]) -> list[str]:
    """Sanitize IDs, and resolve collisions with a numeric suffix.

    The result does not depend on the order of `texts`. An ID that is already valid is unchanged.
    """
    originals = list(texts)
    ids = [sanitize_id(text) for text in originals]
    priority_order = sorted(
        range(len(ids)), key=lambda index: (ids[index] != originals[index], originals[index])
    )
    used_ids: set[str] = set()
    for index in priority_order:
        stem = ids[index]
        suffix = 1
        while ids[index] in used_ids:
            suffix += 1
            ids[index] = f"{stem}_{suffix}"
        used_ids.add(ids[index])
    return ids


def resolve_id_collisions(requested_ids: Collection[str], used_ids: Collection[str]) -> list[str]:
    """Append underscores until each ID is unique.

    Prefixed IDs can still collide: "a" with "b-1" and "a-b" with "1" both give "a-b-1".
    """
    ids = list(requested_ids)
    unique_ids = set(ids)
    if len(unique_ids) == len(ids) and unique_ids.isdisjoint(used_ids):
        return ids
    reserved_ids = set(used_ids)
    for index in range(len(ids)):
        while ids[index] in reserved_ids:
            ids[index] += "_"
        reserved_ids.add(ids[index])
    return ids
