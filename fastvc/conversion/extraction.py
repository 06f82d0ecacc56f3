"""Tracking the pitch of many recordings, into F0 files."""

import os
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from fastvc.arrays import Float32
from fastvc.batch.mapping import ordered_map, thread_pool
from fastvc.conversion.analysis import Analysis, Utterance
from fastvc.conversion.file_plan import plan_outputs
from fastvc.dsp.pitch import PitchSettings
from fastvc.errors import InputError, check_free
from fastvc.io.atomic import PathLike
from fastvc.io.f0_files import F0_SUFFIXES, f0_format, write_f0
from fastvc.io.recordings import Recording, name_recordings


class Track(NamedTuple):
    name: str
    f0_hz: Float32


def _output_paths(
    named: list[tuple[Recording, str]], output: PathLike, format_: str | None, overwrite: bool
) -> list[str]:
    suffix = f0_format(format_ or "csv").suffix
    folder, tasks = plan_outputs(named, output, format_, F0_SUFFIXES, lambda _: suffix)
    paths = [os.path.normpath(os.path.join(folder, task.name)) for task in tasks]
    for path in paths:
        check_free(path, overwrite)
    return paths


def extract_f0(
    inputs: PathLike | Iterable[PathLike],
    output: PathLike | None,
    settings: PitchSettings,
    *,
    format: str | None = None,
    overwrite: bool = False,
    workers: int | None = None,
) -> Iterator[Track | InputError]:
    """Yield each input's contour, or what is wrong with it. Names are as in `convert_files`."""
    named, analyse = name_recordings(inputs), Analysis(settings, False, False)
    paths = None if output is None else _output_paths(named, output, format, overwrite)

    def run(index: int) -> Track | InputError:
        recording, name = named[index]
        try:
            f0_hz = Utterance.joined(analyse(recording)).f0_hz
        except InputError as error:
            return error
        if paths:
            write_f0(paths[index], f0_hz)
        return Track(name, f0_hz)

    with thread_pool(workers) as pool:
        yield from ordered_map(run, range(len(named)), pool)
