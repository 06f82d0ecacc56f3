"""`fastvc train`."""

from typing import Annotated

from typer import Argument, BadParameter, Option

import fastvc
from fastvc.cli.messages import announce_compiling, tell
from fastvc.cli.options import (
    F0MaxHz,
    F0MinHz,
    ModelOutput,
    Overwrite,
    Scheduler,
    Tracker,
    Workers,
    check_model_output,
    cluster,
)


def train(
    speakers: Annotated[
        list[str],
        Argument(
            metavar="SPEAKERS",
            help="SOURCE, then TARGET: each a folder, an audio file, a list or a wav.scp.",
        ),
    ],
    output: ModelOutput,
    any_source: Annotated[
        bool, Option("--any-source", help="Take any speaker; give only TARGET.")
    ] = False,
    pitch_only: Annotated[bool, Option("--pitch-only", help="Leave the timbre as it is.")] = False,
    timbre: Annotated[
        str | None, Option(metavar="METHOD", help="content, or the faster gmm.  [default: content]")
    ] = None,
    pitch: Annotated[
        str,
        Option(metavar="METHOD", help="intonation, shift, meanvar, polynomial, gmm or triframe."),
    ] = "intonation",
    parallel: Annotated[
        bool, Option("--parallel", help="Files of one name hold the same sentence.")
    ] = False,
    as_is: Annotated[
        bool, Option("--as-is", help="Look for no music, other talkers, noise or echo.")
    ] = False,
    tracker: Tracker = "fastvc",
    f0_min_hz: F0MinHz = 50.0,
    f0_max_hz: F0MaxHz = 1100.0,
    overwrite: Overwrite = False,
    workers: Workers = None,
    scheduler: Scheduler = None,
) -> None:
    """Learn to make SOURCE sound like TARGET."""
    if len(speakers) != (1 if any_source else 2):
        raise BadParameter("give SOURCE and TARGET, or --any-source and TARGET alone")
    if pitch_only and timbre is not None:
        raise BadParameter("give --pitch-only or --timbre, not both")
    check_model_output(output, "converter", overwrite)
    announce_compiling()
    with cluster(scheduler) as client:
        converter = fastvc.train(
            None if any_source else speakers[0],
            speakers[-1],
            timbre=not pitch_only if timbre is None else timbre,
            pitch=pitch,
            parallel=parallel,
            as_is=as_is,
            tracker=tracker,
            f0_min_hz=f0_min_hz,
            f0_max_hz=f0_max_hz,
            workers=workers,
            executor=client,
        )
    converter.save(output)
    tell(f"Wrote {output}.")
