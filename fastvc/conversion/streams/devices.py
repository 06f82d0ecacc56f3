"""Converting from a microphone to speakers, through PortAudio."""

import atexit
import math
import os
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from types import ModuleType
from typing import Any, NamedTuple

from fastvc.arrays import Float32
from fastvc.conversion.streams.stream import Stream
from fastvc.errors import FastvcError, check_number, import_extra

_REFRESH_S = 0.1
_STALL_S = 3.0
_CLOSING_S = 1.0


class DeviceError(FastvcError):
    """A sound device is missing, or has stopped."""


class Reading(NamedTuple):
    input_peak: float
    output_peak: float
    conversion_delay_s: float
    device_delay_s: float
    dropouts: int


@contextmanager
def _portaudio() -> Iterator[ModuleType]:
    try:
        sounddevice = import_extra("sounddevice", "live")
    except OSError as error:
        raise DeviceError(f"{error}; on Debian or Ubuntu, run: apt install libportaudio2") from None
    try:
        yield sounddevice
    except sounddevice.PortAudioError as error:
        raise DeviceError(f"the sound device cannot be used: {error.args[0]}") from None


class _Session:
    """Runs all calls of PortAudio on one thread, since any of them can block for ever.

    They do so when the sound server freezes. The main thread stays free to take Ctrl-C.
    """

    def __init__(self) -> None:
        self.is_over = threading.Event()
        self._errors: list[Exception] = []

    def fail(self, error: Exception) -> None:
        self._errors.append(error)
        self.is_over.set()

    def run(self, work: Callable[[ModuleType], None]) -> None:
        has_closed = threading.Event()

        def guarded() -> None:
            try:
                with _portaudio() as sounddevice:
                    work(sounddevice)
            except Exception as error:
                self.fail(error)
            finally:
                has_closed.set()
                self.is_over.set()

        threading.Thread(target=guarded, daemon=True).start()
        try:
            while not self.is_over.wait(_REFRESH_S):  # on Windows, Ctrl-C cannot end a wait
                pass
        finally:
            self.is_over.set()
            # At exit, sounddevice would close the device and block too. This handler runs first.
            leave = partial(os._exit, 1 if self._errors else 0)
            atexit.register(leave)
            if has_closed.wait(_CLOSING_S):
                atexit.unregister(leave)
        if self._errors:
            raise self._errors[0]


def list_devices() -> str:
    found: list[str] = []
    _Session().run(lambda sounddevice: found.append(str(sounddevice.query_devices())))
    return found[0] or "No sound devices were found."


def _find(sounddevice: ModuleType, device: str | None, kind: str) -> dict[str, Any]:
    try:
        return dict(
            sounddevice.query_devices(int(device) if device and device.isdigit() else device, kind)
        )
    except (ValueError, sounddevice.PortAudioError) as error:
        cause = (
            " ".join(str(error).split())
            if isinstance(error, ValueError)
            else f"No {kind} device {device or 'is available'}"
        )
        raise DeviceError(f"{cause}; `fastvc live --list-devices` shows the choices") from None


class _Callback:
    """What PortAudio calls. It only converts and notes peaks; another thread shows them."""

    def __init__(self, stream: Stream) -> None:
        self.stream = stream
        self.calls = self.dropouts = 0
        self.input_peak = self.output_peak = 0.0

    def __call__(self, block: Float32, out: Float32, _frames: int, _time: Any, status: Any) -> None:
        self.stream.process(block, out=out)
        self.calls += 1
        self.dropouts += bool(status) and not status.priming_output
        self.input_peak = max(self.input_peak, block.max(initial=0), -block.min(initial=0))
        self.output_peak = max(self.output_peak, out.max(initial=0), -out.min(initial=0))


def run_devices(
    open_stream: Callable[[int], Stream],
    input_device: str | None,
    output_device: str | None,
    rate: int | None,
    block_ms: float,
    duration_s: float | None,
    show: Callable[[Reading], None],
) -> None:
    """Convert for `duration_s`, and call `show` ten times a second. Devices go by name or index."""
    check_number("block_ms", block_ms, 1, 1000)
    limit_s = math.inf if duration_s is None else check_number("duration_s", duration_s, 0)
    session = _Session()

    def convert(sounddevice: ModuleType) -> None:
        microphone = _find(sounddevice, input_device, "input")
        speakers = _find(sounddevice, output_device, "output")
        stream = open_stream(round(microphone["default_samplerate"]) if rate is None else rate)
        callback = _Callback(stream)
        with sounddevice.Stream(
            stream.rate,
            blocksize=round(block_ms * stream.rate / 1000),
            device=(microphone["index"], speakers["index"]),
            channels=(
                min(microphone["max_input_channels"], 2),
                min(speakers["max_output_channels"], 2),
            ),
            dtype="float32",
            latency="low",
            callback=callback,
        ) as device:
            start = last_call = time.monotonic()
            calls = 0
            while (now := time.monotonic()) - start < limit_s and not session.is_over.is_set():
                if callback.calls != calls:
                    calls, last_call = callback.calls, now
                if not device.active or now - last_call > _STALL_S:
                    names = f"{microphone['name']} or {speakers['name']}"
                    session.fail(DeviceError(f"{names} has stopped; was it unplugged?"))
                    return
                peaks = float(callback.input_peak), float(callback.output_peak)
                callback.input_peak = callback.output_peak = 0.0
                show(
                    Reading(
                        *peaks, stream.latency / stream.rate, sum(device.latency), callback.dropouts
                    )
                )
                session.is_over.wait(_REFRESH_S)
            session.is_over.set()

    session.run(convert)
