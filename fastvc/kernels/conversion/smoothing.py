"""Smoothing rows in time."""

from fastvc.arrays import Float32
from fastvc.kernels.jit import brief_kernel
from fastvc.kernels.simd import load8, splat8, store


@brief_kernel
def convolve_rows(rows: Float32, taps: Float32, out: Float32) -> None:
    """By an odd number of centred taps. The first and last row repeat. The width divides by 8."""
    last = len(rows) - 1
    for row in range(len(rows)):
        for i in range(0, rows.shape[1], 8):
            total = splat8(0.0)
            for tap in range(taps.size):
                total += load8(rows, (min(max(row + tap - taps.size // 2, 0), last), i)) * taps[tap]
            store(out, (row, i), total)
