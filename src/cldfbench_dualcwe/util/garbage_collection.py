"""Control of Python's cyclic garbage collector, and release of freed memory."""

import ctypes
import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def disable_gc() -> Iterator[None]:
    """Disable the garbage collector within the context.

    Table rows contain no reference cycles, and scanning them would double the time to read them.
    """
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled and not gc.get_freeze_count():
            # This moves the new objects to the oldest generation, and so skips two scans of them.
            gc.freeze()
            gc.unfreeze()
        if was_enabled:
            gc.enable()


def release_freed_memory() -> None:
    """Make glibc return the free pages that it keeps for each finished thread."""
    if malloc_trim := getattr(ctypes.pythonapi, "malloc_trim", None):
        malloc_trim(0)
