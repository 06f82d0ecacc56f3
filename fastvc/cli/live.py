"""`fastvc live`."""

import math
import sys
from contextlib import suppress
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, BadParameter, Option

import fastvc
from fastvc.cli.messages import announce_compiling, tell
from fastvc.cli.options import PitchStrength, Semitones, TimbreStrength
from fastvc.errors import check_choice, check_number, check_whole

if TYPE_CHECKING:
    from fastvc.live.devices import Reading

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
    from fastvc.live import devices, pipe

    if list_devices:
        print(devices.list_devices())
        return
    if model is None:
        raise BadParameter("give a MODEL, or --list-devices")
    announce_compiling()
    converter = fastvc.load(model, fastvc.Converter)

    def open_stream(rate: int) -> fastvc.Stream:
        return converter.stream(
            rate,
            delay_ms=delay_ms,
            semitones=semitones,
            pitch_strength=pitch_strength,
            timbre_strength=timbre_strength,
        )

    if raw:
        if rate is None:
            raise BadParameter("--raw needs --rate, because raw audio does not state its own")
        layout = (
            check_choice("encoding", encoding, pipe.ENCODINGS),
            check_whole("channels", channels, 1, 64),
        )
        pipes: tuple[Any, Any] = sys.stdin.buffer, sys.stdout.buffer
        pipe.convert_pipe(open_stream(rate), *pipes, *layout)
        return

    latest: list[str] = []

    def show(reading: "Reading") -> None:
        if not latest:
            tell("Converting; press Ctrl-C to stop. Latency is conversion + device buffers.")
        latest[:] = [_status(reading)]
        if sys.stderr.isatty():
            print(latest[0], end="\r", file=sys.stderr, flush=True)

    limit_s = math.inf if duration_s is None else check_number("duration_s", duration_s, 0)
    try:
        with suppress(KeyboardInterrupt):
            devices.run_devices(
                open_stream,
                input_device,
                output_device,
                rate,
                check_number("block_ms", block_ms, 1, 1000),
                limit_s,
                show,
            )
    finally:
        for line in latest:
            tell(line)
