"""Watching over a Dask cluster."""

import logging
import pkgutil
import time
from concurrent.futures import Future
from typing import Any

import fastvc
from fastvc.errors import FastvcError

WORKER_WAIT_S = 60.0
_POLL_S = 2.0
_log = logging.getLogger(__name__)


def check_version(theirs: str, ours: str) -> None:
    """Another version could give other samples, or other features."""
    if theirs != ours:
        raise FastvcError(
            f"a Dask worker has fastvc {theirs}, and the client has {ours}; install the same on all"
        )


class Cluster:
    def __init__(self, client: Any) -> None:
        self._client = client
        # The question is one of the standard library's, which a worker of any version can load.
        answers = client.run(pkgutil.resolve_name, "fastvc:__version__", on_error="return")
        for address, answer in answers.items():
            if isinstance(answer, ImportError):
                raise FastvcError(f"the Dask worker at {address} lacks fastvc ({answer})")
            if isinstance(answer, str):
                check_version(answer, fastvc.__version__)
        self._had_workers = bool(answers)

    def result(self, future: Future[Any]) -> Any:
        """Dask would wait for ever for new workers. Only a cluster that is starting may do so."""
        alone_since_s = None
        while True:
            try:
                result = future.result(_POLL_S)
            except TimeoutError:
                if future.done():
                    return future.result()
            else:
                self._had_workers = True
                return result
            if self._client.nthreads():
                self._had_workers, alone_since_s = True, None
            elif alone_since_s is None:
                alone_since_s = time.monotonic()
                _log.warning("The Dask cluster has no workers; waiting for one")
            elif self._had_workers and time.monotonic() - alone_since_s > WORKER_WAIT_S:
                raise FastvcError(
                    f"the Dask cluster has had no workers for {WORKER_WAIT_S:g} s; "
                    "start one with `dask worker`, and run this again"
                )
