"""Naming the systems' folders, and pairing their files by stem."""

import os
import unicodedata
from collections.abc import Collection, Iterable, Mapping

from fastvc.errors import InputError
from fastvc.io.atomic import PathLike
from fastvc.io.recordings import Recording, index_by_stem, list_recordings

Systems = Mapping[str, PathLike] | Iterable[PathLike]
Files = dict[str, Recording]  # by stem

_MAX_NAMED = 20


def plain_name(name: str) -> str:
    """A file's name in one Unicode form, whichever system wrote it."""
    text = name.encode(errors="surrogateescape").decode(errors="backslashreplace")
    return unicodedata.normalize("NFC", text)


def some_of(names: Collection[str]) -> str:
    more = f" and {len(names) - _MAX_NAMED} more" if len(names) > _MAX_NAMED else ""
    return ", ".join(sorted(names)[:_MAX_NAMED]) + more


def _split_name(system: PathLike) -> tuple[str, str]:
    name, equals, folder = os.fspath(system).partition("=")
    return (name, folder) if equals and not os.path.exists(system) else ("", os.fspath(system))


def name_systems(systems: Systems) -> dict[str, PathLike]:
    """A system is `NAME=FOLDER`, or is named after its folder: by the path, if two are alike."""
    named: list[tuple[str, PathLike]]
    if isinstance(systems, Mapping):
        named = list(systems.items())
    else:
        given = [systems] if isinstance(systems, str | os.PathLike) else systems
        parts = list(map(_split_name, given))
        names = [name or os.path.basename(os.path.abspath(folder)) for name, folder in parts]
        named = [
            (short if names.count(short) == 1 else name or os.path.normpath(folder), folder)
            for short, (name, folder) in zip(names, parts, strict=True)
        ]
    folders: dict[str, PathLike] = {}
    for name, folder in named:
        if (name := plain_name(name)) in folders:
            raise InputError(f"two systems are called {name}; name them, as in NAME=FOLDER")
        folders[name] = folder
    return folders


def list_files(folder: PathLike) -> Files:
    recordings = [r._replace(stem=plain_name(r.stem)) for r in list_recordings(folder, "system")]
    return index_by_stem(recordings)


def shared_stems(
    wanted: set[str], sources: Mapping[str, Collection[str]], *, skip_unpaired: bool
) -> tuple[list[str], list[str]]:
    """The wanted stems that every source has, and a note on any others."""
    gaps = {source: wanted.difference(stems) for source, stems in sources.items()}
    lacks = "; ".join(f"{source} lacks {some_of(stems)}" for source, stems in gaps.items() if stems)
    shared = sorted(wanted.difference(*gaps.values()))
    if not shared:
        raise InputError(f"no name is shared, and files are paired by name: {lacks}")
    if lacks and not skip_unpaired:
        raise InputError(f"{lacks}. Add what is missing, or leave it out with --skip-unpaired")
    return shared, [f"Unpaired sentences are left out: {lacks}."] if lacks else []
