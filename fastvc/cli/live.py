"""`fastvc live`."""

import math
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import TYPE_CHECKING, Annotated

from typer import Argument, BadParameter, Option

import fastvc
from fastvc.cli.messages import announce_compiling, tell
from fastvc.cli.options import PitchStrength, Semitones, TimbreStrength

if TYPE_CHECKING:
    from fastvc.conversion.streams.devices import Reading

_METER_DB, _METER_WIDTH = 60, 12


def _meter(peak: float) -> str:
    share = 1 + 20 * math.log10(min(max(1e-9, peak), 1)) / _METER_DB
    return f"[{'#' * round(share * _METER_WIDTH):{_METER_WIDTH}}]"


def _status(reading: "Reading") -> str:
    return (
        f"in {_meter(reading.input_peak)} out {_meter(reading.output_peak)} "
        f"latency {1000 * reading.conversion_delay_s:.0f}+{1000 * reading.device_delay_s:.0f} ms, "
        f"dropouts {reading.dropouts}"
    )


@contextmanager
def _status_line() -> Iterator[Callable[["Reading"], None]]:
    """On a terminal, each reading overwrites the one before. The last stays, in a log too."""
    line = ""

    def show(reading: "Reading") -> None:
        nonlocal line
        if not line:
            tell("Converting; press Ctrl-C to stop. Latency is conversion + device buffers.")
        line = _status(reading)
        if sys.stderr.isatty():
            print(line, end="\r", file=sys.stderr, flush=True)

    try:
        yield show
    finally:
        if line:
            tell(line)


def live(
    model: Annotated[str | None, Argument(help="A file from `fastvc train`.")] = None,
    list_devices: Annotated[bool, Option("--list-devices", help="Show the sound devices.")] = False,
    input_device: Annotated[
        str | None, Option(metavar="NAME", help="The microphone's name or number.")
    ] = None,
    output_device: Annotated[
        str | None, Option(metavar="NAME", help="The speakers' name or number.")
    ] = None,
    rate: Annotated[
        int | None, Option(metavar="HZ", help="The sample rate.  [default: the microphone's]")
    ] = None,
    delay_ms: Annotated[
        float, Option(help="From 15 to 100; more delay gives better quality.")
    ] = 30.0,
    block_ms: Annotated[
        float, Option(help="The device's block length; raise it if there are dropouts.")
    ] = 10.0,
    duration_s: Annotated[
        float | None, Option(help="Stop after this long.  [default: at Ctrl-C]")
    ] = None,
    semitones: Semitones = 0.0,
    pitch_strength: PitchStrength = 1.0,
    timbre_strength: TimbreStrength = 1.0,
    raw: Annotated[
        bool, Option("--raw", help="Convert PCM from standard input to standard output.")
    ] = False,
    encoding: Annotated[
        str, Option(metavar="NAME", help="With --raw: s16le, s32le or f32le.")
    ] = "s16le",
    channels: Annotated[int, Option(metavar="N", help="With --raw: the channels, in and out.")] = 1,
) -> None:
    """Convert from the microphone to the speakers. Use headphones."""
    from fastvc.conversion.streams import devices, pipe

    if list_devices:
        print(devices.list_devices())
        return
    if model is None:
        raise BadParameter("give a MODEL, or --list-devices")
    if raw and (input_device, output_device, duration_s) != (None, None, None):
        raise BadParameter("--raw takes no device and no --duration-s; it ends with its input")
    if not raw and (encoding, channels) != ("s16le", 1):
        raise BadParameter("--encoding and --channels need --raw")
    announce_compiling()
    open_stream = partial(
        fastvc.load(model, fastvc.Converter).stream,
        delay_ms=delay_ms,
        semitones=semitones,
        pitch_strength=pitch_strength,
        timbre_strength=timbre_strength,
    )
    if not raw:
        with _status_line() as show, suppress(KeyboardInterrupt):
            devices.run_devices(
                open_stream, input_device, output_device, rate, block_ms, duration_s, show
            )
    elif rate is None:
        raise BadParameter("--raw needs --rate, because raw audio does not state its own")
    else:
        pipe.convert_pipe(
            open_stream(rate), sys.stdin.fileno(), sys.stdout.buffer, encoding, channels
        )
