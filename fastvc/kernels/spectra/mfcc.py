"""Mel-frequency cepstral coefficients."""

from fastvc.arrays import Float32, Int64
from fastvc.kernels.jit import kernel
from fastvc.kernels.linear import copy, dot, multiply
from fastvc.kernels.simd import load8, splat8, store
from fastvc.kernels.spectra.fft import POWER, Fft, real_fft, to_power
from fastvc.kernels.vector_math import exp, log


@kernel
def band_powers(
    samples: Float32,
    first_start: int,
    hop: int,
    window: Float32,
    preemphasis: float,
    fft: Fft,
    bands: Int64,
    weights: Float32,
    power_floor: float,
    frame: Float32,
    spectrum: Float32,
    out: Float32,
) -> None:
    """Fill each row of `out`. A row of `bands` holds a triangle's first bin and its bin count."""
    for row in range(out.shape[0]):
        start = first_start + row * hop
        for i in range(0, window.size, 8):
            emphasised = load8(samples, start + i) - preemphasis * load8(samples, start + i - 1)
            store(frame, i, emphasised * load8(window, i))
        real_fft(fft, frame, spectrum)
        to_power(spectrum)
        for band in range(bands.shape[0]):
            power = dot(spectrum[POWER], bands[band, 0], weights[band], 0, bands[band, 1])
            out[row, band] = power + power_floor


@kernel
def compress_and_transform(
    powers: Float32, exponent: float, cosines: Float32, row: Float32, out: Float32
) -> None:
    """out = log(powers) @ cosines; with an exponent, (powers ** exponent - 1) / exponent."""
    for frame in range(powers.shape[0]):
        store(row, row.size - 8, splat8(1.0))
        copy(powers[frame], row)
        for band in range(0, row.size, 8):
            value = log(load8(row, band))
            store(row, band, (exp(value * exponent) - 1.0) / exponent if exponent else value)
        multiply(row, cosines, out[frame])
