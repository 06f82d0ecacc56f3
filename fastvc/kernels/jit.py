"""The compiler options that every kernel shares.

This file, `cache.py` and `simd.py` use Numba's private names, so pyproject.toml bounds its version.
"""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.core import event

from fastvc.kernels.cache import KernelCache

Function = TypeVar("Function", bound=Callable[..., Any])

OPTIONS: dict[str, Any] = {
    "nogil": True,
    "error_model": "numpy",
    "fastmath": {"reassoc", "contract", "nsz", "arcp"},  # keeps NaN and infinity meaningful
    "no_cfunc_wrapper": True,
    "_nrt": False,  # without the runtime, views cost no atomic counts and allocation cannot compile
}


def kernel(function: Function, *, nogil: bool = True) -> Function:
    """Compile on first use, and keep the machine code on disk where that is possible."""
    dispatcher = numba.njit(**OPTIONS | {"nogil": nogil})(function)
    # Other packages' Numba extensions can take longer to import than a command takes to run.
    dispatcher._compilation_chain_init_hook = lambda: None
    dispatcher._cache = KernelCache(f"{function.__module__}.{function.__qualname__}")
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
