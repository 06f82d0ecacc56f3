"""Mixed excitation: in each band, a share of pulses and a share of noise."""

import numpy as np

from fastvc.arrays import Float32
from fastvc.audio import ANALYSIS_HOP, ANALYSIS_RATE
from fastvc.kernels.jit import inline, kernel
from fastvc.kernels.simd import load16, store
from fastvc.kernels.spectra.aperiodicity import N_BANDS


@inline
def _add_mixture(bands: Float32, start: int, gains: Float32, scale: float, out: Float32) -> None:
    for i in range(0, out.size, 16):
        total = load16(out, i)
        for band in range(N_BANDS):
            total += load16(bands, (band, start + i)) * (gains[band] * scale)
        store(out, i, total)


@kernel
def excite(
    f0_hz: Float32,
    periodic: Float32,
    aperiodic: Float32,
    pulses: Float32,
    noises: Float32,
    origin: int,
    out: Float32,
) -> None:
    """Add a signal of unit power to `out`, given each frame's gains in each band.

    `pulses` is (fractions of a sample, bands, taps). `noises` is a loop of whole hops.
    """
    fractions, _, taps = pulses.shape
    phase, last = 1.0, f0_hz.size - 1
    for row in range(f0_hz.size):
        start = origin + row * ANALYSIS_HOP - ANALYSIS_HOP // 2
        hop, hz = out[start : start + ANALYSIS_HOP], f0_hz[row]
        _add_mixture(noises, row * ANALYSIS_HOP % noises.shape[1], aperiodic[row], 1.0, hop)
        if hz <= 0:
            phase = 1.0
            continue
        before, after = f0_hz[max(row - 1, 0)], f0_hz[min(row + 1, last)]
        slope = (after - before) / (2 * ANALYSIS_HOP) if before > 0 and after > 0 else 0.0
        height = np.sqrt(ANALYSIS_RATE / hz)
        for i in range(ANALYSIS_HOP):
            step = (hz + slope * (i - ANALYSIS_HOP // 2)) / ANALYSIS_RATE
            if phase >= 1:
                phase -= 1
                early = min(int(phase / step * fractions), fractions - 1)
                first = start + i - taps // 2
                _add_mixture(pulses[early], 0, periodic[row], height, out[first : first + taps])
            phase += max(step, 1e-4)
            hop[i] -= periodic[row, 0] / height  # the pulses' mean
