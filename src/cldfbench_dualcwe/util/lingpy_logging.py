"""Suppression of LingPy's log messages."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from types import ModuleType

lazy import lingpy


@contextmanager
def suppress_logging() -> Iterator[None]:
    """Disable log messages up to the level WARNING within the context.

    LingPy logs thousands of lines on its first import, and diagnostics during alignment.
    """
    previous_level = logging.root.manager.disable
    logging.disable(logging.WARNING)
    try:
        yield
    finally:
        logging.disable(previous_level)


@suppress_logging()
def import_lingpy() -> ModuleType:
    """Resolve the lazy import of LingPy while logging is suppressed."""
    return lingpy
