"""Delta features, and the trajectory that fits their statistics best."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from fastvc.arrays import Float64, Floats, Int64, as_float64
from fastvc.errors import InputError, check_whole
from fastvc.kernels.stats.mlpg import LANES, bands_shape, generate
from fastvc.stats.checks import as_numbers

_CACHED_VALUES = 1 << 18
_PROBED_FRAMES = 64


def stack_context(features: Floats, offsets: Sequence[int], frames: Int64 | None = None) -> Floats:
    """For the given frames, or all, put the rows at each offset side by side. The ends repeat."""
    frames = np.arange(len(features)) if frames is None else frames
    stacked = features.take(frames[:, None] + offsets, axis=0, mode="clip")
    return stacked.reshape(frames.size, len(offsets) * features.shape[1])


def append_deltas(static: Floats, order: int = 1) -> Floats:
    """Append (x[t+1] - x[t-1]) / 2, and for order 2 also x[t+1] - 2 x[t] + x[t-1].

    The first and last rows repeat beyond the ends.
    """
    padded = np.concatenate([static[:1], static, static[-1:]])
    streams = [static, 0.5 * (padded[2:] - padded[:-2])]
    if order == 2:
        streams.append(padded[2:] - 2 * static + padded[:-2])
    return np.hstack(streams)


def solve_trajectory(means: Float64, variances: Float64) -> Float64:
    """`mlpg` for checked, contiguous arrays of shape (frames, streams, dims)."""
    frames, _, dims = means.shape
    if dims < LANES:
        spare = np.arange(LANES) % dims
        return solve_trajectory(means.take(spare, 2), variances.take(spare, 2))[:, :dims].copy()
    out = np.empty((frames, dims))
    # Fresh memory costs more than a second pass, so long inputs go a cache line at a time.
    count = dims if frames * dims <= _CACHED_VALUES else min(dims, 2 * LANES)
    bands = np.empty(bands_shape(frames, count))
    for first in range(0, dims if frames else 0, count):
        generate(means, variances, first, bands, out)
    return out


def _delta_evidence(means: Floats, streams: int) -> float:
    """How well the second of this many streams follows the first one's slope, from -1 to 1."""
    dims = means.shape[1] // streams
    slopes, deltas = means[2:, :dims] - means[:-2, :dims], means[1:-1, dims : 2 * dims]
    # Signs give each column one vote, whatever its scale.
    slopes, deltas = np.sign(slopes), np.sign(deltas)
    votes = float(np.vdot(slopes, slopes))
    return float(np.vdot(slopes, deltas)) / (votes + 4 * votes**0.5 + 1)  # a few prove nothing


def _has_three_windows(means: Floats) -> bool:
    if means.shape[1] % 3:
        return False
    if means.shape[1] % 2:
        return True
    probe = means[max(len(means) - _PROBED_FRAMES, 0) // 2 :][:_PROBED_FRAMES].astype(np.float32)
    with np.errstate(all="ignore"):
        three = _delta_evidence(probe, 3)
        return three > 0.2 and _delta_evidence(probe, 2) < three / 3


def mlpg(means: ArrayLike, variances: ArrayLike, *, order: int | None = None) -> Float64:
    """Generate the most likely trajectory. With delta-deltas, as from HTS, pass `order=2`.

    Without `order`, there are two windows, and means that show three are refused. They do not
    always show it: a width that is a multiple of 6 fits both.

    The trajectory is y = (W' P W)^-1 W' P m (Tokuda et al., 2000). With `order=1`, `means` has
    shape (T, 2D): D static columns, then their deltas, (y[t+1] - y[t-1]) / 2. With `order=2` it is
    (T, 3D), and ends with the delta-deltas, y[t+1] - 2 y[t] + y[t-1].
    `variances` has the same shape, or is one row for all frames. The dynamic columns of the
    first and last frame are ignored, since their windows leave the signal. Returns (T, D).

    >>> mlpg([[3.0, 0.0]] * 4, [1.0, 0.1]).ravel().round(6)
    array([3., 3., 3., 3.])
    """
    streams = 2 if order is None else check_whole("order", order, 1, 2) + 1
    means = as_numbers("means", means)
    if means.ndim != 2 or not means.shape[1]:
        raise InputError(f"means must have shape (frames, columns); got {means.shape}")
    variances = np.atleast_2d(as_numbers("variances", variances))
    width = means.shape[1]
    if order is None and _has_three_windows(means):
        raise InputError(
            f"the {width} columns of means look like statics, deltas and delta-deltas; "
            "pass order=2, or order=1 if they end with the deltas"
        )
    if width % streams:
        raise InputError(
            f"means needs a multiple of {streams} columns for order {order}; got {width}"
        )
    if variances.shape not in (means.shape, (1, width)):
        raise InputError(
            f"variances must have shape {means.shape} or ({width},); got {variances.shape}"
        )
    if not variances.min(initial=1) > 1e-300:
        raise InputError(f"variances must be positive; got {variances.min():g}. Add a floor")
    shape = (-1, streams, width // streams)
    arrays = (as_float64(array).reshape(shape) for array in (means, variances))
    trajectory = solve_trajectory(*arrays)
    # Any NaN or infinity spreads to the first frame, so only that needs checking.
    if not np.isfinite(trajectory[:1]).all():
        raise InputError("means contains NaN or infinity, or no static variance is finite")
    return trajectory
