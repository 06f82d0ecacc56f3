"""Converting live audio."""

import dataclasses
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fastvc.arrays import Float32
from fastvc.audio import MAX_CHANNELS, MAX_PEAK, check_layout, check_rate, mix_into
from fastvc.conversion.rendering import Renderer
from fastvc.conversion.streams.engine import new_state
from fastvc.errors import InputError, check_number
from fastvc.kernels.jit import entry_point
from fastvc.kernels.streams import engine as kernels
from fastvc.kernels.streams import mixing

MIN_DELAY_MS, MAX_DELAY_MS = 15, 100
_STAGING_SAMPLES = 4096
_LEAD_IN_S = 0.04  # of silence, so that output is ready from the first sample on
_FLOAT32 = np.dtype(np.float32)


def _arrays(state: Any) -> Iterator[NDArray[Any]]:
    if isinstance(state, np.ndarray):
        yield state
    elif isinstance(state, tuple):
        for part in state:
            yield from _arrays(part)


def _is_plain(array: Any) -> bool:
    return (
        type(array) is np.ndarray
        and array.dtype == _FLOAT32
        and array.ndim == 1
        and array.flags.carray
    )


class Stream:
    """A live conversion, from `Converter.stream`. All compiling and allocating is already done.

    One thread at a time may call `process`, `flush` and `reset`; any thread may call `set`.
    A copy or a pickle goes on from the same point, independently.
    """

    rate: int
    latency: int  # in samples

    def __init__(self, renderer: Renderer, rate: int, delay_ms: float) -> None:
        self.rate = check_rate(rate)
        delay_ms = check_number("delay_ms", delay_ms, MIN_DELAY_MS, MAX_DELAY_MS)
        (kernel, state), (_, twin) = (new_state(renderer, self.rate, delay_ms) for _ in range(2))
        self._engine: kernels.Engine = state[0]
        self.latency = self._engine.latency
        self._renderer, self._delay_ms, self._controls = renderer, delay_ms, renderer.controls
        self._staging, self._scratch = np.zeros((2, _STAGING_SAMPLES), np.float32)
        polarities = np.zeros((MAX_CHANNELS, mixing.STATE_SIZE))
        add = entry_point(mixing.add_channel, polarities, self._staging, self._scratch, 1)
        self._add_channel = partial(add, polarities)
        self._process = partial(entry_point(kernel, *state, self._staging, self._staging), *state)
        self._run(np.zeros(round(_LEAD_IN_S * self.rate), np.float32))
        self._engine.counters[kernels.QUIET_FRAMES] = 0
        # What the twin shares is a constant table. The rest is state, and this is how it starts.
        pairs = zip(_arrays(state), _arrays(twin), strict=True)
        self._state = [(array, array.copy()) for array, other in pairs if array is not other]
        self._state.append((polarities, polarities.copy()))
        # A second of voice brings all of the code and the tables into memory.
        self._run((np.arange(5 * self.rate // 4) * 150 / self.rate % 1 - 0.5).astype(np.float32))
        self.reset()

    def __reduce__(self) -> tuple[Any, ...]:
        # The kernel's arrays are views of one another, which copying them one by one would part.
        renderer = dataclasses.replace(self._renderer, controls=self._controls)
        values = [array.copy() for array, _ in self._state]
        return type(self), (renderer, self.rate, self._delay_ms), values

    def __setstate__(self, values: list[NDArray[Any]]) -> None:
        for (array, _), value in zip(self._state, values, strict=True):
            np.copyto(array, value)

    def _run(self, block: Float32) -> None:
        self._process(block, block)

    @property
    def bad_blocks(self) -> int:
        """How many blocks held NaN, infinity or values far past full scale, and were muted."""
        return int(self._engine.counters[kernels.BAD_BLOCKS])

    def process(
        self, block: ArrayLike, out: NDArray[np.floating] | None = None
    ) -> NDArray[np.floating]:
        """Convert the next samples, and return as many, `latency` samples late.

        `block` is (samples,) or (samples, channels), of any length. With `out`, a float array of
        as many samples and any number of channels, nothing is allocated. `out` may be `block`.
        """
        if _is_plain(block) and _is_plain(out) and len(block) == len(out):  # type: ignore[arg-type]
            self._process(block, out)
            return out  # type: ignore[return-value]
        array = check_layout(block)
        if out is None:
            out = np.empty(len(array), np.float32)
        elif not (
            isinstance(out, np.ndarray)
            and out.dtype.kind == "f"
            and out.ndim in (1, 2)
            and len(out) == len(array)
            and out.flags.writeable
        ):
            raise InputError(f"out must be a writable float array of {len(array)} samples")
        if _is_plain(array) and _is_plain(out):
            self._process(array, out)
        elif len(array):
            self._process_staged(array, out)
        return out

    def _process_staged(self, array: NDArray[Any], out: NDArray[np.floating]) -> None:
        is_bad = array.dtype.kind == "f" and not -MAX_PEAK <= array.min() <= array.max() <= MAX_PEAK
        self._engine.counters[kernels.BAD_BLOCKS] += is_bad
        for start in range(0, len(array), _STAGING_SAMPLES):
            piece = array[start : start + _STAGING_SAMPLES]
            mono = self._staging[: len(piece)]
            if is_bad:
                mono.fill(0)
            else:
                mix_into(piece, mono, self._scratch[: len(piece)], self._add_channel)
            self._run(mono)
            out[start : start + _STAGING_SAMPLES] = mono if out.ndim == 1 else mono[:, None]

    def set(
        self,
        *,
        semitones: float | None = None,
        pitch_strength: float | None = None,
        timbre_strength: float | None = None,
    ) -> None:
        """Change the given controls. They glide to their new values within about 50 ms."""
        given = {
            "semitones": semitones,
            "pitch_strength": pitch_strength,
            "timbre_strength": timbre_strength,
        }
        changes: dict[str, Any] = {
            name: value for name, value in given.items() if value is not None
        }
        self._controls = controls = dataclasses.replace(self._controls, **changes)
        self._engine.controls[kernels.ASKED] = (
            controls.log_ratio,
            controls.pitch_strength,
            controls.timbre_strength,
        )

    def flush(self) -> Float32:
        """Return the last `latency` samples, and start afresh."""
        tail = np.full(self.latency, self._engine.levels[kernels.OFFSET], np.float32)
        self._run(tail)
        bad_blocks = self.bad_blocks
        self.reset()
        self._engine.counters[kernels.BAD_BLOCKS] = bad_blocks
        return tail

    def reset(self) -> None:
        """Forget all audio so far. The controls stay as they are."""
        for array, saved in self._state:
            np.copyto(array, saved)
        self.set()
        self._engine.controls[kernels.CURRENT] = self._engine.controls[kernels.ASKED]
