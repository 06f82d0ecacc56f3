"""Converting many files, safely and on every core."""

import hashlib
import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor
from functools import cache, partial
from typing import Any, Literal, NamedTuple

from fastvc import __version__
from fastvc.audio import check_rate
from fastvc.batch.journal import OutputFolder, digest, open_outputs
from fastvc.batch.mapping import count_workers
from fastvc.batch.workforce import Workforce, open_workforce
from fastvc.conversion.controls import Controls
from fastvc.conversion.converter import Converter
from fastvc.conversion.files.earlier_outputs import status_of, was_left_short
from fastvc.conversion.files.job import FileJob, Outcome, explain_write_failure
from fastvc.conversion.files.plan import Task, plan_files
from fastvc.dsp.segments import Segment
from fastvc.errors import InputError, check_free
from fastvc.io.atomic import PathLike

Status = Literal["converted", "skipped", "failed"]
_LONG_S = 60.0


class FileResult(NamedTuple):
    input: str
    output: str
    status: Status  # "skipped" means that an earlier run finished it
    duration_s: float = 0.0  # of the input that this run converted
    error: str | None = None

    def __bool__(self) -> bool:
        """False if the file failed."""
        return self.status != "failed"


Progress = Callable[[FileResult, int], None]


def _model_digest(converter: Converter) -> str:
    model = converter.export()
    hasher = hashlib.blake2b(repr(model.settings).encode())
    for name in sorted(model.arrays):
        hasher.update(model.arrays[name].tobytes())
    return hasher.hexdigest()


def _version_of(path: str) -> tuple[int, ...] | None:
    # The change time moves even when a program restores the modification time.
    status = status_of(path)
    return status and (status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)


def _outcomes(
    workforce: Workforce[FileJob], job: FileJob, tasks: dict[int, Task]
) -> Iterator[tuple[int, Outcome]]:
    """Short files go to the workers in chunks; long ones wait, so that none holds up the rest."""
    most_per_chunk = 16 if workforce.is_local else 128
    chunk_size = min(len(tasks) // (16 * workforce.count) + 1, most_per_chunk)
    long: list[tuple[float, int]] = []
    results = workforce.map(partial(FileJob.run, longest_s=_LONG_S), tasks.values(), chunk_size)
    for index, outcome in zip(tasks, results, strict=True):
        if outcome.scratch or outcome.error:
            yield index, outcome
        else:
            long.append((outcome.duration_s, index))

    # A file that is more than one thread's share of what remains is spread over all of them.
    def spread(work: Callable[[Segment], Any], segments: Iterable[Segment]) -> Iterator[Any]:
        return workforce.map(lambda _, segment: work(segment), segments, ahead=workforce.count + 1)

    long.sort()
    remaining_s = sum(duration_s for duration_s, _ in long)
    while long and workforce.is_local and long[-1][0] * workforce.count > 0.9 * remaining_s:
        duration_s, index = long.pop()
        remaining_s -= duration_s
        yield index, job.run(tasks[index], spread=spread)
    indices = [index for _, index in reversed(long)]
    yield from zip(
        indices, workforce.map(FileJob.run, (tasks[index] for index in indices)), strict=True
    )


class _Batch:
    """The bookkeeping of one run: what is finished, what is left, and each file's result."""

    def __init__(
        self,
        folder: OutputFolder,
        tasks: list[Task],
        settings: tuple[object, ...],
        overwrite: bool,
        progress: Progress | None,
    ) -> None:
        self.folder, self.tasks, self.overwrite, self.progress = folder, tasks, overwrite, progress
        self.results: dict[int, FileResult] = {}
        self.jobs: dict[int, tuple[str, str]] = {}  # the job and origin of each file that is left
        self._settings_digest = cache(lambda *version: digest(*version, *settings))
        self._real_folder = cache(os.path.realpath)

    def output(self, index: int) -> str:
        return os.path.join(self.folder.folder, self.tasks[index].name)

    def report(
        self, index: int, status: Status, duration_s: float = 0.0, error: str | None = None
    ) -> None:
        self.results[index] = FileResult(
            self.tasks[index].input.path, self.output(index), status, duration_s, error
        )
        if self.progress:
            self.progress(self.results[index], len(self.tasks))

    def job(self, task: Task, version: str) -> str:
        return digest(
            self._settings_digest(version),
            _version_of(task.input.path),
            task.input.span and task.input.span[1:],
            task.f0_files and list(map(_version_of, task.f0_files)),
        )

    def origin(self, task: Task) -> str:
        """What stays the same when an input is edited or recorded again."""
        paths = task.input.path, *(task.f0_files or ())
        targets = (os.path.realpath(path) if os.path.islink(path) else path for path in paths)
        places = [(self._real_folder(folder), name) for folder, name in map(os.path.split, targets)]
        return digest(self._settings_digest(), places)

    def is_finished(self, index: int) -> bool:
        task, status = self.tasks[index], status_of(self.output(index))
        if not (status and (record := self.folder.record_of(task.name, status))):
            return False
        # An upgrade leaves finished work finished, unless the caller wants it done again.
        if record.job != self.job(task, __version__ if self.overwrite else record.version):
            return False
        if record.origin != (origin := self.origin(task)):  # it has moved, or was not recorded
            self.folder.note(task.name, status, record.job, origin, record.version)
        return True

    def sort_out(self) -> None:
        for index, task in enumerate(self.tasks):
            if self.is_finished(index):
                self.report(index, "skipped")
            elif obstacle := self.obstacle(index, origin := self.origin(task)):
                self.report(index, "failed", error=obstacle)
            else:
                self.jobs[index] = self.job(task, __version__), origin

    def obstacle(self, index: int, origin: str) -> str | None:
        """Why the output must not be written, if so."""
        name, path, is_ours = self.tasks[index].name, self.output(index), False
        if not self.overwrite and (status := status_of(path)):
            if record := self.folder.record_of(name, status):
                if not (is_ours := record.origin == origin):
                    return (
                        f"{path} exists, and was made from another input, model or settings; "
                        "move it, or allow overwriting"
                    )
            elif record := self.folder.latest(name):
                is_ours = record.origin == origin and was_left_short(path, status, record)
        try:
            check_free(path, self.overwrite or is_ours)
        except InputError as error:
            return str(error)
        return None

    def finish(self, index: int, outcome: Outcome) -> None:
        job, origin = self.jobs[index]
        error = outcome.error or self.obstacle(index, origin)  # a file may have come meanwhile
        if outcome.scratch and not error:
            try:
                self.folder.commit(outcome.scratch, self.tasks[index].name, job, origin)
            except OSError as failure:
                error = explain_write_failure(failure, self.output(index))
        if error:
            self.report(index, "failed", error=error)
        else:
            self.report(index, "converted", outcome.duration_s)


def convert_files(
    converter: Converter,
    inputs: PathLike | Iterable[PathLike],
    output: PathLike,
    *,
    workers: int | None = None,
    executor: Executor | Any = None,
    format: str | None = None,
    rate: int | None = None,
    subtype: str | None = None,
    overwrite: bool = False,
    progress: Progress | None = None,
    f0_files: PathLike | None = None,
    semitones: float = 0.0,
    pitch_strength: float = 1.0,
    timbre_strength: float = 1.0,
    speed: float = 1.0,
    resynthesis: str | None = None,
) -> list[FileResult]:
    """Convert folders, files, list files or the utterances of Kaldi data into the folder `output`.

    The input tree is mirrored. Files keep their rate, bit depth and format (lossy ones become
    WAV) unless `rate`, `subtype` or `format` says otherwise. Work runs on `workers` threads, by
    default one for each core, or on an `executor` or Dask client whose workers see the same files.
    `f0_files` imposes contours, as `f0_hz` does in `Converter.convert`: it is an F0 file for one
    input, or a folder of F0 files that have the inputs' names.

    Returns a result for each input, in order; a bad file fails alone. Calling again skips what is
    finished, and renews the outputs of inputs that have changed. Any other file is replaced only
    with `overwrite`. A second run on the same folder waits for the first. `progress` is called with
    each result and the number of inputs.
    """
    controls = Controls(semitones, pitch_strength, timbre_strength, resynthesis, speed)
    count_workers(workers)
    rate = None if rate is None else check_rate(rate)
    path, tasks = plan_files(inputs, output, format, subtype, f0_files)
    job = FileJob(converter.renderer(controls), os.path.abspath(path), rate, subtype)
    controls = job.renderer.controls
    settings: tuple[object, ...] = _model_digest(converter), controls, rate, subtype
    if controls.speed != 1:  # so that journals which name no speed still match
        settings += (controls.speed,)
    with open_outputs(path, __version__) as folder:
        batch = _Batch(folder, tasks, settings, overwrite, progress)
        batch.sort_out()
        with open_workforce(job, workers, executor) as workforce:
            left = {index: tasks[index] for index in batch.jobs}
            if not workforce.is_local:
                left = {index: task.absolute() for index, task in left.items()}
            for index, outcome in _outcomes(workforce, job, left):
                batch.finish(index, outcome)
    return [batch.results[index] for index in range(len(tasks))]
