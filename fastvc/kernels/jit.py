"""The compiler options and the compile cache that every kernel shares."""

import hashlib
import os
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import platformdirs
from numba.core import caching, event

Function = TypeVar("Function", bound=Callable[..., Any])

OPTIONS: dict[str, Any] = {
    "nogil": True,
    "error_model": "numpy",
    "fastmath": {"reassoc", "contract", "nsz", "arcp"},  # keeps NaN and infinity meaningful
    "no_cfunc_wrapper": True,
    "_nrt": False,  # without the runtime, views cost no atomic counts and allocation cannot compile
}


def source_digest(folder: Path) -> str:
    """Name a build after all kernel sources, because Numba checks only a kernel's own file."""
    digest = hashlib.sha256(f"{numba.__version__} {numba.config.BOUNDSCHECK}".encode())
    for path in sorted(folder.glob("*.py")):
        digest.update(path.read_bytes())
    return digest.hexdigest()[:16]


def _writable_cache() -> Path | None:
    root = os.environ.get("NUMBA_CACHE_DIR") or platformdirs.user_cache_dir()
    folder = Path(root, "fastvc", source_digest(Path(__file__).parent))
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError:
        return None
    return folder


CACHE_FOLDER = _writable_cache()


class _QuickCache(caching.FunctionCache):
    def load_overload(self, signature: Any, context: Any) -> Any:
        # Numba first imports its whole compiler, and SciPy. Loading machine code needs neither,
        # and they would double the time of a short command.
        with self._guard_against_spurious_io_errors():
            return self._load_overload(signature, context)


def kernel(function: Function, *, nogil: bool = True) -> Function:
    """Compile on first use, and keep the machine code on disk where that is possible."""
    dispatcher = numba.njit(**OPTIONS | {"nogil": nogil})(function)
    # Other packages' Numba extensions can take longer to import than a command takes to run.
    dispatcher._compilation_chain_init_hook = lambda: None
    if CACHE_FOLDER is not None and not numba.config.DISABLE_JIT:
        previous, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(CACHE_FOLDER)
        try:
            dispatcher._cache = _QuickCache(function)
        finally:
            numba.config.CACHE_DIR = previous
    return cast(Function, dispatcher)


def brief_kernel(function: Function) -> Function:
    """A kernel that keeps the GIL: handing it to another thread would take longer than the work."""
    return kernel(function, nogil=False)


def helper(function: Function) -> Function:
    """Make a function callable from kernels only. It is compiled once for all of them.

    The cache holds a copy that is optimised again, and may then add in another order. If a first
    run's samples differ from later runs', the helper that sums them must be `inline`.
    """
    return cast(Function, numba.extending.register_jitable(**OPTIONS)(function))


def inline(function: Function) -> Function:
    """Like `helper`, but merged into its callers, so that vectors stay in registers."""
    return cast(Function, numba.extending.register_jitable(forceinline=True, **OPTIONS)(function))


@inline
def plain(constant: int) -> int:
    """Numba compiles a kernel again for each literal argument, unless it passes through this."""
    return constant + 0


def entry_point(function: Callable[..., Any], *examples: Any) -> Callable[..., Any]:
    """Compile a kernel for arguments like these, and return a form that skips the type lookup.

    The lookup costs more than a frame's work when the arguments hold dozens of arrays.
    """
    signature = tuple(numba.typeof(example) for example in examples)
    return cast(Callable[..., Any], cast(Any, function).compile(signature))


class _CompileListener(event.Listener):
    def __init__(self, callback: Callable[[], None]) -> None:
        self._pending = [callback]

    def on_start(self, _: event.Event) -> None:
        while self._pending:
            self._pending.pop()()

    def on_end(self, _: event.Event) -> None:
        pass


def on_first_compile(callback: Callable[[], None]) -> None:
    """Call `callback` once, if a kernel has to be compiled and not just loaded."""
    event.register("numba:compile", _CompileListener(callback))
