"""Filtering a waveform by a changing difference between two envelopes."""

import math
from functools import lru_cache

import numpy as np

from fastvc.arrays import Float32, aligned_zeros, pad_columns
from fastvc.dsp.envelope import NYQUIST_HZ, log_power_basis
from fastvc.kernels import filter as kernels
from fastvc.kernels.fft import plan_fft

_SPAN_S = 0.016  # a hop and the impulse response
_UNTOUCHED_HZ = 11_000  # from the analysed band up to here, the filter fades to no change


@lru_cache(maxsize=16)
def _response_basis(n_cepstra: int, rate: int, span_s: float) -> Float32:
    size = 2 ** math.ceil(math.log2(span_s * rate))
    hz = np.fft.rfftfreq(4 * size, 1 / rate)
    fade = np.interp(hz, [NYQUIST_HZ, _UNTOUCHED_HZ], [0.5, 0])
    cepstra = np.fft.irfft(fade * log_power_basis(n_cepstra, hz.clip(max=NYQUIST_HZ)))
    # Folding the cepstrum onto positive time gives the minimum phase.
    cepstra[:, 1 : 2 * size] *= 2
    cepstra[:, 2 * size + 1 :] = 0
    log_response = np.fft.rfft(cepstra)[:, ::4]
    parts = pad_columns(log_response.real), pad_columns(log_response.imag / (2 * np.pi))
    return pad_columns(np.hstack(parts))


def new_filter(n_cepstra: int, rate: int, span_s: float = _SPAN_S) -> kernels.Filter:
    basis = _response_basis(n_cepstra, rate, span_s)
    width = basis.shape[1] // 2
    size = 2 * (width - 16)
    return kernels.Filter(
        rate,
        basis,
        plan_fft(size),
        log_response=aligned_zeros(2 * width),
        responses=aligned_zeros(2, 2, width),
        spectra=aligned_zeros(2, 2, width),
        filtered=aligned_zeros(2, size),
    )


def apply_changes(
    padded: Float32, origin: int, rate: int, changes: Float32, span_s: float = _SPAN_S
) -> Float32:
    """Filter audio that has margins by a row of mel-cepstra for each frame.

    The result's margins are not cleared.
    """
    filter_, out = new_filter(changes.shape[1], rate, span_s), np.empty_like(padded)
    kernels.filter_hops(filter_, padded, origin, 0, changes, out)
    kernels.filter_hops(filter_, padded, origin, len(changes), changes[-1:], out)
    return out
