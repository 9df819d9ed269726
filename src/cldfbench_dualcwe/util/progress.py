"""Progress bars for long steps."""

from collections.abc import Iterable
from typing import Any

lazy from tqdm import tqdm


def show_progress(items: Iterable | None, label: str, **options: Any) -> tqdm:
    """Wrap `items` in a progress bar that appears after one second, and only on a terminal."""
    return tqdm(items, desc=label, delay=1, leave=False, disable=None, **options)
