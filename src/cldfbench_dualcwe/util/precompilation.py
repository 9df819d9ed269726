"""Compilation of kernels in worker processes, while the main process does other work.

numba compiles one function at a time in each process. The workers write to its cache, from which
the main process then loads. It compiles any kernel that is not there yet, so only the speed of a
first run depends on the workers.
"""

import gc
import importlib
import pkgutil
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any, get_args, get_origin, get_type_hints

import numpy as np
from numpy.typing import NDArray
lazy import numba

from .arrays import Array3D, Matrix, ReadOnlyBytes
from .jit import Kernel
from .parallel import get_thread_count

MAX_WORKER_COUNT = 4  # each takes about 200 MB
DIMENSION_COUNTS = {NDArray: 1, Matrix: 2, Array3D: 3}


@contextmanager
def precompile_kernels(module_names: Sequence[str]) -> Iterator[None]:
    """Compile the uncached kernels of some modules on the spare CPUs, within the context.

    `module_names` are relative to the package, in order of first use. The workers start with the
    last one, so that they meet the main process halfway.
    """
    names = [
        f"{kernel.__module__}:{kernel.__name__}"
        for module_name in reversed(module_names)
        for kernel in list_kernels(module_name)
        if _needs_compilation(kernel)
    ]
    worker_count = min(get_thread_count() - 1, MAX_WORKER_COUNT, len(names))
    with ExitStack() as stack:
        for index in range(worker_count):
            command = [sys.executable, "-P", "-m", __name__, *names[index::worker_count]]
            with suppress(OSError):
                stack.enter_context(
                    subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
                )
        yield


def list_kernels(module_name: str) -> list[Kernel]:
    """List the kernels that a module defines, except those that are inlined into others."""
    module = importlib.import_module(f"..{module_name}", __package__)
    return [
        value
        for value in vars(module).values()
        if isinstance(value, Kernel)
        and value.__module__ == module.__name__
        and "inline" not in value.options
    ]


def _needs_compilation(kernel: Kernel) -> bool:
    """Test whether a kernel has a cache, without an index that is newer than its source file."""
    if kernel.signatures or not kernel.stats.cache_path:
        return False
    source = Path(kernel.function.__code__.co_filename)
    indices = Path(kernel.stats.cache_path).glob(f"{source.stem}.{kernel.__name__}-*.nbi")
    return all(index.stat().st_mtime < source.stat().st_mtime for index in indices)


def get_declared_signature(kernel: Kernel) -> tuple[Any, ...]:
    """Convert a kernel's annotations to numba types. `NDArray` means one dimension."""
    annotations = get_type_hints(kernel.function)
    return tuple(_convert_type(value) for name, value in annotations.items() if name != "return")


def _convert_type(annotation: Any) -> Any:
    if annotation is ReadOnlyBytes:
        return numba.types.Array(numba.uint8, 1, "C", readonly=True)
    if dimension_count := DIMENSION_COUNTS.get(get_origin(annotation)):
        return numba.types.Array(_convert_type(*get_args(annotation)), dimension_count, "C")
    if issubclass(annotation, tuple):
        field_types = list(map(_convert_type, get_type_hints(annotation).values()))
        return numba.types.BaseTuple.from_types(field_types, annotation)
    return numba.from_dtype(np.dtype(annotation))


def _run_worker(names: Sequence[str]) -> None:
    gc.disable()
    for name in names:
        # This ends the worker once the main process has closed the pipe. Killing it instead could
        # leave an index that refers to outdated code.
        print(name, flush=True)
        kernel = pkgutil.resolve_name(name)
        if _needs_compilation(kernel):
            kernel.compile(get_declared_signature(kernel))


if __name__ == "__main__":
    _run_worker(sys.argv[1:])
