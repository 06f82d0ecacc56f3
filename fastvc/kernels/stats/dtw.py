"""Dynamic time warping inside a band, with distances computed as they are needed."""

import math

import numpy as np

from fastvc.arrays import Float32, Float64, Floats, Int64, UInt8
from fastvc.kernels.jit import inline, kernel
from fastvc.kernels.simd import load16, splat16, sqrt, store

_BOTH, _FIRST_ONLY, _SECOND_ONLY = 0, 1, 2


@inline
def _add_row(i: int, low: int, high: int, distances: Floats, totals: Float64, steps: UInt8) -> None:
    above, here, row_distances = totals[1 - i % 2, low:], totals[i % 2, low:], distances[low:]
    left = here[0] = np.inf
    for j in range(high - low):
        step = _FIRST_ONLY if above[j + 1] < above[j] else _BOTH
        best = min(above[j], above[j + 1])
        steps[j] = _SECOND_ONLY if left < best else step
        left = here[j + 1] = (left if left < best else best) + row_distances[j]


@inline
def _trace_back(lows: Int64, highs: Int64, starts: Int64, steps: UInt8, path: Int64) -> int:
    i, j, slot = lows.size - 1, highs[-1] - 1, path.shape[0]
    while i >= 0:
        slot -= 1
        path[slot, 0], path[slot, 1] = i, j
        step = steps[starts[i] + j - lows[i]]
        i -= step != _SECOND_ONLY
        j -= step != _FIRST_ONLY
    return slot


@kernel
def warp(
    first: Float32,
    second: Float32,
    lows: Int64,
    highs: Int64,
    starts: Int64,
    distances: Float32,
    totals: Float64,
    steps: UInt8,
    path: Int64,
) -> int:
    """Fill `path` from its end with index pairs, and return where it starts.

    `second` has one dimension per row. Row i may meet columns `lows[i]` to `highs[i]`, and keeps
    its steps from `starts[i]` on. `totals` holds two rows of infinity, one longer than `second`.
    """
    totals[1, 0] = 0.0
    for i in range(first.shape[0]):
        low, high = lows[i], highs[i]
        for j in range(low - low % 16, high, 16):
            squares = splat16(0.0)
            for d in range(first.shape[1]):
                difference = load16(second, (d, j)) - first[i, d]
                squares += difference * difference
            store(distances, j, sqrt(squares))
        _add_row(i, low, high, distances, totals, steps[starts[i] :])
    return _trace_back(lows, highs, starts, steps, path)


@kernel
def warp_precisely(
    first: Float64,
    second: Float64,
    lows: Int64,
    highs: Int64,
    starts: Int64,
    distances: Float64,
    totals: Float64,
    steps: UInt8,
    path: Int64,
) -> int:
    """`warp` with distances in float64."""
    totals[1, 0] = 0.0
    for i in range(first.shape[0]):
        low, high = lows[i], highs[i]
        row = distances[low:high]
        for j in range(row.size):
            row[j] = 0.0
        for d in range(first.shape[1]):
            value, others = first[i, d], second[d, low:high]
            for j in range(row.size):
                row[j] += (others[j] - value) ** 2
        for j in range(row.size):
            row[j] = math.sqrt(row[j])
        _add_row(i, low, high, distances, totals, steps[starts[i] :])
    return _trace_back(lows, highs, starts, steps, path)
