"""Mel-frequency cepstral coefficients."""

from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike

from fastvc.arrays import Float32, Float64, Int64, aligned_zeros, pad_columns, round_up
from fastvc.audio import ANALYSIS_RATE, FRAME_RATE
from fastvc.dsp.signal import Signal, map_frames, margin
from fastvc.errors import check_number, check_whole
from fastvc.kernels.spectra import mfcc as kernels
from fastvc.kernels.spectra.fft import empty_spectrum, plan_fft

FFT_SIZE = 512
WINDOW_SIZE = 400
PREEMPHASIS = 0.97
POWER_FLOOR = 1e-12
WINDOW = pad_columns(np.hamming(WINDOW_SIZE), 8)


def band_corners_hz(n_mels: int, max_hz: float = 8000.0) -> Float64:
    """Equally spaced on HTK's mel scale. Band i rises from corner i, and peaks at corner i + 1."""
    return 700 * np.expm1(np.linspace(0, np.log1p(max_hz / 700), n_mels + 2))


@lru_cache(maxsize=16)
def triangles(n_mels: int, max_hz: float) -> tuple[Int64, Float32]:
    corners_hz = band_corners_hz(n_mels, max_hz)
    bins_hz = np.fft.rfftfreq(FFT_SIZE, 1 / ANALYSIS_RATE)
    bands, weights = np.zeros((n_mels, 2), np.int64), np.zeros((n_mels, FFT_SIZE))
    for band in range(n_mels):
        triangle = np.interp(bins_hz, corners_hz[band : band + 3], [0, 1, 0])
        first = np.argmax(triangle > 0)
        bands[band] = first, round_up(int(np.count_nonzero(triangle)), 8)
        weights[band, : triangle.size - first] = triangle[first:]
    return bands, pad_columns(weights)


@lru_cache(maxsize=16)
def dct_matrix(n_mels: int, n_mfcc: int) -> Float32:
    """The orthonormal DCT, of shape (n_mels, n_mfcc)."""
    cosines = np.cos(np.pi / n_mels * np.outer(np.arange(n_mels) + 0.5, np.arange(n_mfcc)))
    return (cosines / np.linalg.norm(cosines, axis=0)).astype(np.float32)


@lru_cache(maxsize=16)
def white_powers(n_mels: int) -> Float32:
    """The mean power of white noise of unit variance in each band."""
    bands, weights = triangles(n_mels, 8000.0)
    radians = 2 * np.pi / FFT_SIZE * (bands[:, :1] + np.arange(FFT_SIZE))
    emphasis = 1 + PREEMPHASIS**2 - 2 * PREEMPHASIS * np.cos(radians)
    return ((weights * emphasis).sum(axis=1) * (WINDOW @ WINDOW)).astype(np.float32)


def mel_powers(signal: Signal, n_mels: int, stride: int = 1, max_hz: float = 8000.0) -> Float32:
    """The power in each mel band, of every `stride`-th frame."""
    out = np.empty((-(-signal.n_frames // stride), n_mels), np.float32)
    kernels.band_powers(
        signal.analysis,
        margin(ANALYSIS_RATE) - WINDOW_SIZE // 2,
        stride * ANALYSIS_RATE // FRAME_RATE,
        WINDOW,
        PREEMPHASIS,
        plan_fft(FFT_SIZE),
        *triangles(n_mels, max_hz),
        POWER_FLOOR,
        aligned_zeros(FFT_SIZE),
        empty_spectrum(FFT_SIZE),
        out,
    )
    return out


def cepstra_of(powers: Float32, n_mfcc: int, exponent: float = 0.0) -> Float32:
    """The DCT of the powers' logs or, with an exponent, of their roots."""
    cosines = pad_columns(dct_matrix(powers.shape[1], n_mfcc))
    out = np.empty((len(powers), cosines.shape[1]), np.float32)
    row = np.ones(round_up(powers.shape[1], 8), np.float32)
    kernels.compress_and_transform(np.ascontiguousarray(powers), exponent, cosines, row, out)
    return out[:, :n_mfcc]


def signal_mfcc(
    signal: Signal, n_mfcc: int = 13, n_mels: int = 26, max_hz: float = 8000.0
) -> Float32:
    return cepstra_of(mel_powers(signal, n_mels, 1, max_hz), n_mfcc)


def mfcc(
    audio: ArrayLike, rate: int, *, n_mfcc: int = 13, n_mels: int = 26, max_hz: float = 8000.0
) -> Float32:
    """Mel-frequency cepstral coefficients every 5 ms, of shape (frames, n_mfcc), c0 first.

    Audio is analysed at 16 kHz: pre-emphasis of 0.97, a 25 ms Hamming window, `n_mels` triangles
    on HTK's mel scale up to `max_hz`, the natural log of their power, and the orthonormal DCT.
    """
    n_mels = check_whole("n_mels", n_mels, 2, 64)
    n_mfcc = check_whole("n_mfcc", n_mfcc, 1, n_mels)
    max_hz = check_number("max_hz", max_hz, 3000, ANALYSIS_RATE / 2)
    return map_frames(lambda signal, _: signal_mfcc(signal, n_mfcc, n_mels, max_hz), audio, rate)
