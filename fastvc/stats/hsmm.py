"""Viterbi alignment of hidden semi-Markov models."""

from typing import NamedTuple

import numpy as np

from fastvc.arrays import Float32, Float64, Floats, Int64, Mask, aligned_zeros
from fastvc.kernels.stats import hsmm as kernels
from fastvc.stats.moments import StateGaussians

MAX_FRAMES = 32_000  # durations are held in 16 bits
_OUTLIER_SQUARES = 2.5  # per dimension; a click costs no more than this


class Topology(NamedTuple):
    """States follow one another. See `kernels.hsmm.Chain` for the columns."""

    durations: Float64
    skips: Int64
    bounds: Int64


def best_durations(
    x: Floats, has_value: Mask, states: StateGaussians, topology: Topology
) -> tuple[Int64, float] | None:
    """Each state's frames, 0 if it is skipped, and the log likelihood; None if no path fits."""
    frames, dims = x.shape
    columns = aligned_zeros(dims + 1, frames + 48)
    columns[:dims, :frames], columns[dims, :frames] = x.T, has_value
    scales: Float32 = np.sqrt(0.5 / states.variances)
    presence = states.presence.clip(0.02, 0.98)
    constants = np.log(np.c_[1 - presence, presence]) + np.log(scales).sum(axis=1, keepdims=True)
    arrays = (np.ascontiguousarray(a) for a in (scales, -scales * states.means, constants))
    widths, out = np.diff(topology.bounds)[:, 0] + 1, np.empty(len(scales), np.int64)
    total = kernels.best_durations(
        kernels.Chain(*arrays, *topology),  # type: ignore[call-arg]
        columns,
        _OUTLIER_SQUARES * dims,
        np.zeros(widths.max() + 32, np.float32),
        np.empty((5, widths.max())),
        np.empty((kernels.MEMORY, frames + 1)),
        np.empty(widths.sum(), np.int16),
        out,
    )
    return (out, total) if total > 0.5 * kernels.IMPOSSIBLE else None
