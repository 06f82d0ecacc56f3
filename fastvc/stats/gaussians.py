"""The two kinds of Gaussian components: their kernel layout, densities and M-steps."""

import math
from abc import ABC, abstractmethod

import numpy as np

from fastvc.arrays import Float32, Float64, UInt8, aligned_zeros, as_float64, pad_columns, round_up
from fastvc.kernels.stats import gmm as kernels

Statistics = list[Float64]


class Gaussians(ABC):
    """Weighted components, packed for the kernels. Instances do not change."""

    constants: Float32

    def __init__(self, weights: Float64, means: Float64, covariances: Float64) -> None:
        self.weights, self.means, self.covariances = weights, means, covariances
        self.count, self.dims = means.shape
        self.precisions_cholesky, log_determinants = self._factorise()
        constants = np.log(weights) + log_determinants - 0.5 * self.dims * math.log(2 * math.pi)
        self.constants = pad_columns(constants, fill=kernels.IMPOSSIBLE)

    @abstractmethod
    def _factorise(self) -> tuple[Float64, Float64]:
        """Pack the kernels' arrays; return the precisions' factors and their log determinants."""

    @abstractmethod
    def log_joint(self, x: Float32, out: Float32, skips: UInt8 | None = None) -> None:
        """out[n, k] = log(weight[k] * density_k(x[n])). `out` is as wide as `constants`."""

    @abstractmethod
    def empty_statistics(self) -> Statistics: ...

    @abstractmethod
    def add_statistics(self, x: Float32, shares: Float32, statistics: Statistics) -> None: ...

    @abstractmethod
    def moments(self, statistics: Statistics, floors: Float64) -> tuple[Float64, Float64, Float64]:
        """Each component's count, mean and covariance, with `floors` added to the variances."""


class DiagonalGaussians(Gaussians):
    def _factorise(self) -> tuple[Float64, Float64]:
        factors = self.covariances**-0.5
        scales = factors * math.sqrt(0.5)
        self.scales, self.offsets = (
            pad_columns(pad_columns(a.T).reshape(self.dims, -1, 16).transpose(1, 0, 2))
            for a in (scales, -scales * self.means)
        )
        return factors, np.log(factors).sum(axis=1)

    def log_joint(self, x: Float32, out: Float32, skips: UInt8 | None = None) -> None:
        kernels.diagonal_log_joint(x, self.scales, self.offsets, self.constants, out)

    def empty_statistics(self) -> Statistics:
        return [np.zeros((self.count, round_up(2 * self.dims + 1, 16)))]

    def add_statistics(self, x: Float32, shares: Float32, statistics: Statistics) -> None:
        kernels.add_diagonal_statistics(x, shares, np.zeros(statistics[0].shape[1]), statistics[0])

    def moments(self, statistics: Statistics, floors: Float64) -> tuple[Float64, Float64, Float64]:
        sums, squares, counts, _ = np.hsplit(
            statistics[0], [self.dims, 2 * self.dims, 2 * self.dims + 1]
        )
        means = np.where(counts > 0, sums / counts.clip(1e-300), self.means)
        return counts[:, 0], means, (squares / counts.clip(1e-300) - means**2).clip(0) + floors


class FullGaussians(Gaussians):
    def _factorise(self) -> tuple[Float64, Float64]:
        factors = np.empty_like(self.covariances)
        kernels.invert_factors(as_float64(np.linalg.cholesky(self.covariances)), factors)
        scaled = factors * math.sqrt(0.5)
        panels = pad_columns(scaled).reshape(self.count, self.dims, -1, 16).transpose(0, 2, 1, 3)
        self.factors = pad_columns(panels)
        self.offsets = pad_columns(-(self.means[:, None] @ scaled)[:, 0])
        self.centres = self.means.astype(np.float32)
        return factors, np.log(factors.diagonal(axis1=1, axis2=2)).sum(axis=1)

    def log_joint(self, x: Float32, out: Float32, skips: UInt8 | None = None) -> None:
        skips = np.zeros((len(x), self.count), np.uint8) if skips is None else skips
        chosen = np.empty(len(x), np.int64)
        kernels.full_log_joint(x, self.factors, self.offsets, self.constants, skips, chosen, out)

    def empty_statistics(self) -> Statistics:
        shape = self.count, self.dims, round_up(self.dims, 16)
        return [np.zeros(shape[:rank]) for rank in (1, 2, 3)]

    def add_statistics(self, x: Float32, shares: Float32, statistics: Statistics) -> None:
        width = round_up(self.dims, 16)
        columns = np.empty((self.dims, kernels.GATHERED_ROWS + 16), np.float32)
        panels, work = (
            aligned_zeros(width // 16, kernels.GATHERED_ROWS, 16),
            aligned_zeros(16 + width),
        )
        kernels.add_full_statistics(x, shares, self.centres, columns, panels, work, *statistics)

    def moments(self, statistics: Statistics, floors: Float64) -> tuple[Float64, Float64, Float64]:
        counts, sums, scatters = statistics
        divisors = counts.clip(1e-300)[:, None]
        shifts, lower = sums / divisors, scatters[..., : self.dims] / divisors[..., None]
        second = np.where(np.tri(self.dims, dtype=bool), lower, lower.transpose(0, 2, 1))
        covariances = second - shifts[:, :, None] * shifts[:, None, :]
        # Products are formed in float32, so the floor also has to cover their rounding.
        diagonal = np.arange(self.dims)
        covariances[:, diagonal, diagonal] += (
            floors + 4e-7 * math.sqrt(self.dims) * second[:, diagonal, diagonal]
        )
        return counts, self.centres + shifts, covariances


KINDS: dict[str, type[Gaussians]] = {"full": FullGaussians, "diag": DiagonalGaussians}
