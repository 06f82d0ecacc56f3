"""Spectral envelopes as mel-cepstra: log |H(w)| = sum of c[m] cos(m warp(w)), as in SPTK."""

from functools import lru_cache
from threading import get_ident

import numpy as np
from numpy.typing import ArrayLike

from fastvc.arrays import Float32, Float64, Floats, aligned_empty, pad_columns
from fastvc.audio import ANALYSIS_HOP, ANALYSIS_RATE
from fastvc.dsp.pitch import analyse_frames
from fastvc.dsp.signal import Signal, margin
from fastvc.errors import check_whole
from fastvc.kernels.linear import multiply_rows
from fastvc.kernels.spectra import envelope as kernels
from fastvc.kernels.spectra.fft import empty_spectrum, plan_fft
from fastvc.kernels.streams.band import TELEPHONE_POINTS, unmuffled_points

ALPHA = 0.41  # the all-pass constant that follows the mel scale at 16 kHz
N_POINTS = 80
NEARLY_ALL_POINTS = 72  # 6.3 kHz
MAX_ORDER = 63
NYQUIST_HZ = ANALYSIS_RATE / 2
_EMPTY_BAND_DB = 65.0  # below the strongest point
_BAND_STRIDE = 16
_CACHED_FRAMES = 128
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


_POINTS, _SPACINGS = pad_columns(POINTS_HZ), pad_columns(SPACINGS_HZ)


def new_analyser(max_half_window_s: float = 0.032) -> kernels.Analyser:
    return kernels.Analyser(
        _POINTS,
        _SPACINGS,
        max_half_window_s * ANALYSIS_RATE,
        plan_fft(kernels.SHORT_FFT),
        plan_fft(kernels.LONG_FFT),
        frame=aligned_empty(2, kernels.LONG_FFT),
        short_spectrum=empty_spectrum(kernels.SHORT_FFT),
        long_spectrum=empty_spectrum(kernels.LONG_FFT),
        totals=np.zeros(kernels.LONG_FFT // 2 + 4),
        edges=aligned_empty(2, N_POINTS),
        bins=np.empty((2, N_POINTS), np.uint32),
        cut=aligned_empty(2, N_POINTS),
    )


@lru_cache(maxsize=64)
def _analyser_of(thread: int) -> kernels.Analyser:
    return new_analyser()


def log_powers(
    signal: Signal, f0_hz: Float32, stride: int = 1, out: Float32 | None = None
) -> Float32:
    """The envelope at POINTS_HZ, followed by 1, in every `stride`-th frame.

    `f0_hz` has a value for each of those. Where it is PASS_OVER, the row of `out` is kept.
    """
    out = np.empty((f0_hz.size, N_POINTS + 1), np.float32) if out is None else out
    origin, hop = margin(ANALYSIS_RATE), stride * ANALYSIS_HOP
    kernels.analyse(
        _analyser_of(get_ident()), signal.analysis, origin, hop, np.ascontiguousarray(f0_hz), out
    )
    return out


def to_cepstra(powers: Float32, transform: Float32) -> Float32:
    out = aligned_empty(len(powers), transform.shape[1])
    multiply_rows(np.ascontiguousarray(powers), transform, out)
    return out


@lru_cache(maxsize=8)
def point_basis(n_cepstra: int) -> Float32:
    return pad_columns(log_power_basis(n_cepstra))


def to_log_powers(cepstra: Float32) -> Float32:
    """The envelope at POINTS_HZ."""
    return to_cepstra(cepstra, point_basis(cepstra.shape[1]))


def log_total(log_powers: Float32) -> Float32:
    """The log of each row's power, over as many of the points as it has."""
    return np.log(np.einsum("ij,j->i", np.exp(log_powers), _SPACINGS[: log_powers.shape[1]]))


def _peaks(powers: Float32, stride: int) -> Float32:
    return powers[:: _BAND_STRIDE // stride, :-1].max(axis=0)


def occupied_points(powers: Float32, rate: int, stride: int = 1) -> int:
    """How many points the audio's band covers. Telephone speech stays narrow at any rate."""
    peaks = _peaks(powers, stride)
    count = 1 + int(np.flatnonzero(peaks >= peaks.max() - _EMPTY_BAND_DB / _DB_PER_NAT)[-1])
    # A band that is nearly full counts as full; below an edge, the slope is left out too.
    count = N_POINTS if count >= NEARLY_ALL_POINTS else max(count - 3, TELEPHONE_POINTS)
    return min(count, points_below_nyquist(rate))


def reliable_points(powers: Float32, rate: int, stride: int) -> int:
    """`occupied_points`, or fewer for sound that is more muffled than a telephone's."""
    return min(occupied_points(powers, rate, stride), unmuffled_points(_peaks(powers, stride)))


def cepstra_in_band(signal: Signal, f0_hz: Float32, count: int) -> tuple[Float32, int]:
    """Mel-cepstra that stay level above the band which the sound occupies, and its points."""
    powers = log_powers(signal, f0_hz)
    n_points = occupied_points(powers, signal.rate)
    cepstra = to_cepstra(powers, cepstral_transform(count, n_points))
    return np.ascontiguousarray(cepstra[:, :count]), n_points


def mel_cepstra(
    audio: ArrayLike, rate: int, *, order: int = 24, f0_hz: ArrayLike | None = None
) -> Float32:
    """The envelope up to 8 kHz as mel-cepstra every 5 ms, of shape (frames, order + 1).

    They follow SPTK's convention at 16 kHz, with alpha = 0.41. F0 is tracked unless it is given.
    """
    count = check_whole("order", order, 1, MAX_ORDER) + 1

    def analyse(signal: Signal, own_hz: Float32) -> Float32:
        transform = cepstral_transform(count, points_below_nyquist(signal.rate))
        return to_cepstra(log_powers(signal, own_hz), transform)[:, :count]

    return analyse_frames(analyse, audio, rate, f0_hz)


@lru_cache(maxsize=4)
def _bin_basis(n_bins: int) -> Float32:
    return log_power_basis(MAX_ORDER + 1, np.linspace(0, NYQUIST_HZ, n_bins)).astype(np.float32)


def spectral_envelope(
    audio: ArrayLike, rate: int, *, n_bins: int = 513, f0_hz: ArrayLike | None = None
) -> Float32:
    """The power spectrum without its harmonics, of shape (frames, n_bins), from 0 to 8 kHz.

    The scale is that of WORLD's CheapTrick at 16 kHz.
    """
    basis = _bin_basis(check_whole("n_bins", n_bins, 2, 8193))
    cepstra = mel_cepstra(audio, rate, order=MAX_ORDER, f0_hz=f0_hz)
    out = np.empty((len(cepstra), basis.shape[1]), np.float32)
    for start in range(0, len(out), _CACHED_FRAMES):
        rows = slice(start, start + _CACHED_FRAMES)
        np.exp(np.matmul(cepstra[rows], basis, out=out[rows]), out=out[rows])
    return out
