"""Histogram equalisation: a monotonic map that gives one set of values another's distribution."""

from collections.abc import Callable
from functools import lru_cache, partial
from statistics import NormalDist
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from fastvc.arrays import Float32, Float64, Floats, Int64, as_float64, thinned
from fastvc.errors import InputError, check_whole
from fastvc.kernels.stats.histogram import map_values
from fastvc.stats.checks import as_numbers, check_finite

MAX_BINS = 1_000_000
_LEAST_BULK_SHARE = 0.01  # of the range; with less, a few far values decide the range
# Quantile functions: variance 1; variance 3; Beta(1/2, 1/2); variance 1/2.
REFERENCES: dict[str, Callable[[Float64], Float64]] = {
    "gaussian": lambda shares: np.array(list(map(NormalDist().inv_cdf, shares.tolist()))),
    "uniform": lambda shares: 6 * shares - 3,
    "beta": lambda shares: np.sin(np.pi / 2 * shares) ** 2,
    "laplacian": lambda shares: np.sign(0.5 - shares) * np.log1p(-np.abs(2 * shares - 1)) / 2,
}


class BinnedCurve(NamedTuple):
    """A piecewise-linear function in the form that the lookup kernel takes."""

    low: float
    bins_per_unit: float
    lines: Float64  # (bins + 2, 2): intercept and slope, with one line beyond each end

    @classmethod
    def through(cls, low: float, high: float, heights: Float64, below: float, above: float) -> Self:
        """Join `heights`, which stand at equal steps from `low` to `high`; go on at two slopes."""
        edges = np.linspace(low, high, heights.size)
        slopes = np.r_[below, np.diff(heights) / np.diff(edges), above]
        intercepts = np.r_[heights[0], heights] - slopes * np.r_[low, edges]
        return cls(float(low), float((heights.size - 1) / (high - low)), np.c_[intercepts, slopes])

    def __call__(self, values: ArrayLike) -> Float64:
        array = as_float64(values)
        out = np.empty_like(array)
        map_values(
            array.ravel(),
            self.low,
            self.bins_per_unit,
            self.lines,
            np.empty(512, np.uint32),
            out.ravel(),
        )
        return out


class HistogramEqualizer:
    """Map values so that their distribution becomes the target's.

    The source's range is cut into `n_bins` equal bins. Each edge goes to the target's quantile
    of the same cumulative share, and values between edges are interpolated. The map is strictly
    increasing; beyond the ends its slope is the ratio of the two standard deviations.

    If far values, such as a marker of -1e10, stretch the range to a hundred times that of the
    rest, the bins hold equal numbers of distinct values instead.

    >>> equalizer = HistogramEqualizer(n_bins=2).fit([0, 1, 2], [10, 20, 30])
    >>> equalizer.transform([0.5, 3]).round(3)
    array([15., 40.])
    """

    source_edges_: Float64
    target_edges_: Float64
    outer_slope_: float

    def __init__(self, n_bins: int = 30) -> None:
        self.n_bins = n_bins

    def fit(self, source_values: ArrayLike, target_values: ArrayLike) -> Self:
        n_bins = check_whole("n_bins", self.n_bins, 1, MAX_BINS)
        source = _sorted_sample("source_values", source_values)
        target = _sorted_sample("target_values", target_values)
        is_even = _bulk_share(source) >= _LEAST_BULK_SHARE
        self.source_edges_ = (
            np.linspace(source[0], source[-1], n_bins + 1)
            if is_even
            else _ranked_edges(source, n_bins)
        )
        if np.diff(self.source_edges_).min() <= 0:
            raise InputError("source_values are too close together for that many bins")
        shares = _twice_the_ranks(source, self.source_edges_) / (2 * (source.size - 1))
        quantiles = np.interp(shares * (target.size - 1), np.arange(target.size), target)
        # A trace of the straight line keeps empty bins from mapping to one value.
        straight = np.linspace(target[0], target[-1], quantiles.size)
        trace = 1e-6 * min(_bulk_share(target) / _LEAST_BULK_SHARE, 1)
        self.target_edges_ = quantiles + trace * (straight - quantiles)
        self.outer_slope_ = float(target.std() / source.std())
        self.curve_: BinnedCurve | partial[Float64] = partial(
            _interpolate, self.source_edges_, self.target_edges_, self.outer_slope_
        )
        if is_even:
            self.curve_ = BinnedCurve.through(
                source[0], source[-1], self.target_edges_, self.outer_slope_, self.outer_slope_
            )
        return self

    def transform(self, values: ArrayLike) -> Float64:
        """Map an array of any shape. NaN stays NaN."""
        if not hasattr(self, "curve_"):
            raise InputError("this HistogramEqualizer is not fitted; call fit first")
        return self.curve_(as_numbers("values", values))


def _bulk_share(ordered: Float64) -> float:
    """The share of the range that the middle four fifths of the distinct values take."""
    distinct = np.unique(thinned(ordered, 256))
    distinct = distinct if distinct.size >= 20 else np.unique(ordered)
    tenth = (distinct.size + 5) // 10
    return float((distinct[-1 - tenth] - distinct[tenth]) / (ordered[-1] - ordered[0]))


def _ranked_edges(ordered: Float64, n_bins: int) -> Float64:
    """Edges at equal steps of rank, and on both sides of the widest gaps."""
    distinct = np.unique(ordered)
    steps = np.linspace(0, distinct.size - 1, n_bins + 1).round().astype(np.int64)
    gaps = np.argsort(np.diff(distinct))[-n_bins:]
    return distinct[np.unique(np.r_[steps, gaps, gaps + 1])]


def _interpolate(
    edges: Float64, heights: Float64, outer_slope: float, values: ArrayLike
) -> Float64:
    array = as_float64(values)
    return np.interp(array, edges, heights) + outer_slope * (array - array.clip(*edges[[0, -1]]))


def _twice_the_ranks(ordered: Floats, values: Floats) -> Int64:
    """Where values stand among the ordered ones. Tied values share the middle of their ranks."""
    return np.searchsorted(ordered, values, "left") + np.searchsorted(ordered, values, "right") - 1


@lru_cache(maxsize=512)
def _quantiles(reference: str, count: int) -> Float32:
    """The reference's quantile for each whole and half rank among `count` values."""
    return REFERENCES[reference](np.arange(1, 2 * count) / (2 * count)).astype(np.float32)


def match_reference(features: Floats, reference: str) -> Float32:
    """Give each column one of the REFERENCES as its distribution, by the values' ranks."""
    columns = np.ascontiguousarray(features.T)
    ranks = list(map(_twice_the_ranks, np.sort(columns), columns))
    return _quantiles(reference, len(features))[np.transpose(ranks)]


def _sorted_sample(name: str, values: ArrayLike) -> Float64:
    array = as_numbers(name, values)
    check_finite(name, array)
    if np.squeeze(array).ndim > 1:
        raise InputError(f"{name} must be one feature; got shape {array.shape}. Fit each column")
    ordered = np.sort(array.astype(np.float64), axis=None)
    if ordered.size < 2 or ordered[0] == ordered[-1]:
        raise InputError(f"{name} needs at least two different values")
    return ordered
