"""EM in float64, for data whose range is too great for float32 to tell its detail.

Every difference is taken from a component's own mean, so a far row does not blur the near ones.
"""

import math
from collections.abc import Iterator
from concurrent.futures import Executor
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastvc.arrays import Float64, as_float64
from fastvc.batch.mapping import ordered_map
from fastvc.kernels.stats.gmm import diagonal_distances
from fastvc.stats.kmeans import precise_kmeans
from fastvc.stats.neighbors import nearest_neighbors

_BLOCK_VALUES = 1 << 18
_TASKS_IN_FLIGHT = 4
_ROUNDING = 2.0**-48  # of float64, with a margin
_LEAST_VARIANCE = 1e-30


class Mixture:
    """Covariances are (components, dims) if diagonal, or else (components, dims, dims)."""

    def __init__(self, weights: Float64, means: Float64, covariances: Float64) -> None:
        self.weights, self.means, self.covariances = weights, as_float64(means), covariances
        self.is_full = covariances.ndim == 3
        if self.is_full:
            self.precisions_cholesky = np.triu(np.linalg.inv(np.linalg.cholesky(covariances)).mT)
            roots = self.precisions_cholesky.diagonal(axis1=1, axis2=2)
        else:
            self.precisions_cholesky = roots = as_float64(covariances**-0.5)
        self.constants = np.log(weights) + np.log(roots / math.sqrt(2 * math.pi)).sum(axis=1)

    def blocks(self, x: NDArray[Any]) -> Iterator[Float64]:
        size = max(_BLOCK_VALUES // sum(self.means.shape), 256)
        return (as_float64(x[start : start + size]) for start in range(0, len(x), size))

    def posteriors(self, x: Float64) -> tuple[Float64, Float64]:
        """Each row's responsibilities, and its log likelihood."""
        distances = np.empty((len(x), len(self.means)))
        if self.is_full:
            for k, factor in enumerate(self.precisions_cholesky):
                whitened = (x - self.means[k]) @ factor
                distances[:, k] = np.einsum("nd,nd->n", whitened, whitened)
        else:
            diagonal_distances(x, self.means, self.precisions_cholesky, distances)
        log_joint = self.constants - 0.5 * distances
        best = log_joint.max(axis=1, keepdims=True)
        shares = np.exp(log_joint - best)
        totals = shares.sum(axis=1, keepdims=True)
        return shares / totals, (best + np.log(totals))[:, 0]

    def statistics(self, x: Float64, shares: Float64) -> list[Float64]:
        """Each component's weight, and its first and second moments about its mean."""
        sums, squares = np.empty(self.means.shape), np.empty(self.covariances.shape)
        for k, share in enumerate(shares.T):
            own = np.flatnonzero(share)
            offsets = x[own] - self.means[k]
            weighted = share[own] * offsets.T
            sums[k] = weighted.sum(axis=1)
            squares[k] = weighted @ offsets if self.is_full else np.vecdot(weighted, offsets.T)
        return [shares.sum(axis=0), sums, squares]

    def maximised(self, statistics: list[Float64], floor: float) -> "Mixture":
        counts, sums, squares = statistics
        divisors = counts.clip(1e-300)
        shifts, second = (sums.T / divisors).T, (squares.T / divisors).T
        diagonal = np.arange(shifts.shape[1])
        floor, weights = max(floor, _LEAST_VARIANCE), counts + 1e-12
        if self.is_full:
            covariances = 0.5 * (second + second.mT) - shifts[:, :, None] * shifts[:, None]
            rounding = _ROUNDING * diagonal.size * second[:, diagonal, diagonal]
            covariances[:, diagonal, diagonal] += floor + rounding
        else:
            covariances = (second - shifts**2).clip(0) + floor + _ROUNDING * second
        return Mixture(weights / weights.sum(), self.means + shifts, covariances)


def _summed(parts: Iterator[list[Float64]]) -> list[Float64]:
    totals = next(parts)
    for part in parts:
        totals = [total + array for total, array in zip(totals, part, strict=True)]
    return totals


def start_from_kmeans(
    x: NDArray[Any], count: int, kind: str, floor: float, rng: np.random.Generator
) -> Mixture:
    centres = precise_kmeans(x, count, rng)
    unit = np.eye(x.shape[1]) if kind == "full" else np.ones(x.shape[1])
    mixture = Mixture(np.ones(count), centres, np.stack([unit] * count))

    def run(block: Float64) -> list[Float64]:
        is_nearest = nearest_neighbors(block, centres)[:, None] == np.arange(count)
        return mixture.statistics(block, is_nearest.astype(np.float64))

    return mixture.maximised(_summed(map(run, mixture.blocks(x))), floor)


def rounds(
    mixture: Mixture, x: NDArray[Any], floor: float, executor: Executor | None
) -> Iterator[tuple[Mixture, float]]:
    """Without end, yield the improved mixture and the rows' mean log likelihood before it."""

    def run(block: Float64) -> list[Float64]:
        shares, log_totals = mixture.posteriors(block)
        return [*mixture.statistics(block, shares), log_totals.sum()]

    while True:
        *statistics, total = _summed(
            ordered_map(run, mixture.blocks(x), executor, _TASKS_IN_FLIGHT)
        )
        mixture = mixture.maximised(statistics, floor)
        yield mixture, float(total) / len(x)
