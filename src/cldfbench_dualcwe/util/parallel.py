"""Thread pools for functions that release the GIL."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager, nullcontext

from threadpoolctl import threadpool_limits

MAX_THREADS = 8
MAX_PENDING_TASKS = 2
MAX_SMALL_JOB_FORMS = 30_000


def get_thread_count() -> int:
    """Return the number of usable CPUs, limited by OMP_NUM_THREADS and `MAX_THREADS`."""
    cpu_count = os.process_cpu_count() or 1
    setting = os.environ.get("OMP_NUM_THREADS", "")
    requested_count = int(setting) if setting.isdecimal() else cpu_count
    return max(1, min(requested_count, cpu_count, MAX_THREADS))


def limit_blas_threads() -> AbstractContextManager:
    """Limit BLAS to one thread: for many small matrix products, its threads mostly busy-wait."""
    return threadpool_limits(1, "blas")


def limit_small_job_threads(form_count: int) -> AbstractContextManager:
    """Limit BLAS to one thread if a job of `form_count` forms is too small to gain from more."""
    return limit_blas_threads() if form_count <= MAX_SMALL_JOB_FORMS else nullcontext()


@contextmanager
def create_thread_pool() -> Iterator[ThreadPoolExecutor]:
    """Yield a thread pool with single-threaded BLAS. Pending tasks are cancelled on exit."""
    pool = ThreadPoolExecutor(get_thread_count())
    try:
        with limit_blas_threads():
            yield pool
    finally:
        pool.shutdown(cancel_futures=True)


def map_chunks[T](function: Callable[[slice], T], row_count: int, chunk_size: int) -> list[T]:
    """Call `function` in threads on consecutive slices of `row_count` rows, at least once."""
    chunks = [slice(start, start + chunk_size) for start in range(0, row_count or 1, chunk_size)]
    with ThreadPoolExecutor(get_thread_count()) as pool:
        return list(pool.map(function, chunks))


def starmap_in_threads[T](function: Callable[..., T], arguments: Iterable[tuple]) -> Iterator[T]:
    """Run `itertools.starmap` in threads.

    Only `MAX_PENDING_TASKS` items of `arguments` are prefetched, since they may be large.
    """
    pending = deque[Future[T]]()
    with create_thread_pool() as pool:
        for task_arguments in arguments:
            pending.append(pool.submit(function, *task_arguments))
            if len(pending) > MAX_PENDING_TASKS:
                yield pending.popleft().result()
        yield from (future.result() for future in pending)
