"""The errors that fastvc raises on purpose, and the checks that many modules share."""

import importlib
import math
import numbers
import os
import stat
import warnings
from collections.abc import Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from types import ModuleType

_REAL = float, int, numbers.Real  # the last alone would be ten times slower


class FastvcError(Exception):
    """Base class. The message is one line that names the cause."""


class InputError(FastvcError, ValueError):
    """An argument, a recording or a folder cannot be used."""


class ModelFileError(InputError):
    """A model file cannot be opened."""


class CutOffError(InputError):
    """An audio file ends before its audio does."""


class SpeechError(InputError):
    """Audio holds no speech that a verifier can judge."""


class MissingExtraError(FastvcError, ImportError):
    """An optional package is not installed."""


class LeftOutWarning(UserWarning):
    """A recording, or a part of one, was not used. The message names it and the cause."""


class RecordingWarning(UserWarning):
    """Better recordings would give a better model. The message says what to record."""


def warn_left_out(causes: Iterable[str]) -> None:
    """Each is "recording: cause". Call it from the public function, so that its caller is shown."""
    for line in causes:
        warnings.warn(f"left out {line}", LeftOutWarning, stacklevel=3)


def explain_failure(error: Exception) -> str:
    """Why one file of a batch failed. What is not that file's fault is raised again."""
    if isinstance(error, InputError):
        return str(error)
    if isinstance(error, FastvcError | CancelledError):
        raise error
    return f"{type(error).__name__}: {error}"


@contextmanager
def naming(subject: object) -> Iterator[None]:
    """Put the name of a file or an item in front of the input errors raised within."""
    try:
        yield
    except InputError as error:
        raise type(error)(f"{subject}: {error}") from None


def import_extra(module: str, extra: str) -> ModuleType:
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", message="pkg_resources")  # pyworld's, not the user's
            return importlib.import_module(module)
    except ImportError as error:
        raise MissingExtraError(
            f'{module} is needed ({error}); in the fastvc folder, run: pip install ".[{extra}]"'
        ) from error


def check_free(path: str | os.PathLike[str], overwrite: bool) -> None:
    """Refuse an output file's name before the work that would fill it."""
    try:
        status = os.stat(os.path.expanduser(path) or os.curdir)
    except FileNotFoundError:
        return
    except OSError as error:
        raise InputError(f"cannot write {path} ({error.strerror})") from None
    if stat.S_ISDIR(status.st_mode):
        raise InputError(f"{path or os.curdir} is a folder; name a file")
    if not (status.st_mode & 0o222 and os.access(os.path.expanduser(path), os.W_OK)):
        raise InputError(f"{path} is read-only; make it writable, or name another file")
    if not overwrite:
        raise InputError(f"{path} exists; move it, or allow overwriting")


def check_choice(name: str, value: str, choices: Iterable[str]) -> str:
    if value not in list(choices):
        raise InputError(f"{name} must be one of {', '.join(choices)}; got {value!r}")
    return value


def check_number(name: str, value: float, low: float, high: float = math.inf) -> float:
    if not (isinstance(value, _REAL) and math.isfinite(value) and low <= value <= high):
        limits = f"of at least {low:g}" if high == math.inf else f"from {low:g} to {high:g}"
        raise InputError(f"{name} must be a number {limits}; got {value!r}")
    return float(value)


def check_whole(name: str, value: float, low: int, high: float = math.inf) -> int:
    if check_number(name, value, low, high) % 1:
        raise InputError(f"{name} must be a whole number; got {value!r}")
    return int(value)
