"""Dynamic time warping."""

import math
from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from fastvc.arrays import Floats, Int64, as_float64, pad_columns, thinned
from fastvc.kernels.stats.dtw import warp, warp_precisely
from fastvc.stats.checks import as_matrix

EXACT_CELLS = 1 << 25  # two sequences of 29 s at 5 ms
_BAND_RADIUS = 128
_FINEST_SHARE = 1e-4  # of the data's extent: float32 gives smaller distances too few digits
_PROBED_PAIRS = 64


def dtw(first: ArrayLike, second: ArrayLike) -> tuple[Int64, Int64]:
    """Align two sequences of shape (frames, features), and return the paired indices of each.

    The path has the least sum of Euclidean distances, with steps (1, 1), (1, 0) and (0, 1). Above
    2^25 pairs of frames, it is searched near the path at half the resolution, which keeps time
    and memory linear.

    >>> dtw([[0], [1], [2]], [[0], [0], [1], [2]])
    (array([0, 0, 1, 2]), array([0, 1, 2, 3]))
    """
    a = as_matrix("first", first)
    b = as_matrix("second", second, columns=a.shape[1])
    # Centred and scaled, any finite input has finite distances in float32.
    centre = a.mean(axis=0, dtype=np.float64)
    centred = a - centre, b - centre
    extent = max(np.abs(rows).max() for rows in centred) or 1.0
    i, j = _align(*((rows / extent).astype(np.float32, order="C") for rows in centred))
    if _is_resolved(a, b, i, j, extent):
        return i, j
    exponent = -math.frexp(extent)[1]  # a power of two scales without rounding
    return _align(*(np.ldexp(as_float64(rows), exponent) for rows in (a, b)))


def pair_readings(
    first: Floats, second: Floats, frames: tuple[Int64, Int64], *, is_evened: bool = False
) -> tuple[Int64, Int64]:
    """Pair the chosen `frames` of two readings of one sentence, by DTW on centred features.

    `is_evened` partly evens out the features' variances too.
    """

    def normalised(rows: Floats) -> Floats:
        centred = rows - rows.mean(axis=0)
        return centred / np.sqrt(rows.std(axis=0) + 1e-9) if is_evened else centred

    i, j = dtw(normalised(first[frames[0]]), normalised(second[frames[1]]))
    return frames[0][i], frames[1][j]


def _is_resolved(a: Floats, b: Floats, i: Int64, j: Int64, extent: float) -> bool:
    """Whether float32 could tell the path's distances, but for the smallest quarter of them."""
    for most in _PROBED_PAIRS, i.size:
        pairs = a[thinned(i, most)], b[thinned(j, most)]
        gaps = np.abs(np.subtract(*pairs, dtype=np.float64)).max(axis=1)
        unequal = np.count_nonzero(gaps)  # equal frames are equal in any precision
        if 2 * unequal > gaps.size:
            break
    return bool(4 * (unequal - np.count_nonzero(gaps > _FINEST_SHARE * extent)) <= unequal)


def _halved(sequence: Floats) -> Floats:
    return np.add.reduceat(sequence, np.arange(0, len(sequence), 2)) * 0.5


def _align(a: Floats, b: Floats) -> tuple[Int64, Int64]:
    rows = np.arange(len(a))
    if len(a) * len(b) <= EXACT_CELLS or min(len(a), len(b)) <= 2 * _BAND_RADIUS:
        lows, highs = np.zeros_like(rows), np.full_like(rows, len(b))
    else:
        i, j = _align(_halved(a), _halved(b))
        lows = 2 * j[np.searchsorted(i, (rows - _BAND_RADIUS) // 2)] - _BAND_RADIUS
        highs = 2 * j[np.searchsorted(i, (rows + _BAND_RADIUS) // 2, "right") - 1] + _BAND_RADIUS
        lows, highs = lows.clip(min=0), highs.clip(max=len(b))
    starts = np.r_[0, np.cumsum(highs - lows)]
    is_single = a.dtype == np.float32
    columns = pad_columns(b.T) if is_single else as_float64(b.T)
    path = np.empty((len(a) + len(b), 2), np.int64)
    distances, totals = np.empty(columns.shape[1], a.dtype), np.full((2, len(b) + 1), np.inf)
    kernel: Callable[..., int] = warp if is_single else warp_precisely
    start = kernel(
        a, columns, lows, highs, starts, distances, totals, np.empty(starts[-1], np.uint8), path
    )
    return path[start:, 0].copy(), path[start:, 1].copy()
