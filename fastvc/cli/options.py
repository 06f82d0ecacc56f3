"""Options that several commands share."""

import os
from collections.abc import Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from typing import Annotated, Any

from typer import Argument, BadParameter, Option

from fastvc.cli.messages import tell
from fastvc.errors import FastvcError, InputError, check_free, import_extra

Inputs = Annotated[
    list[str], Argument(metavar="INPUT", help="Folders, audio files, lists or wav.scp files.")
]
OUTPUT = Option("--output", "-o", metavar="PATH", help="A folder, or a file for one input.")
Semitones = Annotated[float, Option(help="Raise or lower the pitch.")]
PitchStrength = Annotated[float, Option(help="From 0, the source's pitch, to 1, the target's.")]
TimbreStrength = Annotated[float, Option(help="From 0, the source's timbre, to 1, the target's.")]
Workers = Annotated[int | None, Option(metavar="N", help="Threads to use.  [default: every core]")]
Scheduler = Annotated[
    str | None, Option(metavar="ADDRESS", help="Run on the Dask cluster at this address.")
]
ModelOutput = Annotated[str, Option("--output", "-o", metavar="FILE", help="The .npz to write.")]
Overwrite = Annotated[bool, Option("--overwrite", help="Replace files that exist.")]
Tracker = Annotated[str, Option(metavar="NAME", help="fastvc, or WORLD's dio or harvest.")]
F0MinHz = Annotated[float, Option(help="The lowest pitch to look for.")]
F0MaxHz = Annotated[float, Option(help="The highest pitch to look for.")]
AsJson = Annotated[bool, Option("--json", help="Print JSON.")]
FalseAcceptRate = Annotated[
    float, Option(metavar="SHARE", help="The share of impostors that may pass, up to 0.1.")
]

_CONNECT_S = 10


def _check_plot(path: str | None) -> str | None:
    if path is not None and not path.lower().endswith((".png", ".svg", ".pdf")):
        raise BadParameter("the name must end in .png, .svg or .pdf")
    return path


Plot = Annotated[
    str | None, Option(metavar="FILE", callback=_check_plot, help="Draw a PNG, SVG or PDF.")
]


def save_plot(figure: Any, path: str) -> None:
    from fastvc.io.atomic import replacing

    with replacing(path) as scratch:
        figure.savefig(scratch, format=path[-3:].lower(), dpi=120)
    tell(f"Wrote {path}.")


def check_model_output(path: str, kind: str, overwrite: bool) -> None:
    """Even when overwriting, training replaces only a model of its own kind."""
    from fastvc.io.model_file import read_model

    if os.path.isfile(os.path.expanduser(path)):
        try:
            found = read_model(path).kind
        except InputError:
            raise InputError(f"{path} exists and is not a model; name another file") from None
        if found != kind:
            raise InputError(f"{path} exists, and holds a {found}; name another file")
    check_free(path, overwrite)


@contextmanager
def cluster(address: str | None) -> Iterator[Any]:
    """A Dask client, or None without an address."""
    if address is None:
        yield None
        return
    from fastvc.batch.cluster import WORKER_WAIT_S

    distributed = import_extra("distributed", "cluster")
    try:
        client = distributed.Client(address, timeout=_CONNECT_S, set_as_default=False)
    except (OSError, ValueError) as error:
        raise FastvcError(f"cannot reach a Dask scheduler at {address} ({error})") from None
    with client:
        try:
            client.wait_for_workers(1, timeout=WORKER_WAIT_S)
        except TimeoutError:
            raise FastvcError(
                f"the scheduler at {address} has no workers; start one with `dask worker`"
            ) from None
        try:
            yield client
        except (
            CancelledError,
            distributed.KilledWorker,
            distributed.comm.CommClosedError,
        ) as error:
            cause = type(error).__name__
            raise FastvcError(
                f"the cluster at {address} failed ({cause}); run this again"
            ) from None
