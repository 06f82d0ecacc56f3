"""Spectral envelopes as mel-cepstra: log |H(w)| = sum of c[m] cos(m warp(w)), as in SPTK."""

from functools import lru_cache, partial

import numpy as np
from numpy.typing import ArrayLike

from fastvc.arrays import Float32, Float64, Floats, aligned_zeros, pad_columns
from fastvc.dsp.pitch import analyse_frames
from fastvc.dsp.signal import ANALYSIS_RATE, Signal, margin
from fastvc.errors import check_whole
from fastvc.kernels import envelope as kernels
from fastvc.kernels.fft import empty_spectrum, plan_fft

ALPHA = 0.41  # the all-pass constant that follows the mel scale at 16 kHz
N_POINTS = 80
MAX_ORDER = 63
NYQUIST_HZ = ANALYSIS_RATE / 2
_EMPTY_BAND_DB = 65.0  # below the strongest point
_NARROWEST_POINTS = 52  # 3 kHz
_BAND_STRIDE = 16
_DB_PER_NAT = 10 / np.log(10)


def warp(radians: Floats, alpha: float = ALPHA) -> Float64:
    """The phase of a first-order all-pass; `-alpha` undoes it."""
    return radians + 2 * np.arctan2(alpha * np.sin(radians), 1 - alpha * np.cos(radians))


_WARPED = np.pi * (np.arange(N_POINTS) + 0.5) / N_POINTS
POINTS_HZ = warp(_WARPED, -ALPHA) / np.pi * NYQUIST_HZ
SPACINGS_HZ = np.gradient(POINTS_HZ)


def log_power_basis(n_cepstra: int, hz: Floats = POINTS_HZ) -> Float64:
    """Shape (n_cepstra, frequencies): mel-cepstra times this are natural-log powers."""
    return 2 * np.cos(np.outer(np.arange(n_cepstra), warp(np.pi * hz / NYQUIST_HZ)))


@lru_cache(maxsize=64)
def warping_matrix(n_cepstra: int, alpha: float) -> Float64:
    """Mel-cepstra times this have their formants moved: down for a positive `alpha`."""
    orders = np.arange(n_cepstra)
    return np.cos(np.outer(orders, warp(_WARPED, alpha))) @ np.linalg.pinv(
        np.cos(np.outer(orders, _WARPED))
    )


@lru_cache(maxsize=64)
def cepstral_transform(n_cepstra: int, n_points: int = N_POINTS) -> Float32:
    """From the log powers at POINTS_HZ, followed by 1, to mel-cepstra.

    Past the first `n_points`, the envelope is taken to stay level.
    """
    transform = np.vstack([np.linalg.pinv(log_power_basis(n_cepstra)), np.zeros(n_cepstra)])
    transform[n_points - 1] += transform[n_points:].sum(axis=0)
    transform[n_points:] = 0
    return pad_columns(transform)


def points_below_nyquist(rate: int) -> int:
    return N_POINTS if rate >= ANALYSIS_RATE else int(np.searchsorted(POINTS_HZ, 0.45 * rate))


_LOG_POWERS = pad_columns(np.eye(N_POINTS + 1, N_POINTS))
_POINTS, _SPACINGS = pad_columns(POINTS_HZ), pad_columns(SPACINGS_HZ)


def new_analyser(transform: Float32, max_half_window_s: float = 0.032) -> kernels.Analyser:
    return kernels.Analyser(
        _POINTS,
        _SPACINGS,
        transform,
        max_half_window_s * ANALYSIS_RATE,
        plan_fft(kernels.SHORT_FFT),
        plan_fft(kernels.LONG_FFT),
        frame=aligned_zeros(2, kernels.LONG_FFT),
        short_spectrum=empty_spectrum(kernels.SHORT_FFT),
        long_spectrum=empty_spectrum(kernels.LONG_FFT),
        totals=np.zeros(kernels.LONG_FFT // 2 + 4),
        edges=aligned_zeros(2, N_POINTS),
        powers=np.ones(N_POINTS + 1, np.float32),
    )


def signal_cepstra(signal: Signal, f0_hz: Float32, transform: Float32, stride: int = 1) -> Float32:
    f0_hz = np.ascontiguousarray(f0_hz[::stride])
    out = aligned_zeros(f0_hz.size, transform.shape[1])
    kernels.analyse(
        new_analyser(transform),
        signal.analysis,
        margin(ANALYSIS_RATE),
        stride * kernels.HOP,
        f0_hz,
        out,
    )
    return out


def occupied_points(signal: Signal, f0_hz: Float32) -> int:
    """How many points the audio's band covers. Telephone speech stays narrow at any rate."""
    peaks = signal_cepstra(signal, f0_hz, _LOG_POWERS, stride=_BAND_STRIDE).max(axis=0)
    count = 1 + int(np.flatnonzero(peaks >= peaks.max() - _EMPTY_BAND_DB / _DB_PER_NAT)[-1])
    # A band that is nearly full counts as full; below an edge, the slope is left out too.
    count = N_POINTS if count >= N_POINTS - 8 else max(count - 3, _NARROWEST_POINTS)
    return min(count, points_below_nyquist(signal.rate))


def _own_band_cepstra(count: int, signal: Signal, f0_hz: Float32) -> Float32:
    transform = cepstral_transform(count, points_below_nyquist(signal.rate))
    return signal_cepstra(signal, f0_hz, transform)[:, :count]


def mel_cepstra(
    audio: ArrayLike, rate: int, *, order: int = 24, f0_hz: ArrayLike | None = None
) -> Float32:
    """The envelope up to 8 kHz as mel-cepstra every 5 ms, of shape (frames, order + 1).

    They follow SPTK's convention at 16 kHz, with alpha = 0.41. F0 is tracked unless it is given.
    """
    count = check_whole("order", order, 1, MAX_ORDER) + 1
    return analyse_frames(partial(_own_band_cepstra, count), audio, rate, f0_hz)


def spectral_envelope(
    audio: ArrayLike, rate: int, *, n_bins: int = 513, f0_hz: ArrayLike | None = None
) -> Float32:
    """The power spectrum without its harmonics, of shape (frames, n_bins), from 0 to 8 kHz.

    The scale is that of WORLD's CheapTrick at 16 kHz.
    """
    basis = log_power_basis(
        MAX_ORDER + 1, np.linspace(0, NYQUIST_HZ, check_whole("n_bins", n_bins, 2, 8193))
    )

    def analyse(signal: Signal, own_hz: Float32) -> Float32:
        powers = _own_band_cepstra(MAX_ORDER + 1, signal, own_hz) @ basis.astype(np.float32)
        return np.exp(powers, out=powers)

    return analyse_frames(analyse, audio, rate, f0_hz)
