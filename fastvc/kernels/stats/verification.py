"""Likelihood ratios of many mean-adapted mixtures, over each frame's likeliest components."""

import numpy as np

from fastvc.arrays import Float32, Int8, Int64
from fastvc.kernels import simd
from fastvc.kernels.jit import kernel
from fastvc.kernels.simd import load16, load16_bytes, splat16, store
from fastvc.kernels.vector_math import exp, log

TOP = 5
PANEL = 32  # speakers that are scored side by side
STEP = 1 / 32  # of a stored shift, in standard deviations
_LEAST_SHARE = 0.002


@kernel
def choose_components(shares: Float32, chosen: Int64, weights: Float32) -> None:
    """Note each row's TOP largest shares, scaled to sum to 1. Tiny ones get a weight of 0."""
    for t in range(shares.shape[0]):
        best = weights[t]
        for place in range(TOP):
            chosen[t, place], best[place] = 0, 0.0
        least = min(_LEAST_SHARE, 0.99 / shares.shape[1])  # the largest share is above this
        for block in range(0, shares.shape[1], 16):
            bits = simd.less_bits(least, load16(shares, (t, block)))
            while bits:
                k = block + simd.lowest_bit(bits)
                bits &= bits - 1
                place = TOP
                while place and best[place - 1] < shares[t, k]:
                    place -= 1
                    if place + 1 < TOP:
                        chosen[t, place + 1], best[place + 1] = chosen[t, place], best[place]
                if place < TOP:
                    chosen[t, place], best[place] = k, shares[t, k]
        total = np.float32(0.0)
        for place in range(TOP):
            total += best[place]
        for place in range(TOP):
            best[place] /= total


@kernel
def sum_log_ratios(
    x: Float32,
    chosen: Int64,
    weights: Float32,
    means: Float32,
    scales: Float32,
    shifts: Int8,
    half_norms: Float32,
    residuals: Float32,
    out: Float32,
) -> None:
    """out[s] = sum over t of log sum over c of w[t, c] exp(z[t, c] . d[s, c] - |d[s, c]|^2 / 2).

    z is a frame's distance from a component in standard deviations, and d the speaker's shift of
    that component. `shifts` is (panels, components, dims, PANEL), in STEPs.
    """
    frames, dims = x.shape
    for t in range(frames):
        for place in range(TOP):
            k = chosen[t, place]
            for i in range(dims):
                residuals[t, place, i] = (x[t, i] - means[k, i]) * scales[k, i]
    for panel in range(shifts.shape[0]):
        low_sum = high_sum = splat16(0.0)
        for t in range(frames):
            low_ratio = high_ratio = splat16(0.0)
            for place in range(TOP):
                if weights[t, place] == 0:
                    break
                k = chosen[t, place]
                rows, z = shifts[panel, k], residuals[t, place]
                low = high = splat16(0.0)
                for i in range(dims):
                    low += load16_bytes(rows, (i, 0)) * z[i]
                    high += load16_bytes(rows, (i, 16)) * z[i]
                weight = weights[t, place]
                low_ratio += weight * exp(low * STEP - load16(half_norms, (panel, k, 0)))
                high_ratio += weight * exp(high * STEP - load16(half_norms, (panel, k, 16)))
            low_sum, high_sum = low_sum + log(low_ratio), high_sum + log(high_ratio)
        store(out, PANEL * panel, low_sum)
        store(out, PANEL * panel + 16, high_sum)
