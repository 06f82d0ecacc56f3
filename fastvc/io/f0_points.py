"""F0 as points in time: Praat's PitchTier, and putting points on the 5 ms grid."""

import math
import re
from typing import NamedTuple

import numpy as np

from fastvc.arrays import Float32, Float64
from fastvc.audio import FRAME_RATE, as_f0
from fastvc.errors import InputError, check_number

MAX_DURATION_S = 24 * 3600
_MAX_STEP_S = 0.035  # points further apart were drawn, not measured frame by frame

# Praat reads the numbers that stand alone, and passes over labels; so all its text forms are one.
_TIER_HEADER = re.compile(r'[^\n]*"ooTextFile[^\n]*\n[^\n]*"PitchTier"')
_TIER_NUMBER = re.compile(r"(?<![^\s=])[-+.\d]\S*")


def _frame_step_s(steps_s: Float64) -> float:
    """A tracker's step, which most neighbours are apart. Infinite for a drawn or stylised contour.

    Stylising leaves some neighbouring frames in place, but seldom more than a third of the steps.
    """
    step_s = float(np.quantile(steps_s, 0.25, method="lower")) if steps_s.size else math.inf
    is_tracked = step_s <= _MAX_STEP_S and np.mean(np.abs(steps_s / step_s - 1) < 0.35) > 0.5
    return step_s if is_tracked else math.inf


def _drawn_among_frames(times_s: Float64, is_near: np.ndarray, step_s: float) -> np.ndarray:
    """The lone points that miss the grid of the others: they were added by hand."""
    phases = (times_s - times_s[is_near.argmax() if is_near.size else 0]) / step_s
    is_off_grid = np.abs(phases - phases.round()) > 0.01
    is_lone = ~(np.r_[False, is_near] | np.r_[is_near, False])
    return is_lone & is_off_grid & (is_off_grid.mean() < 0.25)  # rounded times have no exact grid


class Points(NamedTuple):
    times_s: Float64
    f0_hz: Float32  # 0 where a point says that it is unvoiced
    end_s: float | None  # None if the file does not tell how long the audio is

    def on_grid(self, duration_s: float = 0.0) -> Float32:
        """Join the points by straight lines, as Praat does. Gaps among frames are unvoiced."""
        times_s, f0_hz, end_s = self
        steps_s = np.diff(times_s)
        if steps_s.size and not steps_s.min() > 0:
            first, second = times_s[steps_s.argmin() :][:2]
            raise InputError(f"the times must rise, but {second:g} s follows {first:g} s")
        end_s = times_s.max(initial=duration_s) if end_s is None else end_s
        check_number("the contour's length in seconds", float(end_s), 0, MAX_DURATION_S)
        grid_s = np.arange(math.floor(end_s * FRAME_RATE + 1e-6) + 1) / FRAME_RATE
        if not times_s.size:
            return np.zeros(grid_s.size, np.float32)
        step_s = _frame_step_s(steps_s)
        is_near = steps_s < 1.5 * step_s
        is_drawn = _drawn_among_frames(times_s, is_near, step_s)
        is_near |= is_drawn[:-1] | is_drawn[1:]
        is_joined = np.r_[False, is_near & (f0_hz[:-1] * f0_hz[1:] > 0), False]
        nearest = np.searchsorted(times_s[:-1] + steps_s / 2, grid_s)
        return np.where(
            is_joined[np.searchsorted(times_s, grid_s)],
            np.interp(grid_s, times_s, f0_hz).astype(np.float32),
            f0_hz[nearest] * (np.abs(grid_s - times_s[nearest]) < step_s / 2 + 1e-9),
        )


def parse_number(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        raise InputError(f"expected a number such as 1.25; got {text[:30]!r}") from None


def checked_points(times_s: list[float], f0_hz: list[float], end_s: float | None) -> Points:
    for time_s in times_s:
        check_number("a time in seconds", time_s, -MAX_DURATION_S, MAX_DURATION_S)
    return Points(np.array(times_s), as_f0(f0_hz), end_s)


def parse_pitch_tier(text: str) -> Points:
    """Praat's text file, short text file or spreadsheet file."""
    if not (header := _TIER_HEADER.match(text.lstrip())):
        raise InputError("not a PitchTier; in Praat, use Down to PitchTier and Save as text file")
    numbers = list(map(parse_number, _TIER_NUMBER.findall(text.lstrip(), header.end())))
    if len(numbers) < 3 or len(numbers) != 3 + 2 * numbers[2]:
        raise InputError("the PitchTier is cut off, or has more points than its size says")
    return checked_points(numbers[3::2], numbers[4::2], numbers[1])
