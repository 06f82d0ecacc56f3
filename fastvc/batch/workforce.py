"""Running one job's tasks on this thread, on threads, on any executor, or on a Dask cluster."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import chain, islice
from typing import Any, Generic, TypeVar

import numpy as np

import fastvc
from fastvc.batch.cluster import Cluster, check_version
from fastvc.batch.mapping import (
    Item,
    Result,
    borrow_threads,
    count_workers,
    gather_in_order,
    thread_pool,
)
from fastvc.errors import InputError

Shared = TypeVar("Shared")
_TASKS_PER_WORKER = 3
_HEAP_BLOCKS, _HEAP_BLOCK_BYTES = 256, 120_000  # glibc takes blocks under 128 kB from the heap


def _run_chunk(
    function: Callable[[Shared, Item], Result], shared: Shared, chunk: list[Item]
) -> list[Result]:
    return [function(shared, item) for item in chunk]


def _run_dask_chunk(
    version: str, function: Callable[[Shared, Item], Result], shared: Shared, chunk: list[Item]
) -> list[Result]:
    """Dask has glibc hand freed memory back at once, so every array would fault its pages in anew.

    A gap in the heap below a block that is still in use stays mapped, and the arrays reuse it.
    """
    check_version(fastvc.__version__, version)  # a worker may have joined since the start
    blocks = [np.empty(_HEAP_BLOCK_BYTES, np.uint8) for _ in range(_HEAP_BLOCKS)]
    del blocks[:-1]
    return _run_chunk(function, shared, chunk)


def _unwrap(wrapped: Callable[[], Shared]) -> Shared:
    return wrapped()


def _same(value: Shared) -> Shared:
    return value


@dataclass(frozen=True)
class Workforce(Generic[Shared]):
    """Workers that all have one shared object, such as a model."""

    shared: Any  # the object, or Dask's handle to it
    submit: Callable[..., Future[Any]] | None  # like `Executor.submit`; None uses this thread
    count: int
    is_local: bool  # whether the workers are threads of this process
    run_chunk: Callable[..., list[Any]] = _run_chunk
    wait: Callable[[Future[Any]], Any] | None = None

    def map(
        self,
        function: Callable[[Shared, Item], Result],
        items: Iterable[Item],
        chunk_size: int = 1,
        ahead: int = 0,
    ) -> Iterator[Result]:
        """Yield `function(shared, item)` in order, with a few chunks of items in flight."""
        if self.submit is None:
            return (function(self.shared, item) for item in items)
        remaining = iter(items)
        chunks = iter(lambda: list(islice(remaining, chunk_size)), [])
        submit = partial(self.submit, self.run_chunk, function, self.shared)
        return chain.from_iterable(
            gather_in_order(map(submit, chunks), ahead or _TASKS_PER_WORKER * self.count, self.wait)
        )


@contextmanager
def open_workforce(
    shared: Shared, workers: int | None, executor: Executor | Any
) -> Iterator[Workforce[Shared]]:
    """Use `executor`, which may be a Dask client, or else `workers` threads."""
    count = count_workers(workers)
    client: Any = getattr(executor, "_client", executor)  # what `Client.get_executor()` wraps
    if executor is None:
        with thread_pool(count) as pool:
            yield Workforce(shared, pool.submit if pool else None, count, is_local=True)
    elif hasattr(client, "scatter"):
        wait, run = Cluster(client).result, partial(_run_dask_chunk, fastvc.__version__)
        # As a task's result, the object reaches each worker once, and survives their deaths.
        handle = client.submit(_unwrap, partial(_same, shared), pure=False)
        count = max(count, sum(client.nthreads().values()))
        submit = partial(client.submit, pure=False)
        yield Workforce(handle, submit, count, is_local=False, run_chunk=run, wait=wait)
    elif hasattr(executor, "submit"):
        count = workers or getattr(executor, "_max_workers", count)
        if isinstance(executor, ThreadPoolExecutor):
            with borrow_threads(executor) as submit_here:
                yield Workforce(shared, submit_here, count, is_local=True)
        else:
            yield Workforce(shared, executor.submit, count, is_local=False)
    else:
        raise InputError(
            f"executor must be a concurrent.futures.Executor or a Dask client; got {executor!r}"
        )
