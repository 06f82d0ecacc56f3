"""An ordered, lazy map over an executor, with a bound on the work in flight."""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError, Executor, Future, ThreadPoolExecutor
from contextlib import contextmanager
from operator import methodcaller
from typing import Any, TypeVar

from fastvc.errors import check_whole

Item = TypeVar("Item")
Result = TypeVar("Result")
MAX_WORKERS = 1024
_this_thread = threading.local()


def count_workers(workers: int | None) -> int:
    """`workers`, or by default the cores that this process may use."""
    if workers is not None:
        return check_whole("workers", workers, 1, MAX_WORKERS)
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@contextmanager
def thread_pool(workers: int | None) -> Iterator[Executor | None]:
    """Threads, or None for one worker, which is fastest on the caller's own thread."""
    count = count_workers(workers)
    if count == 1:
        yield None
        return
    abandoned = threading.Event()
    pool = ThreadPoolExecutor(count, "fastvc", _watch, (abandoned,))
    try:
        yield pool
    finally:
        abandoned.set()
        pool.shutdown(cancel_futures=True)


@contextmanager
def borrow_threads(pool: ThreadPoolExecutor) -> Iterator[Callable[..., Future[Any]]]:
    """A `submit` for the caller's own pool, whose tasks are abandoned when the block ends."""
    abandoned = threading.Event()

    def run(function: Callable[..., Result], *arguments: object) -> Result:
        _watch(abandoned)
        try:
            return function(*arguments)
        finally:
            _watch(None)

    try:
        yield lambda *call: pool.submit(run, *call)
    finally:
        abandoned.set()


def _watch(abandoned: threading.Event | None) -> None:
    _this_thread.abandoned = abandoned


def stop_if_abandoned() -> None:
    """Long tasks call this now and then, so that Ctrl-C or an error need not wait for them."""
    if (abandoned := getattr(_this_thread, "abandoned", None)) and abandoned.is_set():
        raise CancelledError


def gather_in_order(
    futures: Iterable[Future[Result]],
    ahead: int,
    wait: Callable[[Future[Result]], Result] | None = None,
) -> Iterator[Result]:
    """Yield the results of futures that are submitted as they are drawn, `ahead` at a time."""
    pending: deque[Future[Result]] = deque()
    wait = wait or methodcaller("result")
    try:
        for future in futures:
            pending.append(future)
            if len(pending) >= ahead:
                yield wait(pending.popleft())
        while pending:
            yield wait(pending.popleft())
    finally:
        for future in pending:
            future.cancel()


def ordered_map(
    function: Callable[[Item], Result],
    items: Iterable[Item],
    executor: Executor | None,
    ahead: int = 64,
) -> Iterator[Result]:
    """Like `map`, but on an executor if there is one, with a bound on the work in flight."""
    if executor is None:
        return map(function, items)
    return gather_in_order((executor.submit(function, item) for item in items), ahead)


class _SharedLimit:
    """The limit is process-wide, so the first thread in sets it and the last one out lifts it."""

    lock = threading.Lock()
    holders = 0
    limits: Any = None


@contextmanager
def single_threaded_blas() -> Iterator[None]:
    """BLAS's own threads would compete with ours, and make sums depend on the core count."""
    from threadpoolctl import threadpool_limits

    with _SharedLimit.lock:
        if not _SharedLimit.holders:
            _SharedLimit.limits = threadpool_limits(1, "blas")
        _SharedLimit.holders += 1
    try:
        yield
    finally:
        with _SharedLimit.lock:
            _SharedLimit.holders -= 1
            if not _SharedLimit.holders:
                _SharedLimit.limits.restore_original_limits()
