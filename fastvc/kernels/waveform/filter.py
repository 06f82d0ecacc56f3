"""A time-varying minimum-phase filter, given by mel-cepstra and applied by FFT convolution.

Each hop is filtered by the responses at both of its ends, and the results are cross-faded. The
filter looks only at the past, so it adds no delay beyond the hop.
"""

from typing import NamedTuple

import numpy as np

from fastvc.arrays import Float32
from fastvc.audio import FRAME_RATE
from fastvc.kernels import simd
from fastvc.kernels.jit import inline, kernel
from fastvc.kernels.linear import TILE_ROWS, multiply_rows
from fastvc.kernels.simd import load8, store
from fastvc.kernels.spectra.fft import IMAGINARY, REAL, Fft, inverse_real_fft, real_fft
from fastvc.kernels.vector_math import cos_and_sin_turns, exp

_MAX_LOG_GAIN = 4.6  # 40 dB
_INPUT, _PRODUCT = range(2)  # the spectra
_OLD, _NEW = range(2)  # the responses that a hop is filtered by


class Filter(NamedTuple):
    rate: int
    stride: int  # the frames in a hop
    basis: Float32  # each cepstrum's phases in turns, then its log gains as far as they reach
    fft: Fft
    log_response: Float32  # (TILE_ROWS, 2 * width)
    responses: Float32  # (2, 2, width): at the ends of the last two hops
    spectra: Float32  # (2, 2, width): the input's, and a product
    filtered: Float32  # (2, FFT size)


@inline
def _respond(log_response: Float32, response: Float32) -> None:
    width = response.shape[1]
    for k in range(0, width - 8, 8):
        gain = exp(simd.minimum(load8(log_response, width + k), _MAX_LOG_GAIN))
        cosine, sine = cos_and_sin_turns(load8(log_response, k))
        store(response, (REAL, k), gain * cosine)
        store(response, (IMAGINARY, k), gain * sine)


@inline
def _multiply_spectra(a: Float32, b: Float32, out: Float32) -> None:
    for k in range(0, a.shape[1] - 8, 8):
        a_re, a_im, b_re, b_im = (
            load8(a, (REAL, k)),
            load8(a, (IMAGINARY, k)),
            load8(b, (REAL, k)),
            load8(b, (IMAGINARY, k)),
        )
        store(out, (REAL, k), a_re * b_re - a_im * b_im)
        store(out, (IMAGINARY, k), a_re * b_im + a_im * b_re)


@kernel
def filter_hops(
    filter_: Filter, samples: Float32, origin: int, first: int, changes: Float32, out: Float32
) -> None:
    """Filter hops `first`, `first + 1`, ..., one per row of `changes`. Hop 0 ends at `origin`."""
    size, spectra = filter_.filtered.shape[1], filter_.spectra
    for row in range(changes.shape[0]):
        hop = first + row
        start = origin + (hop - 1) * filter_.stride * filter_.rate // FRAME_RATE
        stop = origin + hop * filter_.stride * filter_.rate // FRAME_RATE
        if row % TILE_ROWS == 0:
            multiply_rows(changes[row : row + TILE_ROWS], filter_.basis, filter_.log_response)
        _respond(filter_.log_response[row % TILE_ROWS], filter_.responses[hop % 2])
        real_fft(filter_.fft, samples[stop - size : stop], spectra[_INPUT])
        for end in range(2):
            _multiply_spectra(
                spectra[_INPUT], filter_.responses[(hop + 1 + end) % 2], spectra[_PRODUCT]
            )
            inverse_real_fft(filter_.fft, spectra[_PRODUCT], filter_.filtered[end])
        old, new = filter_.filtered[_OLD, start - stop :], filter_.filtered[_NEW, start - stop :]
        target, step = out[start:stop], np.float32(1 / (stop - start))
        for i in range(target.size):
            target[i] = old[i] + (new[i] - old[i]) * (step * np.float32(np.int32(i)))
