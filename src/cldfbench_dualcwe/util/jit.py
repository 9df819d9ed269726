"""Just-in-time compilation with numba, which is imported when the first kernel is called."""

from collections.abc import Callable
from functools import cached_property, partial, update_wrapper
from typing import Any

lazy import numba


class Kernel:
    """A proxy of a numba dispatcher. Other kernels can call it, since it has `_numba_type_`."""

    def __init__(self, function: Callable, options: dict[str, Any]) -> None:
        self.function = function
        self.options = options
        update_wrapper(self, function)

    @cached_property
    def dispatcher(self) -> Any:
        try:
            return numba.njit(cache=True, **self.options)(self.function)
        except RuntimeError:  # both cache directories are read-only, as in many containers
            return numba.njit(**self.options)(self.function)

    def __call__(self, *args: Any, **keywords: Any) -> Any:
        return self.dispatcher(*args, **keywords)

    def __getattr__(self, name: str) -> Any:
        return getattr(self.dispatcher, name)


def compile_kernel(*, can_allocate: bool = True, **options: Any) -> Callable[[Callable], Kernel]:
    """Return a `numba.njit` decorator whose kernels release the GIL.

    Compiled code is cached next to the source file, or else in the user's cache directory.
    Without `can_allocate`, the kernel can neither create nor return arrays. It then needs no
    reference counting, which makes array views free and compilation faster.
    """
    options |= {"nogil": True, "no_cfunc_wrapper": True}
    if not can_allocate:  # the rewrite passes fuse array expressions, which allocate
        options |= {"_nrt": False, "no_rewrites": True}
    return partial(Kernel, options=options)


def compile_subroutine(**options: Any) -> Callable[[Callable], Kernel]:
    """Like `compile_kernel`, for a function that other kernels call. It cannot allocate."""
    return compile_kernel(can_allocate=False, **options)
