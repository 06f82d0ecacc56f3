"""The k-means++ start of EM."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastvc.arrays import Float32, Float64, Floats, Int64, as_float64, pad_columns
from fastvc.kernels.stats.gmm import diagonal_distances, seed_gains
from fastvc.stats.gaussians import DiagonalGaussians
from fastvc.stats.neighbors import nearest_neighbors

_LLOYD_ROUNDS = 5
_SEED_ROWS_PER_CENTRE = 8
_START_ROWS_PER_CENTRE, _LEAST_START_ROWS = 64, 16384
_FAR_ROWS = 256
_BLOCK_ROWS = 16384


def sample_rows(total: int, count: int, rng: np.random.Generator) -> Int64:
    """The rows that are enough to find `count` centres."""
    size = min(total, max(_START_ROWS_PER_CENTRE * count, _LEAST_START_ROWS))
    return np.sort(rng.choice(total, size, replace=False))


def _move_centres(
    centres: Floats, labels: Int64, columns: Float64, weights: Float64 | None
) -> None:
    """`columns` has one dimension per row, already multiplied by any weights."""
    sizes = np.bincount(labels, weights, len(centres))
    used = sizes > 0
    sums = np.stack([np.bincount(labels, column, len(centres)) for column in columns], axis=1)
    centres[used] = sums[used] / sizes[used, None]


def _seeds(x: Float32, count: int, rng: np.random.Generator) -> Float32:
    """Greedy k-means++ (Arthur and Vassilvitskii, 2007): each centre is the best of a few."""
    x = x[rng.permutation(len(x))[: max(_SEED_ROWS_PER_CENTRE * count, 2048)]]
    points, nearest = pad_columns(x.T), pad_columns(np.full(len(x), np.inf))
    trials = np.empty((2 + int(math.log(count)), nearest.size), np.float32)
    chosen, draws = [], rng.integers(len(x), size=1)
    for _ in range(count):
        best = np.argmin(
            [seed_gains(points, x[n], nearest, trials[i]) for i, n in enumerate(draws)]
        )
        chosen.append(draws[best])
        nearest[:] = trials[best]
        totals = np.cumsum(nearest[: len(x)], dtype=np.float64)
        draws = np.searchsorted(totals, rng.random(len(trials)) * totals[-1])
    return x[chosen]


def kmeans(x: Float32, count: int, rng: np.random.Generator) -> tuple[Float32, Int64]:
    """Return the centres, and each row's cluster."""
    centres, labels = _seeds(x, count, rng), np.empty(len(x), np.int64)
    columns = np.ascontiguousarray(x.T, np.float64)
    for _ in range(_LLOYD_ROUNDS):
        # Under equal weights and unit variances, the likeliest component is the nearest.
        spheres = DiagonalGaussians(
            np.ones(count), centres.astype(np.float64), np.ones(centres.shape)
        )
        closeness = np.empty((256, spheres.constants.size), np.float32)
        for start in range(0, len(x), 256):
            block = x[start : start + 256]
            spheres.log_joint(block, closeness)
            labels[start : start + 256] = closeness[: len(block)].argmax(axis=1)
        _move_centres(centres, labels, columns, None)
    return centres, labels


def _weighted_kmeans(x: Float64, weights: Float64, count: int, rng: np.random.Generator) -> Float64:
    """As `kmeans`, in float64."""
    trials = np.empty((len(x), 2 + int(math.log(count))))
    ones, nearest = np.ones((trials.shape[1], x.shape[1])), np.full(len(x), np.inf)
    centres, totals = np.empty((count, x.shape[1])), np.cumsum(weights)
    for k in range(count):
        drawn = x[np.searchsorted(totals, rng.random(len(ones)) * totals[-1])]
        diagonal_distances(x, drawn, ones, trials)
        best = np.argmin(weights @ np.minimum(trials, nearest[:, None], out=trials))
        centres[k], nearest = drawn[best], trials[:, best].copy()
        totals = np.cumsum(weights * nearest)
    columns = as_float64(x.T * weights)
    for _ in range(2 * _LLOYD_ROUNDS):
        _move_centres(centres, nearest_neighbors(x, centres), columns, weights)
    return centres


def _farthest_rows(x: NDArray[Any], centres: Float64) -> Int64:
    rows, distances = np.zeros(0, np.int64), np.zeros(0)
    for start in range(0, len(x), _BLOCK_ROWS):
        block = as_float64(x[start : start + _BLOCK_ROWS])
        offsets = block - centres[nearest_neighbors(block, centres)]
        distances = np.r_[distances, np.vecdot(offsets, offsets)]
        kept = np.argsort(distances)[-_FAR_ROWS:]
        rows, distances = np.r_[rows, start + np.arange(len(block))][kept], distances[kept]
    return rows


def precise_kmeans(x: NDArray[Any], count: int, rng: np.random.Generator) -> Float64:
    """The centres, in float64, from a sample and from the far rows that a sample would miss."""
    sample = sample_rows(len(x), count, rng)
    centres = _weighted_kmeans(as_float64(x[sample]), np.ones(sample.size), count, rng)
    if sample.size == len(x):
        return centres
    far = _farthest_rows(x, centres)
    sample = np.setdiff1d(sample, far)
    weights = np.r_[np.full(sample.size, (len(x) - far.size) / sample.size), np.ones(far.size)]
    return _weighted_kmeans(as_float64(x[np.r_[sample, far]]), weights, count, rng)
