"""Keeping the kernels' machine code on disk.

Numba's own cache misses changes outside a kernel's file, fails for good on a damaged file, and
imports the whole compiler and SciPy to load one, which doubles the time of a short command.
"""

import hashlib
import os
import pickle
import sys
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import Any

import llvmlite.binding as llvm
import numba
import platformdirs
from numba.core import caching, compiler, serialize

from fastvc import audio, kernels

_SETTINGS = "BOUNDSCHECK", "CPU_NAME", "CPU_FEATURES", "ENABLE_AVX", "OPT", "LOOP_VECTORIZE"
_CHECKSUM_BYTES = hashlib.sha256().digest_size


def outside_constants() -> dict[str, float]:
    """The numbers that kernels may import from outside their package, and so have built in."""
    return {name: value for name, value in vars(audio).items() if isinstance(value, int | float)}


def _processor() -> list[str]:
    description = [llvm.get_process_triple(), llvm.get_host_cpu_name()]
    with suppress(RuntimeError):  # LLVM cannot list the features on every system
        description.append(llvm.get_host_cpu_features().flatten())
    return description


def _build_digest() -> str:
    """A name for everything that the machine code depends on."""
    tools = sys.implementation.cache_tag, numba.__version__, llvm.llvm_version_info
    settings = [getattr(numba.config, name) for name in _SETTINGS]
    digest = hashlib.sha256(repr((tools, settings, _processor(), outside_constants())).encode())
    for path in sorted(Path(kernels.__file__).parent.rglob("*.py")):
        digest.update(path.read_bytes())
    return digest.hexdigest()[:16]


FOLDER = Path(
    os.environ.get("NUMBA_CACHE_DIR") or platformdirs.user_cache_dir(), "fastvc", _build_digest()
)


def is_writable() -> bool:
    try:
        FOLDER.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=FOLDER).close()
    except OSError:
        return False
    return True


class KernelCache(caching.NullCache):
    """A file for each signature: a checksum, then the code. What fails it is compiled again."""

    def __init__(self, name: str) -> None:
        self.name = name

    def _path(self, argument_types: Any) -> Path:
        digest = hashlib.sha256(str(tuple(argument_types)).encode()).hexdigest()[:16]
        return FOLDER / f"{self.name}-{digest}"

    def load_overload(self, argument_types: Any, context: Any) -> Any:
        try:
            stored = self._path(argument_types).read_bytes()
        except OSError:
            return None
        checksum, code = stored[:_CHECKSUM_BYTES], stored[_CHECKSUM_BYTES:]
        if hashlib.sha256(code).digest() != checksum:
            return None
        return compiler.CompileResult._rebuild(context, *pickle.loads(code))

    def save_overload(self, argument_types: Any, compiled: Any) -> None:
        if compiled.library.has_dynamic_globals:  # addresses that hold only in this process
            return
        code, path = serialize.dumps(compiled._reduce()), self._path(argument_types)
        scratch = path.with_name(f"{path.name}.{os.urandom(8).hex()}")
        try:
            FOLDER.mkdir(parents=True, exist_ok=True)
            scratch.write_bytes(hashlib.sha256(code).digest() + code)
            scratch.replace(path)
        except OSError:  # a full or read-only disk costs the next run time, and nothing else
            with suppress(OSError):
                scratch.unlink()
