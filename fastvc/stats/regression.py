"""Predicting one half of a feature vector from the other."""

import numpy as np

from fastvc.arrays import (
    Float32,
    Float64,
    Floats,
    Int64,
    aligned_empty,
    aligned_zeros,
    as_contiguous,
    pad_columns,
    round_up,
)
from fastvc.errors import InputError
from fastvc.kernels.linear import TILE_ROWS
from fastvc.kernels.stats.gmm import IMPOSSIBLE
from fastvc.kernels.stats.regression import Regressor, regress


def ridge(x: Floats, y: Floats, strength: float, prior: Float64 | None = None) -> Float64:
    """Least squares that pulls the weights toward `prior`, by each column's variance."""
    x = np.asarray(x, np.float64)
    prior = np.zeros((x.shape[1], *y.shape[1:])) if prior is None else prior
    gram = x.T @ x
    variances = gram.diagonal() / len(x) - x.mean(axis=0) ** 2
    penalty = np.diag(strength * len(x) * (variances + 1e-3))
    return prior + np.linalg.solve(gram + penalty, x.T @ (y - x @ prior))


def _as_polynomial(
    weights: Float64, means: Float64, covariances: Float64, columns: Int64
) -> tuple[Float32, Float32, Float32, Float32]:
    """A `Regressor`'s first four fields: the log densities of some columns, as one product.

    Whitening by the pooled covariance keeps the polynomial's terms small enough for float32.
    """
    own, width = covariances[:, columns[:, None], columns], round_up(columns.size, 16)
    whitening = np.zeros((means.shape[1], width))
    whitening[columns, : columns.size] = np.linalg.inv(
        np.linalg.cholesky(np.tensordot(weights, own, 1))
    ).T
    factors = np.linalg.cholesky(
        (whitening.T @ covariances @ whitening)[:, : columns.size, : columns.size]
    )
    roots = np.linalg.inv(factors) @ np.eye(columns.size, width)
    precisions, centre = roots.mT @ roots, weights @ means @ whitening
    offsets = means @ whitening - centre
    linear = np.matvec(precisions, offsets)
    i, shifts = np.arange(width), np.c_[: width // 2 + 1]
    # Each pair occurs once among the terms, but for the last shift, where it occurs twice.
    quadratic = precisions[:, i, (i + shifts) % width] * np.where(shifts % (width // 2), -1, -0.5)
    log_determinants = np.log(factors.diagonal(axis1=1, axis2=2)).sum(axis=1)
    constants = np.log(weights) - log_determinants - 0.5 * np.vecdot(linear, offsets)
    return (
        pad_columns(whitening),
        pad_columns(centre),
        pad_columns(np.hstack([linear, quadratic.reshape(len(means), -1)]).T),
        pad_columns(constants, fill=IMPOSSIBLE),
    )


class ConditionalGaussians:
    """p(y | x) of a mixture over (x, y), where both halves have the same size.

    Component k predicts y = mean_y + cov_yx cov_xx^-1 (x - mean_x) (Kain and Macon, 1998).
    The posteriors come from the `deciding` columns of x, or from all.
    """

    def __init__(
        self, weights: Float64, means: Float64, covariances: Float64, deciding: Int64 | None = None
    ) -> None:
        count, both = means.shape
        if weights.shape != (count,) or covariances.shape != (count, both, both) or both % 2:
            raise InputError("the mixture's weights, means and covariances do not fit together")
        self.dims = dims = both // 2
        xx, xy = covariances[:, :dims, :dims], covariances[:, :dims, dims:]
        columns = np.arange(dims) if deciding is None else deciding
        self.marginal = _as_polynomial(weights, means[:, :dims], xx, columns)
        slopes = np.linalg.solve(xx, xy)
        variances = covariances.diagonal(axis1=1, axis2=2)[:, dims:] - (slopes * xy).sum(axis=1)
        self.slopes = pad_columns(slopes)
        self.intercepts = pad_columns(means[:, dims:] - (means[:, None, :dims] @ slopes)[:, 0])
        self.variances = pad_columns(variances.clip(1e-10))

    def regressor(self, rows: int, sharpness: float) -> Regressor:
        """The kernel's arguments, with fresh scratch space for `rows` rows at a time."""
        _, centre, weights, constants = self.marginal
        return Regressor(
            *self.marginal,
            self.slopes,
            self.intercepts,
            self.variances,
            float(sharpness),
            whitened=aligned_empty(rows, 2 * centre.size),
            terms=aligned_empty(TILE_ROWS, len(weights)),
            shares=aligned_empty(rows, constants.size),
            log_totals=np.empty(rows),
            product=aligned_empty(self.slopes.shape[2]),
            mixed=aligned_zeros(rows, 2, self.slopes.shape[2]),
        )

    def predict(self, x: Floats, sharpness: float = 1.0) -> tuple[Float64, Float64]:
        """The mean and variance of y for each row. Posteriors are raised to `sharpness`."""
        if x.shape[1] != self.dims:
            raise InputError(f"the mixture takes {self.dims} features; got {x.shape[1]}")
        means, variances = np.empty(x.shape), np.empty(x.shape)
        regress(
            self.regressor(96, sharpness),
            as_contiguous(x, np.float32),
            means,
            variances,
        )
        return means, variances
