"""The pitch tracker's settings and state, for files and for streams."""

import math
from collections.abc import Iterator
from functools import cache

import numpy as np

from fastvc.arrays import Float32, pad_columns, round_up
from fastvc.dsp.signal import Signal, margin
from fastvc.kernels.pitch import tracker as kernels
from fastvc.kernels.pitch.search import search, trace_back
from fastvc.kernels.waveform.resample import Resampler, design_resampler

# Tuned on half of FDA, and on other speech; docs/analysis.md has the details.
COSTS = kernels.Costs(
    voicing_threshold=0.074,
    per_octave_down=0.09,
    per_octave_jump=1.6,
    voicing_switch=1.07,
    peak_decay_db=0.05,
    peak_margin_db=2.8,
    per_db_below_peak=0.026,
    floor_rise_db=0.008,
    floor_margin_db=14.5,
    per_db_near_floor=0.047,
    per_db_lopsided=0.043,
    clear_correlation=0.945,
    clear_bonus=3.4,
    per_octave_unusual=0.65,
    peak_forgetting_db=0.002,
)
_HIGH_PASS_HZ, _TILT_HZ = 20.0, 330.0


def low_band_resampler(rate: int) -> Resampler:
    return design_resampler(rate, kernels.LOW_BAND_RATE, 1500.0, 0.001)


def _rumble_sections() -> Iterator[tuple[float, float, float, float, float]]:
    """Biquads: notches at both mains frequencies, then a band-pass that favours the fundamental.

    Each is three numerator terms and two feedback terms.
    """
    for hum_hz in (50, 60):
        cosine, radius = math.cos(2 * math.pi * hum_hz / kernels.LOW_BAND_RATE), 0.99
        yield 1, -2 * cosine, 1, 2 * radius * cosine, -(radius**2)
    high, low = (
        math.exp(-2 * math.pi * hz / kernels.LOW_BAND_RATE) for hz in (_HIGH_PASS_HZ, _TILT_HZ)
    )
    yield 1 - low, low - 1, 0, high + low, -high * low


@cache
def _rumble_filter() -> Float32:
    """A whole hop of the biquads as one matrix, which vectorises where their recursion cannot."""
    rows = np.eye(kernels.LOW_BAND_HOP + kernels.RUMBLE_DELAYS)
    for sample in rows[: kernels.LOW_BAND_HOP]:
        delays = rows[kernels.LOW_BAND_HOP :].reshape(3, 2, -1)
        for (b0, b1, b2, a1, a2), delay in zip(_rumble_sections(), delays, strict=True):
            out = b0 * sample + delay[0]
            delay[:] = b1 * sample + a1 * out + delay[1], b2 * sample + a2 * out
            sample[:] = out
    return pad_columns(rows.T)


def new_tracker(n_frames: int, f0_min_hz: float, f0_max_hz: float) -> kernels.Tracker:
    max_lag = kernels.LOW_BAND_RATE / f0_min_hz
    lags = round_up(round(max_lag), 16)
    energies = np.empty(
        (2, n_frames * kernels.LOW_BAND_HOP + 2 * margin(kernels.LOW_BAND_RATE)), np.float32
    )
    energies[:, : margin(kernels.LOW_BAND_RATE)] = 0
    return kernels.Tracker(
        COSTS,
        min_lag=0.98 * kernels.LOW_BAND_RATE / f0_max_hz,
        max_lag=min(1.02 * max_lag, lags + 0.6),
        rumble_filter=_rumble_filter(),
        rumble_state=np.zeros(16, np.float32),
        hop_sums=np.zeros((kernels.WINDOW_HOPS, 2, lags // 2), np.float32),
        energies=energies,
        correlation=np.full((kernels.BLOCK_FRAMES, lags + 16), 2, np.float32),  # no peak at the end
        peaks=np.zeros((kernels.BLOCK_FRAMES, 6, lags // 2 + 16), np.float32),
        peak_counts=np.zeros(kernels.BLOCK_FRAMES, np.int64),
        followers=np.array([-200.0, 0.0, 200.0, -200.0, 0.0]),
        path_costs=np.zeros((2, kernels.STATES), np.float32),
        log_lags=np.empty((n_frames, kernels.STATES), np.float32),
        state_costs=np.empty((n_frames, kernels.STATES), np.float32),
        levels=np.empty((n_frames, 6), np.float32),
        came_from=np.empty((n_frames, kernels.STATES), np.float32),
    )


def track(signal: Signal, f0_min_hz: float, f0_max_hz: float) -> tuple[Float32, Float32]:
    """Each frame's F0 in Hz, and the level of its low band in dB."""
    frames = signal.n_frames
    tracker = new_tracker(frames, f0_min_hz, f0_max_hz)
    low_band, origin = (
        signal.resampled(low_band_resampler(signal.rate)),
        margin(kernels.LOW_BAND_RATE),
    )
    search(tracker, low_band, origin, 0, frames)
    f0_hz = np.empty(frames, np.float32)
    trace_back(tracker, 0, frames, 0.0, f0_hz)
    return f0_hz, tracker.levels[:, kernels.LEVEL].copy()
