"""Filtering a waveform by a changing difference between two envelopes."""

import math
from functools import lru_cache

import numpy as np

from fastvc.arrays import Float32, aligned_empty, aligned_zeros, pad_columns
from fastvc.audio import HOP_S
from fastvc.dsp.envelope import NYQUIST_HZ, log_power_basis
from fastvc.kernels.linear import TILE_ROWS
from fastvc.kernels.spectra.fft import MIN_SIZE, plan_fft
from fastvc.kernels.waveform import filter as kernels

# The least length of the impulse response. More cepstra give formants that ring for longer.
_RESPONSE_S, _RESPONSE_S_PER_CEPSTRUM = 0.011, 0.00033
UNTOUCHED_HZ = 11_000  # from the analysed band up to here, the filter fades to no change


@lru_cache(maxsize=16)
def response_basis(n_cepstra: int, rate: int, size: int, fades: bool = True) -> Float32:
    """Unless it `fades` above the analysed band, the response stays level there."""
    hz = np.fft.rfftfreq(4 * size, 1 / rate)
    fade = np.interp(hz, [NYQUIST_HZ, UNTOUCHED_HZ], [0.5, 0])
    basis = log_power_basis(n_cepstra, hz.clip(max=NYQUIST_HZ))
    cepstra = np.fft.irfft((fade if fades else 0.5) * basis)
    # Folding the cepstrum onto positive time gives the minimum phase.
    cepstra[:, 1 : 2 * size] *= 2
    cepstra[:, 2 * size + 1 :] = 0
    log_response = np.fft.rfft(cepstra)[:, ::4]
    gains = log_response.real[:, fade[::4] > 0]
    return pad_columns(np.hstack([pad_columns(log_response.imag / (2 * np.pi)), gains]))


def new_filter(
    n_cepstra: int, rate: int, stride: int = 1, response_s: float = _RESPONSE_S
) -> kernels.Filter:
    response_s = max(response_s, n_cepstra * _RESPONSE_S_PER_CEPSTRUM)
    size = max(2 ** math.ceil(math.log2((stride * HOP_S + response_s) * rate)), MIN_SIZE)
    width = size // 2 + 16
    return kernels.Filter(
        rate,
        stride,
        response_basis(n_cepstra, rate, size),
        plan_fft(size),
        log_response=aligned_zeros(TILE_ROWS, 2 * width),
        responses=aligned_zeros(2, 2, width),
        spectra=aligned_zeros(2, 2, width),
        filtered=aligned_empty(2, size),
    )


def apply_changes(
    padded: Float32,
    origin: int,
    rate: int,
    changes: Float32,
    stride: int = 1,
    response_s: float = _RESPONSE_S,
) -> Float32:
    """Filter audio that has margins by a row of mel-cepstra for every `stride`-th frame.

    The result's margins are not cleared.
    """
    filter_, out = new_filter(changes.shape[1], rate, stride, response_s), np.empty_like(padded)
    kernels.filter_hops(filter_, padded, origin, 0, changes, out)
    kernels.filter_hops(filter_, padded, origin, len(changes), changes[-1:], out)
    return out
