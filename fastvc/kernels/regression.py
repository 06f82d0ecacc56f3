"""Regression through a joint Gaussian mixture."""

from typing import NamedTuple

import numpy as np

from fastvc.arrays import Float32, Float64, Int64, UInt8
from fastvc.kernels.gmm import full_log_joint, softmax_rows
from fastvc.kernels.jit import helper, kernel
from fastvc.kernels.linear import multiply

_LEAST_SHARE = 0.01


class Regressor(NamedTuple):
    """The model, then scratch space for a block of rows."""

    deciding: Int64  # the input columns from which the posteriors come
    factors: Float32
    offsets: Float32
    constants: Float32
    slopes: Float32  # (components, inputs, padded outputs)
    intercepts: Float32  # (components, padded outputs)
    variances: Float32  # (components, padded outputs)
    sharpness: float  # the power to which posteriors are raised; large takes the likeliest
    selected: Float32
    skips: UInt8
    chosen: Int64
    shares: Float32
    log_totals: Float64
    product: Float32


@helper
def _mix(model: Regressor, x: Float32, means: Float64, variances: Float64) -> None:
    shares, totals = model.shares, model.log_totals
    least = min(_LEAST_SHARE, 0.5 / shares.shape[1])
    for n in range(x.shape[0]):
        total = 0.0
        for k in range(model.slopes.shape[0]):
            total += shares[n, k] if shares[n, k] > least else 0.0
        totals[n] = total
        for d in range(means.shape[1]):
            means[n, d] = variances[n, d] = 0.0
    # One component at a time, so that its slopes stay in the first-level cache.
    for k in range(model.slopes.shape[0]):
        intercepts, spreads = model.intercepts[k], model.variances[k]
        for n in range(x.shape[0]):
            if shares[n, k] > least:
                share, mean, variance = shares[n, k] / totals[n], means[n], variances[n]
                multiply(x[n], model.slopes[k], model.product)
                for d in range(mean.size):
                    mean[d] += share * (model.product[d] + intercepts[d])
                for d in range(mean.size):
                    variance[d] += share * spreads[d]


@kernel
def regress(model: Regressor, x: Float32, means: Float64, variances: Float64) -> None:
    """Fill in each row's posterior-weighted conditional mean and variance."""
    size = model.shares.shape[0]
    for start in range(0, x.shape[0], size):
        block = x[start : start + size]
        shares = model.shares[: block.shape[0]]
        selected = model.selected[: block.shape[0]]
        for n in range(block.shape[0]):
            for i, column in enumerate(model.deciding):
                selected[n, i] = block[n, np.uint64(column)]
        full_log_joint(
            selected,
            model.factors,
            model.offsets,
            model.constants,
            model.skips,
            model.chosen,
            shares,
        )
        for row in shares:
            for k in range(row.size):
                row[k] *= model.sharpness
        softmax_rows(shares, model.log_totals)
        _mix(model, block, means[start:], variances[start:])
