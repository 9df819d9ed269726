"""Platform-independent text output."""

from pathlib import Path


def write_text(path: Path, text: str) -> None:
    """Write `text` as UTF-8 with LF line endings on every platform."""
    path.write_text(text, "utf-8", newline="\n")
