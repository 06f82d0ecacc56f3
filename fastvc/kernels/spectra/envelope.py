"""The spectral envelope, as log powers at mel-spaced points.

As in CheapTrick (Morise, 2015), a window of three periods makes the power spectrum independent of
where the pulses fall, and averaging over one harmonic spacing removes its ripple. The averages
are taken directly at the points, so one matrix product gives the cepstrum.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastvc.arrays import Float32, Float64
from fastvc.audio import ANALYSIS_RATE
from fastvc.kernels import simd
from fastvc.kernels.jit import helper, inline, kernel
from fastvc.kernels.simd import lane_sum, load8, splat8, store
from fastvc.kernels.spectra.fft import POWER, Fft, real_fft, to_power
from fastvc.kernels.vector_math import LANES, hann, log

SHORT_FFT, LONG_FFT = 512, 1024
UNVOICED_HZ = 200.0  # sets the window and the smoothing where there is no pitch
PASS_OVER = -1.0  # an F0 that marks a frame as not wanted
_FLOOR = 1e-13
WINDOWED, _WINDOW = range(2)  # the rows of `frame`
_LOWER, _UPPER = range(2)  # the rows of `edges`, `bins` and `cut`


class Analyser(NamedTuple):
    points_hz: Float32
    spacings_hz: Float32
    max_half_window: float
    short_fft: Fft
    long_fft: Fft
    frame: Float32  # (2, LONG_FFT): samples and window
    short_spectrum: Float32
    long_spectrum: Float32
    totals: Float64  # (LONG_FFT / 2 + 4,)
    edges: Float32  # (2, points): of each point's band, in bins
    bins: NDArray[np.uint32]  # the edges' whole parts
    cut: Float32  # the power in those bins


@helper
def cut_frame(samples: Float32, centre: int, half: float, size: int, frame: Float32) -> float:
    """Window the samples, free of any offset, and return the window's energy."""
    count = min(int(2 * half) // 8 * 8 + 8, size)
    total = weight = energy = splat8(0.0)
    for i in range(0, count, 8):
        window = hann(simd.absolute(load8(LANES, 0) + (i - count // 2)) * (1 / half))
        windowed = window * load8(samples, centre - count // 2 + i)
        store(frame, (WINDOWED, i), windowed)
        store(frame, (_WINDOW, i), window)
        total, weight, energy = total + windowed, weight + window, energy + window * window
    offset = lane_sum(total) / lane_sum(weight)
    for i in range(0, count, 8):
        store(
            frame, (WINDOWED, i), load8(frame, (WINDOWED, i)) - offset * load8(frame, (_WINDOW, i))
        )
    for i in range(count, size, 8):
        store(frame, (WINDOWED, i), splat8(0.0))
    return lane_sum(energy)


@inline
def _accumulate(power: Float32, totals: Float64) -> None:
    """totals[k] = sum(power[:k]), four at a time so that the additions overlap."""
    total = 0.0
    for quad in range(power.size // 4):
        a, b, c, d = power[4 * quad], power[4 * quad + 1], power[4 * quad + 2], power[4 * quad + 3]
        pair = np.float64(a) + b
        totals[4 * quad], totals[4 * quad + 1] = total, total + a
        totals[4 * quad + 2], totals[4 * quad + 3] = total + pair, total + (pair + c)
        total += pair + (np.float64(c) + d)


@helper
def _smooth(
    analyser: Analyser, power: Float32, size: int, hz: float, scale: float, powers: Float32
) -> None:
    """Fill `powers` with the log of the mean power around each point."""
    totals, edges, bins = analyser.totals, analyser.edges, analyser.bins
    _accumulate(power[: size // 2 + 4], totals)
    for i in range(0, edges.shape[1], 8):
        half = 0.5 * simd.maximum(load8(analyser.spacings_hz, i), hz)
        # Nothing is known below the fundamental, so the envelope stays level there.
        centre = simd.minimum(
            simd.maximum(load8(analyser.points_hz, i), hz), ANALYSIS_RATE / 2 - half
        )
        store(edges, (_LOWER, i), (centre - half) * (size / ANALYSIS_RATE) + 0.5)
        store(edges, (_UPPER, i), (centre + half) * (size / ANALYSIS_RATE) + 0.5)
    for side in range(2):
        for i in range(edges.shape[1]):
            bins[side, i] = np.int32(edges[side, i])
    for i in range(edges.shape[1]):
        low, high = bins[_LOWER, i], bins[_UPPER, i]
        powers[i] = totals[high] - totals[low]
        analyser.cut[_LOWER, i], analyser.cut[_UPPER, i] = power[low], power[high]
    for i in range(0, edges.shape[1], 8):
        below, above = load8(edges, (_LOWER, i)), load8(edges, (_UPPER, i))
        total = load8(powers, i) - load8(analyser.cut, (_LOWER, i)) * (below - simd.floor(below))
        total += load8(analyser.cut, (_UPPER, i)) * (above - simd.floor(above))
        mean = total * scale / (above - below)
        store(powers, i, log(simd.maximum(mean, _FLOOR)))


@kernel
def analyse(
    analyser: Analyser, samples: Float32, first_centre: int, hop: int, f0_hz: Float32, out: Float32
) -> None:
    """For each value of `f0_hz`, fill a row of `out` with the points' log powers, and then 1."""
    for row in range(f0_hz.size):
        if f0_hz[row] == PASS_OVER:
            continue
        hz = f0_hz[row] if f0_hz[row] > 0 else UNVOICED_HZ
        half = min(1.5 * ANALYSIS_RATE / hz, analyser.max_half_window)
        is_long = half > 1.1 * SHORT_FFT / 2  # a window cut by a tenth does no harm
        size = LONG_FFT if is_long else SHORT_FFT
        spectrum = analyser.long_spectrum if is_long else analyser.short_spectrum
        energy = cut_frame(
            samples, first_centre + row * hop, min(half, size / 2), size, analyser.frame
        )
        real_fft(
            analyser.long_fft if is_long else analyser.short_fft, analyser.frame[WINDOWED], spectrum
        )
        to_power(spectrum)
        _smooth(analyser, spectrum[POWER], size, hz, 1 / energy, out[row])
        out[row, -1] = 1.0
