"""Deciding where each input's output goes, before anything is written."""

import os
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import NamedTuple, Self

from fastvc.conversion.files.earlier_outputs import status_of, without_outputs
from fastvc.errors import InputError
from fastvc.io.atomic import PathLike
from fastvc.io.f0_files import F0_SUFFIXES
from fastvc.io.listing import as_paths, walk
from fastvc.io.reading import AUDIO_SUFFIXES, LOSSLESS_SUFFIXES
from fastvc.io.recordings import Recording, name_recordings
from fastvc.io.writing import choose_encoding


class Task(NamedTuple):
    input: Recording
    name: str  # the output's path below the output folder
    f0_files: tuple[str, ...] | None = None  # those of its name, if contours are imposed

    def absolute(self) -> Self:
        """For other processes, which have other working directories."""
        f0_files = self.f0_files and tuple(map(os.path.abspath, self.f0_files))
        return self._replace(input=self.input.absolute(), f0_files=f0_files)


def plan_outputs(
    named: list[tuple[Recording, str]],
    output: PathLike,
    format_: str | None,
    suffixes: frozenset[str],
    suffix_for: Callable[[str], str],
) -> tuple[str, list[Task]]:
    """Return the output folder and the tasks. An `output` with one of `suffixes` names one file.

    In a folder, `suffix_for` gives an output's suffix from its input's path.
    """
    if not (folder := os.path.expanduser(output)):  # as from a shell variable that is not set
        raise InputError("the output's name is empty; give '.' for the working directory")
    suffix = os.path.splitext(folder)[1].lower()
    if suffix in suffixes and not os.path.isdir(folder):
        if len(named) != 1:
            raise InputError(
                f"{folder}: there are {len(named)} inputs, so the output must be a folder"
            )
        if format_ is not None and format_.lower().lstrip(".") != suffix[1:]:
            raise InputError(f"{folder}: the name does not agree with the format {format_!r}")
        folder, name = os.path.split(folder)
        tasks = [Task(named[0][0], name)]
    elif os.path.exists(folder) and not os.path.isdir(folder):
        raise InputError(f"{folder}: the output must be a folder, or have the suffix of a format")
    else:
        tasks = [
            Task(recording, os.path.normpath(name + suffix_for(recording.path)))
            for recording, name in named
        ]
    _refuse_clashes(folder, tasks)
    return folder or os.curdir, tasks


def plan_files(
    inputs: PathLike | Iterable[PathLike],
    output: PathLike,
    format_: str | None,
    subtype: str | None,
    f0_files: PathLike | None,
) -> tuple[str, list[Task]]:
    """The output folder and the tasks of a conversion."""

    def suffix_for(path: str) -> str:
        if format_ is not None:
            return "." + format_.lower().lstrip(".")
        suffix = os.path.splitext(path)[1]
        # Lossy audio would lose quality a second time.
        return suffix if suffix.lower() in LOSSLESS_SUFFIXES else ".wav"

    inputs = as_paths(inputs)
    named = without_outputs(name_recordings(inputs, skip=os.path.expanduser(output)), inputs)
    folder, tasks = plan_outputs(named, output, format_, AUDIO_SUFFIXES, suffix_for)
    for suffix in {os.path.splitext(task.name)[1] for task in tasks}:
        choose_encoding(suffix, subtype)
    if f0_files is not None:
        found = _find_contours(f0_files, [name for _, name in named])
        tasks = [task._replace(f0_files=files) for task, files in zip(tasks, found, strict=True)]
    return folder, tasks


def _find_contours(f0_files: PathLike, names: list[str]) -> list[tuple[str, ...]]:
    """For each input's name, the F0 files that have it."""
    if not isinstance(f0_files, str | os.PathLike):
        raise InputError(
            f"f0_files must be an F0 file or a folder of them; got {type(f0_files).__name__}"
        )
    if not os.path.exists(path := os.path.expanduser(f0_files)):
        raise InputError(f"{path}: no such file or folder")
    if not os.path.isdir(path):
        if len(names) != 1:
            raise InputError(f"{path}: there are {len(names)} inputs, so F0 must be a folder")
        return [(path,)]

    def key(name: str) -> str:  # macOS stores accents apart from their letters
        return unicodedata.normalize("NFC", os.path.normpath(name))

    files = defaultdict(list)
    for file, name in walk(path, F0_SUFFIXES):
        files[key(name)].append(file)
    found = [tuple(files[key(name)]) for name in names]
    if not any(found):
        raise InputError(f"{path}: no F0 file there has an input's name, such as {names[0]}.csv")
    return found


def _refuse_clashes(folder: str, tasks: list[Task]) -> None:
    sources: dict[str, str] = {}
    existing: dict[tuple[int, int], str] = {}
    for recording, name, _ in tasks:
        if name in sources:
            raise InputError(
                f"{sources[name]} and {recording.label} would both become "
                f"{os.path.join(folder, name)}"
            )
        sources[name] = recording.label
        if status := status_of(os.path.join(folder, name)):
            existing[status.st_dev, status.st_ino] = name
    for path in (task.input.path for task in tasks) if existing else ():
        if (status := status_of(path)) and (status.st_dev, status.st_ino) in existing:
            raise InputError(
                f"{path} is an input and would also be an output; choose another output folder"
            )
