"""The real FFT of the hot path: a radix-4 Stockham transform of half the size, on 8 lanes."""

from functools import cache
from typing import NamedTuple

import numpy as np

from fastvc.arrays import Float32, aligned_empty, aligned_zeros, pad_columns
from fastvc.kernels import simd
from fastvc.kernels.jit import helper, inline
from fastvc.kernels.simd import Vector, load8, reverse, store

MIN_SIZE, MAX_SIZE = 256, 8192
# Imaginary parts lie a constant distance after real ones, so both share an address register.
_IMAGINARY_OFFSET = MAX_SIZE // 2 + 272
Complex = tuple[Vector, Vector]
Four = tuple[Vector, Vector, Vector, Vector]
REAL, IMAGINARY = range(2)  # the rows of a spectrum
POWER = REAL  # where `to_power` leaves it


class Fft(NamedTuple):
    """Tables and scratch space for one size. Each thread needs its own."""

    size: int
    twiddles: Float32  # (stages + 1, 3 size / 4), in vectors of real, then of imaginary parts
    work: Float32  # (2, 2 * _IMAGINARY_OFFSET)


@cache
def _twiddles(size: int) -> Float32:
    """Three powers for each butterfly of each stage, and last exp(-2 pi i k / size)."""
    half = size // 2
    places = np.arange(half // 4)
    rows = []
    for stage in range((half.bit_length() - 1) // 2):
        own = places.reshape(-1, 2, 4, 4).swapaxes(1, 2) if stage == 1 else places
        rows.append((own >> 2 * stage << 2 * stage).reshape(-1, 1, 8) * np.c_[1:4] / half)
    turns = np.reshape(
        [*map(np.ravel, rows), np.arange(3 * half // 4) / size], (len(rows) + 1, -1, 8)
    )
    roots = np.exp(-2j * np.pi * turns)
    return pad_columns(np.stack([roots.real, roots.imag], axis=2).reshape(len(roots), -1))


def plan_fft(size: int) -> Fft:
    """Prepare transforms of `size` samples, a power of two from MIN_SIZE to MAX_SIZE."""
    return Fft(size, _twiddles(size), aligned_empty(2, 2 * _IMAGINARY_OFFSET))


def empty_spectrum(size: int) -> Float32:
    """Room for the real and the imaginary parts of bins 0 to size / 2."""
    return aligned_zeros(2, size // 2 + 16)


@inline
def _get(x: Float32, i: int) -> Complex:
    return load8(x, i), load8(x, i + _IMAGINARY_OFFSET)


@inline
def _put(y: Float32, i: int, re: Vector, im: Vector) -> None:
    store(y, i, re)
    store(y, i + _IMAGINARY_OFFSET, im)


@inline
def _turned(re: Vector, im: Vector, twiddles: Float32, at: int) -> Complex:
    w_re, w_im = load8(twiddles, at), load8(twiddles, at + 8)
    return re * w_re - im * w_im, re * w_im + im * w_re


@inline
def _butterfly(x: Float32, w: Float32, i: int, quarter: int) -> tuple[Four, Four]:
    """The real and the imaginary parts of four outputs."""
    (a_re, a_im), (c_re, c_im) = _get(x, i), _get(x, i + 2 * quarter)
    (b_re, b_im), (d_re, d_im) = _get(x, i + quarter), _get(x, i + 3 * quarter)
    a_re, a_im, c_re, c_im = a_re + c_re, a_im + c_im, a_re - c_re, a_im - c_im
    b_re, b_im, d_re, d_im = b_re + d_re, b_im + d_im, b_re - d_re, b_im - d_im
    re1, im1 = _turned(c_re + d_im, c_im - d_re, w, 6 * i)
    re2, im2 = _turned(a_re - b_re, a_im - b_im, w, 6 * i + 16)
    re3, im3 = _turned(c_re - d_im, c_im + d_re, w, 6 * i + 32)
    return (a_re + b_re, re1, re2, re3), (a_im + b_im, im1, im2, im3)


@inline
def _transposed_halves(v: Four) -> Four:
    """Vector m holds lane m of each of the four, then lane m + 4 of each."""
    low, high = simd.half_zip_low, simd.half_zip_high
    a, b, c, d = low(v[0], v[2]), low(v[1], v[3]), high(v[0], v[2]), high(v[1], v[3])
    return low(a, b), high(a, b), low(c, d), high(c, d)


@inline
def _put_four(y: Float32, i: int, step: int, re: Four, im: Four) -> None:
    _put(y, i, re[0], im[0])
    _put(y, i + step, re[1], im[1])
    _put(y, i + 2 * step, re[2], im[2])
    _put(y, i + 3 * step, re[3], im[3])


@inline
def _put_halves(y: Float32, i: int, v: Four) -> None:
    store(y, i, simd.low_halves(v[0], v[1]))
    store(y, i + 8, simd.low_halves(v[2], v[3]))
    store(y, i + 64, simd.high_halves(v[0], v[1]))
    store(y, i + 72, simd.high_halves(v[2], v[3]))


@helper
def _complex_fft(fft: Fft) -> int:
    """Transform `work[0]`, and return which buffer holds the result.

    A stage's four outputs alternate in runs of 1, 4, 16, ... To save shuffles, the first stage
    leaves runs m and m + 4 of every eight in one vector, and the second puts them in place.
    """
    stages, quarter, x, y = fft.twiddles.shape[0] - 1, fft.size >> 3, fft.work[0], fft.work[1]
    for i in range(0, quarter, 8):
        re, im = _butterfly(x, fft.twiddles[0], i, quarter)
        _put_four(y, 4 * i, 8, _transposed_halves(re), _transposed_halves(im))
    for i in range(0, quarter, 8):
        re, im = _butterfly(y, fft.twiddles[1], i, quarter)
        _put_halves(x, 2 * (i + (i & -32)), re)
        _put_halves(x, 2 * (i + (i & -32)) + _IMAGINARY_OFFSET, im)
    for stage in range(2, stages):
        run, w = 1 << 2 * stage, fft.twiddles[stage]
        for i in range(0, quarter, 8):
            re, im = _butterfly(x, w, i, quarter)
            _put_four(y, i + 3 * (i & -run), run, re, im)
        x, y = y, x
    if 4 * quarter > 1 << 2 * stages:  # an odd power of two ends with a radix-2 stage, in place
        for i in range(0, 2 * quarter, 8):
            (a_re, a_im), (b_re, b_im) = _get(x, i), _get(x, i + 2 * quarter)
            _put(x, i, a_re + b_re, a_im + b_im)
            _put(x, i + 2 * quarter, a_re - b_re, a_im - b_im)
    return stages & 1


@inline
def _mirrored(z: Complex) -> Complex:
    return reverse(z[0]), reverse(z[1])


@helper
def real_fft(fft: Fft, samples: Float32, spectrum: Float32) -> None:
    """Fill `spectrum` as `numpy.fft.rfft(samples[:size])` would."""
    half, w = fft.size >> 1, fft.twiddles[-1]
    for i in range(0, half, 8):
        a, b = load8(samples, 2 * i) * 0.5, load8(samples, 2 * i + 8) * 0.5
        _put(fft.work[0], i, simd.evens(a, b), simd.odds(a, b))
    z = fft.work[_complex_fft(fft)]
    z[half], z[half + _IMAGINARY_OFFSET] = z[0], z[_IMAGINARY_OFFSET]
    for k in range(0, half >> 1, 8):
        (a_re, a_im), (b_re, b_im) = _get(z, k), _mirrored(_get(z, half - k - 7))
        re, im = _turned(a_im + b_im, b_re - a_re, w, 2 * k)
        store(spectrum, (REAL, k), a_re + b_re + re)
        store(spectrum, (IMAGINARY, k), a_im - b_im + im)
        store(spectrum, (REAL, half - k - 7), reverse(a_re + b_re - re))
        store(spectrum, (IMAGINARY, half - k - 7), reverse(im - (a_im - b_im)))
    spectrum[REAL, half >> 1], spectrum[IMAGINARY, half >> 1] = (
        2 * z[half >> 1],
        -2 * z[(half >> 1) + _IMAGINARY_OFFSET],
    )


@helper
def inverse_real_fft(fft: Fft, spectrum: Float32, samples: Float32) -> None:
    """Fill `samples[:size]` as `numpy.fft.irfft(spectrum)` would."""
    half, w, z = fft.size >> 1, fft.twiddles[-1], fft.work[0]
    # With its real and imaginary parts swapped, the forward transform is the inverse.
    for k in range(0, half >> 1, 8):
        a_re, a_im = load8(spectrum, (REAL, k)), load8(spectrum, (IMAGINARY, k))
        b_re, b_im = _mirrored(
            (load8(spectrum, (REAL, half - k - 7)), load8(spectrum, (IMAGINARY, half - k - 7)))
        )
        re, im = _turned(a_re - b_re, 0.0 - a_im - b_im, w, 2 * k)
        _put(z, k, a_im - b_im + re, a_re + b_re + im)
        _put(z, half - k - 7, reverse(re - (a_im - b_im)), reverse(a_re + b_re - im))
    z[half >> 1], z[(half >> 1) + _IMAGINARY_OFFSET] = (
        -2 * spectrum[IMAGINARY, half >> 1],
        2 * spectrum[REAL, half >> 1],
    )
    z, scale = fft.work[_complex_fft(fft)], np.float32(1) / np.float32(fft.size)
    for i in range(0, half, 8):
        odd, even = _get(z, i)
        store(samples, 2 * i, simd.zip_low(even * scale, odd * scale))
        store(samples, 2 * i + 8, simd.zip_high(even * scale, odd * scale))


@inline
def to_power(spectrum: Float32) -> None:
    """Replace the real parts by squared magnitudes."""
    for k in range(0, spectrum.shape[1] - 8, 8):
        re, im = load8(spectrum, (REAL, k)), load8(spectrum, (IMAGINARY, k))
        store(spectrum, (POWER, k), re * re + im * im)
