"""Piecewise-linear maps over equal-width bins, where finding the bin is one multiplication."""

import numpy as np
from numpy.typing import NDArray

from fastvc.arrays import Float64
from fastvc.kernels.jit import inline, kernel


@inline
def _line_of(value: float, low: float, bins_per_unit: float, lines: Float64) -> np.int32:
    """The row of `lines`, (intercept, slope), for a value. The first and last lie outside."""
    position = (value - low) * bins_per_unit + 1.0
    position = position if position > 0.0 else 0.0  # NaN too, so the index is always valid
    last = lines.shape[0] - 1.0
    return np.int32(position if position < last else last)


@inline
def look_up(value: float, low: float, bins_per_unit: float, lines: Float64) -> float:
    line = _line_of(value, low, bins_per_unit, lines)
    return lines[line, 0] + lines[line, 1] * value


@kernel
def map_values(
    values: Float64,
    low: float,
    bins_per_unit: float,
    lines: Float64,
    rows: NDArray[np.uint32],
    out: Float64,
) -> None:
    """Finding the bins vectorises and reading them does not, so the two take turns over `rows`."""
    pairs = lines.reshape(lines.size)
    for start in range(0, values.size, rows.size):
        block, target = values[start : start + rows.size], out[start:]
        for i in range(block.size):
            rows[i] = 2 * _line_of(block[i], low, bins_per_unit, lines)
        for i in range(block.size):
            target[i] = pairs[rows[i]] + pairs[np.uint64(rows[i]) + np.uint64(1)] * block[i]
