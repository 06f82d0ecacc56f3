"""The pitch tracker's settings and state, for files and for streams."""

import math
from collections.abc import Iterator
from functools import cache

import numpy as np

from fastvc.arrays import Float32, Float64, pad_columns, round_up
from fastvc.dsp.signal import Signal, margin
from fastvc.kernels.pitch import tracker as kernels
from fastvc.kernels.pitch.search import search, trace_back
from fastvc.kernels.waveform.resample import Resampler, design_resampler

# Tuned on half of FDA, and on other speech; docs/analysis.md has the details.
COSTS = kernels.Costs(
    clear=kernels.PathCosts(
        voicing_threshold=0.074,
        voicing_switch=1.07,
        per_octave_down=0.09,
        per_octave_jump=1.6,
        per_octave_unusual=0.65,
        per_db_lopsided=0.043,
    ),
    # Without the fundamental, one strong harmonic fits almost as well as the period does, and
    # nasals are faint. So a frame counts for less, and its neighbours for more.
    obscured=kernels.PathCosts(
        voicing_threshold=-0.01,
        voicing_switch=1.37,
        per_octave_down=0.03,
        per_octave_jump=2.75,
        per_octave_unusual=1.25,
        per_db_lopsided=0.027,
    ),
    peak_decay_db=0.05,
    peak_margin_db=2.8,
    per_db_below_peak=0.026,
    floor_rise_db=0.008,
    floor_margin_db=14.5,
    per_db_near_floor=0.047,
    clear_correlation=0.945,
    clear_bonus=3.4,
    peak_forgetting_db=0.002,
    full_bass=0.24,
    no_bass=0.08,
    full_sustain=0.76,
    poor_sustain=0.66,
    whisper_doubt=12.0,
)
_LOW_BAND_HZ = 1500.0
_HIGH_PASS_HZ, _TILT_HZ = 20.0, 330.0
_BASS_EDGE_HZ = 180.0, 300.0  # bass fades out between these
_LONG_LAG_S = 0.0075  # a formant's ringing has mostly died away by then
_RANGE_SLACK = 0.02  # a voice at the very end of the range is measured on both sides of it
_FIRST_SUSTAINED, _FIRST_BASS = 0.78, 0.4  # until it is heard, sound is taken for a clear voice


def low_band_resampler(rate: int) -> Resampler:
    return design_resampler(rate, kernels.LOW_BAND_RATE, _LOW_BAND_HZ, 0.001)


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


@cache
def _bass_weights() -> Float32:
    """Weights that sum a correlation to its share of bass, as its lags are cosines in frequency."""
    hz = np.arange(0, _LOW_BAND_HZ, 10)
    lags = np.r_[kernels.FIRST_LAG + np.arange(kernels.BASS_LAGS), 0]
    cosines = np.cos(2 * np.pi * np.outer(hz, lags) / kernels.LOW_BAND_RATE)
    is_bass = np.interp(hz, _BASS_EDGE_HZ, (1, 0))
    return np.linalg.lstsq(cosines, is_bass, rcond=None)[0].astype(np.float32)


def _new_followers() -> Float64:
    followers = np.zeros(kernels.N_FOLLOWERS)
    followers[kernels.LAST_PEAK] = followers[kernels.LAST_LASTING_PEAK] = kernels.NO_LEVEL_DB
    followers[kernels.LAST_FLOOR] = -kernels.NO_LEVEL_DB  # the first sound pulls it down
    followers[kernels.RECENT_SUSTAINED] = _FIRST_SUSTAINED
    followers[kernels.RECENT_BASS] = _FIRST_BASS
    return followers


def new_tracker(n_frames: int, f0_min_hz: float, f0_max_hz: float) -> kernels.Tracker:
    rate, block = kernels.LOW_BAND_RATE, kernels.BLOCK_FRAMES
    max_lag = rate / f0_min_hz
    lags = round_up(round(max_lag), 16)
    energies = np.empty((2, n_frames * kernels.LOW_BAND_HOP + 2 * margin(rate)), np.float32)
    energies[:, : margin(rate)] = 0
    hop_energies, inverse_norms = energies
    return kernels.Tracker(
        COSTS,
        min_lag=(1 - _RANGE_SLACK) * rate / f0_max_hz,
        max_lag=min((1 + _RANGE_SLACK) * max_lag, lags + 0.6),  # a fit moves a peak by half a lag
        long_lag=min(_LONG_LAG_S * rate, max_lag / 2),
        bass_weights=_bass_weights(),
        rumble_filter=_rumble_filter(),
        rumble_state=np.zeros(16, np.float32),
        hop_sums=np.zeros((kernels.WINDOW_HOPS, 2, lags // 2), np.float32),
        hop_energies=hop_energies,
        inverse_norms=inverse_norms,
        correlation=np.full((block, lags + 16), 2, np.float32),  # no peak at the end
        peaks=np.zeros((block, kernels.N_PEAK_ROWS, lags // 2 + 16), np.float32),
        peak_counts=np.zeros(block, np.int64),
        followers=_new_followers(),
        path_costs=np.zeros(kernels.STATES, np.float32),
        path_log_lags=np.zeros(kernels.STATES, np.float32),
        log_lags=np.empty((n_frames, kernels.STATES), np.float32),
        state_costs=np.empty((n_frames, kernels.STATES), np.float32),
        cues=np.empty((n_frames, kernels.N_CUES), np.float32),
        came_from=np.empty((n_frames, kernels.STATES), np.float32),
    )


def track(signal: Signal, f0_min_hz: float, f0_max_hz: float) -> tuple[Float32, Float32]:
    """Each frame's F0 in Hz, and the level of its low band in dB."""
    frames = signal.n_frames
    tracker = new_tracker(frames, f0_min_hz, f0_max_hz)
    low_band = signal.resampled(low_band_resampler(signal.rate))
    search(tracker, low_band, margin(kernels.LOW_BAND_RATE), 0, frames)
    f0_hz = np.empty(frames, np.float32)
    trace_back(tracker, 0, frames, 0.0, f0_hz)
    return f0_hz, tracker.cues[:, kernels.LEVEL].copy()
