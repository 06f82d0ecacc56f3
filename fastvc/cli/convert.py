"""`fastvc convert`."""

import sys
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Annotated

from typer import Argument, Exit, Option

import fastvc
from fastvc.cli.messages import announce_compiling, tell
from fastvc.cli.options import (
    OUTPUT,
    Inputs,
    Overwrite,
    PitchStrength,
    Scheduler,
    Semitones,
    TimbreStrength,
    Workers,
    cluster,
)

_LOG_INTERVAL_S = 30


@contextmanager
def _progress() -> Iterator[Callable[[int, int], None]]:
    """A bar on a terminal; in a log, a line every half minute."""
    if sys.stderr.isatty():
        from rich.console import Console
        from rich.progress import MofNCompleteColumn, Progress

        columns = *Progress.get_default_columns(), MofNCompleteColumn()
        with Progress(*columns, console=Console(stderr=True), transient=True) as bar:
            task = bar.add_task("Converting", total=None)
            yield lambda done, total: bar.update(task, completed=done, total=total)
        return
    last_s = time.monotonic()

    def log(done: int, total: int) -> None:
        nonlocal last_s
        if time.monotonic() - last_s > _LOG_INTERVAL_S:
            last_s = time.monotonic()
            tell(f"{done} of {total} files")

    yield log


def convert(
    model: Annotated[str, Argument(help="A file from `fastvc train`.")],
    inputs: Inputs,
    output: Annotated[str, OUTPUT],
    f0_files: Annotated[
        str | None,
        Option(metavar="PATH", help="Impose this F0 file, or a folder's files by their names."),
    ] = None,
    semitones: Semitones = 0.0,
    pitch_strength: PitchStrength = 1.0,
    timbre_strength: TimbreStrength = 1.0,
    speed: Annotated[
        float, Option(metavar="RATIO", help="Speak faster or slower, from 0.5 to 2.")
    ] = 1.0,
    resynthesis: Annotated[
        str | None,
        Option(metavar="NAME", help="pulses, psola or world.  [default: the model's own]"),
    ] = None,
    format: Annotated[
        str | None,
        Option(metavar="SUFFIX", help="wav, flac, ogg, mp3, ...  [default: the input's, or wav]"),
    ] = None,
    rate: Annotated[
        int | None, Option(metavar="HZ", help="The sample rate.  [default: the input's]")
    ] = None,
    subtype: Annotated[
        str | None,
        Option(metavar="NAME", help="PCM_16, PCM_24, FLOAT, ...  [default: the input's]"),
    ] = None,
    overwrite: Overwrite = False,
    workers: Workers = None,
    scheduler: Scheduler = None,
) -> None:
    """Convert recordings. Run it again to finish an interrupted job."""
    announce_compiling()
    converter, counts = fastvc.load(model, fastvc.Converter), Counter[str]()
    with cluster(scheduler) as client, _progress() as show:

        def report(result: fastvc.FileResult, total: int) -> None:
            counts[result.status] += 1
            if result.error:
                tell(f"error: {result.input}: {result.error}")
            show(counts.total(), total)

        fastvc.convert_files(
            converter,
            inputs,
            output,
            workers=workers,
            executor=client,
            format=format,
            rate=rate,
            subtype=subtype,
            overwrite=overwrite,
            progress=report,
            f0_files=f0_files,
            semitones=semitones,
            pitch_strength=pitch_strength,
            timbre_strength=timbre_strength,
            speed=speed,
            resynthesis=resynthesis,
        )
    if counts.total() > 1 or not counts["failed"]:
        words = {"converted": "converted", "skipped": "already done", "failed": "failed"}
        tell(
            f"{output}: "
            + ", ".join(
                f"{counts[status]} {word}" for status, word in words.items() if counts[status]
            )
        )
    if counts["failed"]:
        raise Exit(1)
