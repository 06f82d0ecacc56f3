"""Sufficient statistics of diagonal Gaussians over frames that may lack a value."""

from typing import NamedTuple, Self

import numpy as np

from fastvc.arrays import Float32, Floats, Int64, Mask, round_up
from fastvc.kernels.stats import hsmm as kernels

HEAD = 8  # segments, frames, weight, and spare columns; then come the sums and the squares


class StateGaussians(NamedTuple):
    """A multi-space distribution in each row: a frame has a value with probability `presence`."""

    means: Float32
    variances: Float32
    presence: Float32

    def take(self, rows: Int64) -> Self:
        return type(self)(*(array[rows] for array in self))


def empty_moments(rows: int, dims: int) -> Float32:
    return np.zeros((rows, HEAD + 2 * round_up(dims, 8)), np.float32)


def add_moments(
    x: Floats, weights: Floats | Mask, durations: Int64, rows: Int64, out: Float32
) -> None:
    """Cut `x` into segments of these durations, and add each to its row of `out`."""
    x, weights = (np.ascontiguousarray(array, np.float32) for array in (x, weights))
    kernels.add_moments(x, weights, durations.ravel(), rows.ravel(), out)


def split_moments(moments: Floats, dims: int) -> tuple[Floats, Floats, Floats, Floats]:
    """Frames and weights, as columns; then the sums and the squares."""
    sums, squares = np.hsplit(moments[:, HEAD:], 2)
    return moments[:, 1:2], moments[:, 2:3], sums[:, :dims], squares[:, :dims]


def select_dims(moments: Float32, dims: Int64) -> Float32:
    out, half = empty_moments(len(moments), dims.size), (moments.shape[1] - HEAD) // 2
    squares_at = (out.shape[1] + HEAD) // 2
    out[:, :HEAD] = moments[:, :HEAD]
    out[:, HEAD : HEAD + dims.size] = moments[:, HEAD + dims]
    out[:, squares_at : squares_at + dims.size] = moments[:, HEAD + half + dims]
    return out


def pooled_variances(moments: Floats, dims: int) -> Floats:
    _, weight, sums, squares = split_moments(moments.sum(axis=0, dtype=np.float64)[None], dims)
    return np.maximum(squares / (weight + 1e-9) - (sums / (weight + 1e-9)) ** 2, 1e-6)[0]


def estimate(moments: Floats, dims: int, prior_frames: float = 4.0) -> StateGaussians:
    """Each row's Gaussian. The variances of rows with few frames lean on those of the others."""
    frames, weights, sums, squares = split_moments(moments.astype(np.float64), dims)
    total = weights.sum() + 1e-9
    means = (sums + 1e-3 * sums.sum(axis=0) / total) / (weights + 1e-3)
    scatter = np.maximum(squares - 2 * means * sums + weights * means**2, 0)
    usual = np.maximum(scatter.sum(axis=0) / total, 1e-6)
    variances = np.maximum(
        (scatter + prior_frames * usual) / (weights + prior_frames), 0.05 * usual
    )
    presence = ((weights + 0.05) / (frames + 0.1))[:, 0]
    return StateGaussians(*(array.astype(np.float32) for array in (means, variances, presence)))
