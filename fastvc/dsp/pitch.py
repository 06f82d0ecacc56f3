"""Pitch tracking, with a choice of back end."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from fastvc.arrays import Float32, Floats
from fastvc.audio import as_f0, check_layout, check_rate, count_frames
from fastvc.dsp import tracker, world
from fastvc.dsp.signal import Signal, map_frames
from fastvc.errors import check_choice, check_number
from fastvc.kernels.pitch.tracker import HIGHEST_HZ, LOWEST_HZ

TRACKERS = ("fastvc", "dio", "harvest")
F0_MIN_HZ, F0_MAX_HZ = 50.0, 1100.0


def limit_f0(f0_hz: Floats) -> Float32:
    """Keep voiced frames within what the kernels can handle."""
    limited = np.minimum(f0_hz, HIGHEST_HZ, dtype=np.float32)
    return np.maximum(limited, LOWEST_HZ, out=limited, where=limited > 0)


@dataclass(frozen=True)
class PitchSettings:
    tracker: str = "fastvc"
    f0_min_hz: float = F0_MIN_HZ
    f0_max_hz: float = F0_MAX_HZ

    def __post_init__(self) -> None:
        check_choice("tracker", self.tracker, TRACKERS)
        low = check_number("f0_min_hz", self.f0_min_hz, LOWEST_HZ, HIGHEST_HZ / 1.25)
        high = check_number("f0_max_hz", self.f0_max_hz, 1.25 * low, HIGHEST_HZ)
        object.__setattr__(self, "f0_min_hz", low)  # NumPy scalars would not save as JSON
        object.__setattr__(self, "f0_max_hz", high)

    def track(self, signal: Signal) -> tuple[Float32, Float32]:
        """Each frame's F0 in Hz, and its level in dB."""
        f0_hz, level_db = tracker.track(signal, self.f0_min_hz, self.f0_max_hz)
        if self.tracker != "fastvc":
            f0_hz = world.track(signal, self.tracker, self.f0_min_hz, self.f0_max_hz)
            f0_hz = limit_f0(f0_hz)
        return f0_hz, level_db


def track_pitch(
    audio: ArrayLike,
    rate: int,
    *,
    f0_min_hz: float = F0_MIN_HZ,
    f0_max_hz: float = F0_MAX_HZ,
    tracker: str = "fastvc",
) -> Float32:
    """The fundamental frequency in Hz every 5 ms, and 0 where the sound is unvoiced.

    Frame i is centred on i * 5 ms. The default range suits any speaker or singer. `tracker` is
    `"fastvc"`, or WORLD's `"dio"` or `"harvest"`, which need the `world` extra.

    >>> tone = np.sin(2 * np.pi * 220 * np.arange(8000) / 16000)
    >>> round(float(np.median(track_pitch(tone, 16000))))
    220
    """
    settings = PitchSettings(tracker, f0_min_hz, f0_max_hz)
    return map_frames(lambda signal, _: settings.track(signal)[0], audio, rate)


def analyse_frames(
    analyse: Callable[[Signal, Float32], Float32],
    audio: ArrayLike,
    rate: int,
    f0_hz: ArrayLike | None,
) -> Float32:
    """`map_frames` for an analysis that needs F0, which is tracked unless it is given."""
    if f0_hz is None:
        return map_frames(lambda s, _: analyse(s, PitchSettings().track(s)[0]), audio, rate)
    given = limit_f0(as_f0(f0_hz, count_frames(len(check_layout(audio)), check_rate(rate))))
    return map_frames(lambda s, first: analyse(s, given[first:][: s.n_frames]), audio, rate)
