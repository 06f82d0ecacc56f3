"""Making a voice, or noise, that has a given envelope, at any rate."""

import math
from functools import lru_cache

import numpy as np

from fastvc.arrays import Float32, aligned_empty, aligned_zeros, pad_columns
from fastvc.audio import ANALYSIS_RATE, FRAME_RATE
from fastvc.dsp.envelope import NYQUIST_HZ
from fastvc.dsp.filter import UNTOUCHED_HZ, response_basis
from fastvc.dsp.signal import margin
from fastvc.kernels.linear import TILE_ROWS
from fastvc.kernels.spectra.fft import MAX_SIZE, empty_spectrum, plan_fft
from fastvc.kernels.waveform import pulses as kernels

_RESPONSE_S, _LEAD_S = 0.032, 0.011
_BREATH_S, _BREATH_LEAD_S = 0.01, 0.004  # each pulse's burst of noise
_BREATH_STRETCHES = 32
# A voice's share of noise rises with frequency, along a logistic curve.
_HALF_NOISE_HZ, _NOISE_SLOPE_HZ, _LEAST_NOISE = 6500.0, 800.0, 0.001


@lru_cache(maxsize=16)
def _tables(rate: int, size: int) -> tuple[Float32, Float32, Float32]:
    """The shares of a voice and of noise, and the breath."""
    hz = np.fft.rfftfreq(size, 1 / rate)
    hz = hz[hz < UNTOUCHED_HZ]
    noisy = _LEAST_NOISE + (1 - _LEAST_NOISE) / (
        1 + np.exp((_HALF_NOISE_HZ - hz) / _NOISE_SLOPE_HZ)
    )
    gains = np.interp(hz, [NYQUIST_HZ, UNTOUCHED_HZ], [1, 0]) * rate / math.sqrt(ANALYSIS_RATE)
    voice, noise = (gains * np.sqrt([1 - share, share]) for share in (noisy, np.ones_like(hz)))
    # At a far higher rate, one burst has a far longer spectrum.
    times_s = np.fft.fftfreq(_BREATH_STRETCHES * size) * size / rate + _BREATH_LEAD_S
    window = np.sin(np.pi * np.clip(times_s / _BREATH_S, 0, 1))
    burst = window * ([1, 1j] @ np.random.default_rng(0).standard_normal((2, window.size)))
    breath = np.fft.fft(burst / np.linalg.norm(burst))
    return (
        pad_columns(voice, 8),
        pad_columns(noise, 8),
        pad_columns(np.array([breath.real, breath.imag])),
    )


def add_pulses(
    f0_hz: Float32 | None, gains: Float32, cepstra: Float32, stride: int, rate: int, out: Float32
) -> None:
    """Add to audio with margins a voice or, without `f0_hz`, noise.

    The contour, which has no gaps, and the gains have a value for each frame, and `cepstra` a row
    for every `stride`-th.
    """
    size = min(2 ** math.ceil(math.log2(_RESPONSE_S * rate)), MAX_SIZE)
    voice, noise, breath = _tables(rate, size)
    rates_hz = np.full(gains.size, FRAME_RATE, np.float32) if f0_hz is None else f0_hz
    pulses = np.empty((int(rates_hz.sum()) // FRAME_RATE + gains.size, kernels.N_COLUMNS))
    if not (count := kernels.place_pulses(rates_hz, gains, pulses)):
        return
    basis = response_basis(cepstra.shape[1], rate, size, fades=False)
    pulser = kernels.Pulser(
        rate,
        round(_LEAD_S * rate),
        basis,
        noise if f0_hz is None else voice,
        breath,
        plan_fft(size),
        cepstra=aligned_zeros(TILE_ROWS, cepstra.shape[1]),
        log_responses=aligned_empty(TILE_ROWS, basis.shape[1]),
        spectrum=empty_spectrum(size),
        response=aligned_empty(size),
    )
    kernels.add_pulses(pulser, pulses[:count], cepstra, stride, margin(rate), out)
