"""Finding audio files: in folders, in lists of paths, and in Kaldi's `wav.scp`."""

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from fastvc.errors import InputError, naming
from fastvc.io.atomic import PathLike
from fastvc.io.reading import AUDIO_SUFFIXES
from fastvc.io.text_files import text_lines

LIST_SUFFIXES = frozenset({".txt", ".lst", ".list"})


class Entry(NamedTuple):
    path: str
    name: str  # without a suffix: the path below the given folder, the stem, or Kaldi's id


def is_audio(name: str) -> bool:
    return os.path.splitext(name)[1].lower() in AUDIO_SUFFIXES


def _is_folder(item: os.DirEntry[str]) -> bool:
    try:
        return item.is_dir()
    except OSError:  # a link to itself, or into a closed folder
        return False


def walk(
    folder: str, suffixes: frozenset[str], prefix: str = "", visited: set[str] | None = None
) -> Iterator[Entry]:
    """The files with these suffixes, in order, but for hidden ones and `visited` folders.

    A folder that cannot be listed is an entry too, which fails by name when it is opened.
    """
    visited = set() if visited is None else visited
    real = os.path.realpath(folder)
    if real in visited:
        return
    visited.add(real)
    try:
        with os.scandir(folder) as items:
            children = sorted((one.name, _is_folder(one)) for one in items if one.name[0] != ".")
    except OSError:
        yield Entry(folder, prefix + os.path.basename(real))
        return
    for name, is_folder in children:
        if is_folder:
            yield from walk(os.path.join(folder, name), suffixes, prefix + name + os.sep, visited)
        elif (parts := os.path.splitext(name))[1].lower() in suffixes:
            yield Entry(os.path.join(folder, name), prefix + parts[0])


def check_id(name: str) -> str:
    if os.path.isabs(name) or ".." in Path(name).parts:
        raise InputError(f"the id {name!r} cannot be a file name")
    return name


def _locate(written: str, listing: str, place: str) -> str:
    """A relative path starts at the working directory or beside the list, whichever has it."""
    path = os.path.expanduser(written.strip('"'))
    beside = os.path.join(os.path.dirname(listing), path)
    if beside == path or not os.path.exists(beside):
        return path
    if not os.path.exists(path):
        return beside
    if not os.path.samefile(path, beside):
        raise InputError(
            f"{place}: {path} could be {os.path.abspath(path)} or {os.path.abspath(beside)}; "
            "write the whole path, or run this in the list's folder"
        )
    return path


def _read_scp(path: str) -> Iterator[Entry]:
    for place, line in text_lines(path):
        if line.endswith("|"):
            raise InputError(
                f"{place}: this is a shell command, which fastvc never runs; list the file"
            )
        name, *written = line.split(maxsplit=1)
        if not written:
            raise InputError(f"{place}: expected an id and a path; got {line!r}")
        with naming(place):
            check_id(name)
        yield Entry(_locate(written[0], path, place), name)


def _name_files(paths: list[str]) -> Iterator[Entry]:
    """Name files by their paths below the deepest folder that holds all those on their drive."""
    places = [os.path.splitdrive(os.path.abspath(path)) for path in paths]
    folders = defaultdict(set)
    for drive, rest in places:
        folders[drive.lower()].add(os.path.dirname(rest))
    roots = {drive: os.path.commonpath(names) for drive, names in folders.items()}
    for path, (drive, rest) in zip(paths, places, strict=True):
        below = rest[len(roots[drive.lower()]) :].lstrip(os.path.sep)
        yield Entry(path, os.path.splitext(below)[0])


def as_paths(inputs: PathLike | Iterable[PathLike]) -> list[PathLike]:
    is_many = isinstance(inputs, Iterable) and not isinstance(inputs, str | os.PathLike)
    paths: list[Any] = list(inputs) if is_many else [inputs]  # type: ignore[arg-type]
    for path in paths:
        if not isinstance(path, str | os.PathLike):
            raise InputError(f"expected a path; got {type(path).__name__}")
    return paths


def find_audio(inputs: PathLike | Iterable[PathLike], skip: PathLike | None = None) -> list[Entry]:
    """List the audio of folders, list files, `.scp` files and single files.

    Hidden files and the folder `skip` are passed over. A listed file need not exist.
    """
    entries: list[Entry] = []
    files: list[str] = []
    for given in as_paths(inputs):
        path, count = os.path.expanduser(given), len(entries) + len(files)
        suffix = os.path.splitext(path)[1].lower()
        if os.path.isdir(path):
            if os.path.isfile(scp := os.path.join(path, "wav.scp")):
                entries.extend(_read_scp(scp))
            else:
                skipped = {os.path.realpath(skip)} - {os.path.realpath(path)} if skip else set()
                entries.extend(walk(path, AUDIO_SUFFIXES, visited=skipped))
        elif not os.path.exists(path) and not is_audio(path):
            raise InputError(f"{path}: no such file or folder")
        elif suffix == ".scp":
            entries.extend(_read_scp(path))
        elif suffix in LIST_SUFFIXES:
            files.extend(_locate(line, path, place) for place, line in text_lines(path))
        else:
            files.append(path)
        if len(entries) + len(files) == count:
            raise InputError(f"{path}: no audio files found there")
    return [*entries, *_name_files(files)]
