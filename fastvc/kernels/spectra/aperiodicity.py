"""Band aperiodicity, from the coherence of two windows that lie one period apart."""

import numpy as np

from fastvc.arrays import Float32
from fastvc.audio import ANALYSIS_HOP, ANALYSIS_RATE
from fastvc.kernels.jit import kernel
from fastvc.kernels.simd import lane_sum, load8, splat8
from fastvc.kernels.spectra.envelope import SHORT_FFT, WINDOWED, cut_frame
from fastvc.kernels.spectra.fft import IMAGINARY, REAL, Fft, real_fft

N_BANDS = 8
_BINS = SHORT_FFT // 2 // N_BANDS
_LEAST_SHARE = 1e-4


@kernel
def aperiodic_shares(
    samples: Float32,
    origin: int,
    f0_hz: Float32,
    fft: Fft,
    frame: Float32,
    spectra: Float32,
    out: Float32,
) -> None:
    """The share of each band's power that does not repeat; 1 in unvoiced frames.

    Only the size of the cross-spectrum counts, so a period that is a sample off does no harm.
    """
    for row in range(f0_hz.size):
        for band in range(N_BANDS):
            out[row, band] = 1.0
        if f0_hz[row] <= 0:
            continue
        period = int(ANALYSIS_RATE / f0_hz[row] + 0.5)
        half = min(max(1.5 * period, 128.0), SHORT_FFT / 2)
        for side in range(2):
            centre = origin + row * ANALYSIS_HOP - period // 2 + side * period
            cut_frame(samples, centre, half, frame.shape[1], frame)
            real_fft(fft, frame[WINDOWED], spectra[side])
        for band in range(N_BANDS):
            real = imaginary = first = second = splat8(0.0)
            for k in range(band * _BINS, (band + 1) * _BINS, 8):
                a, b = load8(spectra, (0, REAL, k)), load8(spectra, (0, IMAGINARY, k))
                c, d = load8(spectra, (1, REAL, k)), load8(spectra, (1, IMAGINARY, k))
                real, imaginary = real + (a * c + b * d), imaginary + (b * c - a * d)
                first, second = first + (a * a + b * b), second + (c * c + d * d)
            shared = np.float64(lane_sum(real)) ** 2 + np.float64(lane_sum(imaginary)) ** 2
            coherence = np.sqrt(shared / (np.float64(lane_sum(first)) * lane_sum(second) + 1e-60))
            out[row, band] = max(1 - coherence, _LEAST_SHARE)
