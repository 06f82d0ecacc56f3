"""Smoothing and interpolating frames in time."""

from functools import lru_cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from fastvc.arrays import Float32, Floats, aligned_empty
from fastvc.kernels.conversion.smoothing import convolve_rows


@lru_cache(maxsize=16)
def _gaussian(spread: float) -> Float32:
    reach = round(2.5 * spread)
    taps = np.exp(-0.5 * (np.arange(-reach, reach + 1) / spread) ** 2)
    return (taps / taps.sum()).astype(np.float32)


def smoothed(values: Float32, spread: float) -> Float32:
    """By a Gaussian whose deviation is `spread` rows. A matrix's width must divide by 8."""
    taps = _gaussian(spread)
    if values.ndim == 1:
        return np.convolve(_extended(values, taps.size // 2), taps, "valid").astype(np.float32)
    out = aligned_empty(*values.shape)
    convolve_rows(np.ascontiguousarray(values), taps, out)
    return out


def each_frame(rows: Floats, stride: int, n_frames: int) -> Float32:
    """Straight lines through the values of every `stride`-th frame."""
    return np.interp(np.arange(n_frames) / stride, np.arange(rows.size), rows).astype(np.float32)


def _extended(values: Floats, reach: int) -> Floats:
    return values.take(np.arange(-reach, values.size + reach), mode="clip")


def running_median(values: Floats, reach: int, step: int) -> Floats:
    """The median of the values within `reach` of each, judged by every `step`-th of them."""
    few = values[::step]
    windows = sliding_window_view(few, min(2 * (reach // step) + 1, few.size))
    medians = np.sort(windows)[:, windows.shape[1] // 2]
    return medians.take(np.arange(values.size) // step - windows.shape[1] // 2, mode="clip")
