"""Tracking the pitch of many recordings, into F0 files."""

import os
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from typing import NamedTuple

from fastvc.arrays import Float32
from fastvc.batch.journal import taking_turns
from fastvc.batch.mapping import ordered_map, thread_pool
from fastvc.conversion.analysis import Analysis
from fastvc.conversion.files.job import explain_write_failure
from fastvc.conversion.files.plan import plan_outputs
from fastvc.conversion.frames import Frames
from fastvc.dsp.pitch import PitchSettings
from fastvc.errors import InputError, check_free, explain_failure
from fastvc.io.atomic import PathLike
from fastvc.io.f0_files import F0_SUFFIXES, f0_format, write_f0
from fastvc.io.recordings import Recording, name_recordings


class Track(NamedTuple):
    name: str
    f0_hz: Float32


def _output_paths(
    named: list[tuple[Recording, str]], output: PathLike, format_: str | None
) -> tuple[str, list[str]]:
    suffix = f0_format(format_ or "csv").suffix
    folder, tasks = plan_outputs(named, output, format_, F0_SUFFIXES, lambda _: suffix)
    return folder, [os.path.normpath(os.path.join(folder, task.name)) for task in tasks]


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
    named, analyse = name_recordings(inputs), Analysis(settings)
    folder, paths = ("", []) if output is None else _output_paths(named, output, format)

    def run(index: int) -> Track | InputError:
        recording, name = named[index]
        try:
            f0_hz = Frames.joined(analyse(recording)).f0_hz
            if paths:
                write_f0(paths[index], f0_hz)
        except InputError as error:
            return error
        except OSError as error:
            return InputError(explain_write_failure(error, paths[index] if paths else name))
        except Exception as error:
            return InputError(f"{recording.label}: {explain_failure(error)}")
        return Track(name, f0_hz)

    with ExitStack() as stack:
        if len(paths) > 1:
            stack.enter_context(taking_turns(folder))
        for path in paths:
            check_free(path, overwrite)
        yield from ordered_map(run, range(len(named)), stack.enter_context(thread_pool(workers)))
