"""Regression through a joint Gaussian mixture."""

from typing import NamedTuple

from fastvc.arrays import Float32, Float64
from fastvc.kernels.jit import helper, inline, kernel
from fastvc.kernels.linear import TILE_ROWS, multiply, multiply_rows
from fastvc.kernels.simd import lane_sum, load8, load16, splat8, store, where_less
from fastvc.kernels.stats.gmm import softmax_rows

_LEAST_SHARE = 0.01


class Regressor(NamedTuple):
    """The model, then scratch space for a block of rows."""

    whitening: Float32  # (inputs, width): z = x @ whitening - centre
    centre: Float32
    weights: Float32  # (terms, padded components): log densities are linear in the terms of z
    constants: Float32
    slopes: Float32  # (components, inputs, padded outputs)
    intercepts: Float32  # (components, padded outputs)
    variances: Float32  # (components, padded outputs)
    sharpness: float  # the power to which posteriors are raised; large takes the likeliest
    whitened: Float32  # (rows, 2 * width)
    terms: Float32  # (TILE_ROWS, terms)
    shares: Float32
    log_totals: Float64
    product: Float32
    mixed: Float32  # (rows, 2, padded outputs)


@inline
def _expand(z: Float32, terms: Float32) -> None:
    """z[i], then z[i] z[i + shift] for shifts up to half the width. `z` holds its values twice."""
    width = z.size >> 1
    for i in range(0, width, 16):
        own = load16(z, i)
        store(terms, i, own)
        for shift in range((width >> 1) + 1):
            store(terms, (shift + 1) * width + i, own * load16(z, i + shift))


@helper
def _find_shares(model: Regressor, x: Float32) -> None:
    """Each row's posteriors, without the negligible ones."""
    z, shares, width = model.whitened, model.shares[: x.shape[0]], model.centre.size
    multiply_rows(x, model.whitening, z)
    for n in range(x.shape[0]):
        for i in range(0, width, 16):
            centred = load16(z, (n, i)) - load16(model.centre, i)
            store(z, (n, i), centred)
            store(z, (n, width + i), centred)
    for first in range(0, x.shape[0], TILE_ROWS):
        terms = model.terms[: x.shape[0] - first]
        for row in range(terms.shape[0]):
            _expand(z[first + row], terms[row])
        multiply_rows(terms, model.weights, shares[first:])
    for n in range(x.shape[0]):
        row = shares[n]
        for k in range(0, row.size, 16):
            store(row, k, (load16(row, k) + load16(model.constants, k)) * model.sharpness)
    softmax_rows(shares, model.log_totals)
    least = min(_LEAST_SHARE, 0.5 / shares.shape[1])
    for n in range(x.shape[0]):
        row = shares[n]
        total = splat8(0.0)
        for k in range(0, row.size, 8):
            total += where_less(least, load8(row, k), load8(row, k), 0.0)
        scale = 1 / lane_sum(total)
        for k in range(0, row.size, 8):
            store(row, k, where_less(least, load8(row, k), load8(row, k) * scale, 0.0))


@helper
def _mix(model: Regressor, x: Float32, means: Float64, variances: Float64) -> None:
    # One component at a time, so that its slopes stay in the first-level cache.
    for k in range(model.slopes.shape[0]):
        intercepts, spreads = model.intercepts[k], model.variances[k]
        for n in range(x.shape[0]):
            share = model.shares[n, k]
            if share > 0:
                mean, variance = model.mixed[n, 0], model.mixed[n, 1]
                multiply(x[n], model.slopes[k], model.product)
                for d in range(0, mean.size, 16):
                    predicted = load16(model.product, d) + load16(intercepts, d)
                    store(mean, d, load16(mean, d) + predicted * share)
                    store(variance, d, load16(variance, d) + load16(spreads, d) * share)
    for n in range(x.shape[0]):
        _move(model.mixed[n, 0], means[n])
        _move(model.mixed[n, 1], variances[n])


@inline
def _move(sums: Float32, out: Float64) -> None:
    for d in range(out.size):
        out[d] = sums[d]
    for d in range(0, sums.size, 8):
        store(sums, d, splat8(0.0))


@kernel
def regress(model: Regressor, x: Float32, means: Float64, variances: Float64) -> None:
    """Fill in each row's posterior-weighted conditional mean and variance."""
    size = model.shares.shape[0]
    for start in range(0, x.shape[0], size):
        _find_shares(model, x[start : start + size])
        _mix(model, x[start : start + size], means[start:], variances[start:])
