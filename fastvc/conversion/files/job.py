"""What a worker does with one file."""

import errno
import math
import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

from fastvc.arrays import Float32
from fastvc.batch.journal import scratch_path
from fastvc.conversion.files.plan import Task
from fastvc.conversion.rendering import Renderer
from fastvc.dsp.segments import Segment, Spread, split
from fastvc.errors import InputError, explain_failure
from fastvc.io.atomic import protect_scratch
from fastvc.io.f0_files import read_f0
from fastvc.io.reader import AudioReader
from fastvc.io.writing import choose_encoding, write_channels

_NO_ROOM = frozenset({errno.ENOSPC, errno.EDQUOT})  # every later file would fail too
_ESTIMATE_MARGIN = 10  # an estimate from the first frames' bit rate can be out by nearly as much


class Outcome(NamedTuple):
    """A finished scratch file, or an error, or neither if the file was too long to take on."""

    scratch: str | None = None
    duration_s: float = 0.0
    error: str | None = None


def explain_write_failure(error: OSError, output: str) -> str:
    """Why one file failed. A full disk is raised instead, and ends the job."""
    if error.errno in _NO_ROOM:
        raise OSError(error.errno, error.strerror, output) from None
    return f"cannot write {output} ({error.strerror})"


def _imposed_f0(task: Task) -> Float32 | None:
    if task.f0_files is None:
        return None
    if not task.f0_files:
        raise InputError("the F0 folder has no file of this name")
    if len(task.f0_files) > 1:
        raise InputError(f"{' and '.join(task.f0_files)} both have its name; keep one")
    return read_f0(task.f0_files[0], duration_s=task.input.duration_s())


def _segments(task: Task) -> Iterator[Segment]:
    with task.input.open() as reader:
        yield from split(reader.read, reader.rate)


@dataclass(frozen=True, eq=False)
class FileJob:
    renderer: Renderer
    folder: str
    rate: int | None
    subtype: str | None

    def run(self, task: Task, longest_s: float = math.inf, spread: Spread = map) -> Outcome:
        """Convert a file into a scratch file. `spread` may render its segments elsewhere."""
        try:
            with task.input.open() as reader:
                if reader.duration_s > longest_s:
                    return Outcome(duration_s=reader.duration_s)
                return self._convert(task, reader, spread)
        except OSError as error:
            return Outcome(error=explain_write_failure(error, os.path.join(self.folder, task.name)))
        except Exception as error:
            return Outcome(error=explain_failure(error))

    def _convert(self, task: Task, reader: AudioReader, spread: Spread) -> Outcome:
        encoding = choose_encoding(os.path.splitext(task.name)[1], self.subtype, reader.subtype)
        rate = self.rate or reader.rate
        samples_per_s = rate / self.renderer.controls.speed  # of the input
        if not encoding.holds((reader.duration_s or math.inf) * samples_per_s * _ESTIMATE_MARGIN):
            encoding = encoding.sized_for(task.input.duration_s() * samples_per_s)
        blocks = self.renderer.audio(
            split(reader.read, reader.rate), partial(_segments, task), _imposed_f0(task), spread
        )
        scratch = scratch_path(self.folder)
        try:
            protect_scratch(scratch, os.path.join(self.folder, task.name))
            written_s = write_channels(scratch, [blocks], reader.rate, encoding, rate)
            return Outcome(scratch, written_s * self.renderer.controls.speed)
        except BaseException:
            with suppress(OSError):
                os.remove(scratch)
            raise
