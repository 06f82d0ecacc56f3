"""Expectation-maximisation for Gaussian mixtures, in blocks of centred and scaled rows."""

import itertools
import math
from collections.abc import Iterator
from concurrent.futures import Executor
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastvc.arrays import Float32, Float64, Int64, UInt8, aligned_zeros
from fastvc.batch.mapping import ordered_map
from fastvc.kernels.stats.gmm import schedule_skips, softmax_rows
from fastvc.stats.gaussians import KINDS, FullGaussians, Gaussians, Statistics
from fastvc.stats.kmeans import kmeans, sample_rows

_BLOCK_VALUES = 1 << 16  # a block's rows and responsibilities stay in the second-level cache
_TASK_ROWS = 8192
_TASKS_IN_FLIGHT = 16
_KEPT_BYTES = 1 << 27  # the most that is held for each of: scaled rows, skip counters
_MAX_SKIPS = 6
_CLIPPED_SCALES = 1e9
CLIPPED_LOG_LIKELIHOOD = -1e12  # a row that `Rows` has clipped scores far below this
# float32 keeps three digits of a component's detail within these many of its finest deviations.
_MOST_OFFSET, _MOST_WIDTH, _MOST_SCALE = 15_000, 500, 1e8
_MOST_POINT_OFFSET = 1e6  # a component on equal rows, as of digital silence, has no detail to keep


class UnresolvedError(Exception):
    """Float32 is too coarse for this data or mixture, so `precise_em` has to take over."""


def is_resolved(gaussians: Gaussians, floors: Float64 | float) -> bool:
    """Whether float32 is fine enough for a mixture over centred and scaled rows."""
    variances, roots = gaussians.covariances, gaussians.precisions_cholesky
    if variances.ndim == 3:
        variances, roots = variances.diagonal(axis1=1, axis2=2), np.sqrt(np.vecdot(roots, roots))
    most_offsets = np.where(variances < 2 * floors, _MOST_POINT_OFFSET, _MOST_OFFSET)
    reach = np.abs(gaussians.means) / most_offsets + np.sqrt(variances) / _MOST_WIDTH
    return bool(((reach + 1 / _MOST_SCALE) * roots).max() < 1)


class Rows:
    """Data as centred, scaled float32. Large data is converted a block at a time."""

    def __init__(self, x: NDArray[Any], centre: Float64, scale: float, keep: bool = False) -> None:
        self.x, self.centre, self.scale = x, centre, scale
        self.kept: Float32 | None = None
        if keep and 4 * x.size <= _KEPT_BYTES:
            self.kept = np.concatenate([self[s : s + 1024] for s in range(0, len(x), 1024)])

    def __getitem__(self, rows: slice | Int64) -> Float32:
        if self.kept is not None:
            return self.kept[rows]
        scaled = ((self.x[rows] - self.centre) / self.scale).clip(-_CLIPPED_SCALES, _CLIPPED_SCALES)
        return scaled.astype(np.float32, order="C")


def expectations(
    gaussians: Gaussians,
    rows: Rows,
    start: int,
    stop: int,
    skips: UInt8 | None = None,
    most: int = 0,
) -> Iterator[tuple[Float32, Float32, Float64]]:
    """Yield blocks of rows with their responsibilities and log likelihoods. Buffers are reused."""
    size = min(max(_BLOCK_VALUES // (gaussians.constants.size + gaussians.dims), 96), stop - start)
    shares, log_totals = aligned_zeros(size, gaussians.constants.size), np.empty(size)
    for first in range(start, stop, max(size, 1)):
        block = slice(first, min(first + size, stop))
        x = rows[block]
        gaussians.log_joint(x, shares[: len(x)], None if skips is None else skips[block])
        if skips is not None:
            schedule_skips(shares, most, skips[block])
        softmax_rows(shares[: len(x)], log_totals)
        yield x, shares[: len(x)], log_totals[: len(x)]


def _maximise(gaussians: Gaussians, statistics: Statistics, floors: Float64) -> Gaussians:
    counts, means, covariances = gaussians.moments(statistics, floors)
    counts = counts + 1e-12  # a component that no row chose keeps a finite log weight
    gaussians = type(gaussians)(counts / counts.sum(), means, covariances)
    if not is_resolved(gaussians, floors):
        raise UnresolvedError
    return gaussians


def check_no_strays(rows: Rows) -> None:
    """Raise if one row outweighs so many others that a sample cannot stand for the data."""
    blocks = (rows[start : start + _TASK_ROWS] for start in range(0, len(rows.x), _TASK_ROWS))
    farthest = max(float(np.einsum("nd,nd->n", block, block).max()) for block in blocks)
    sample = rows[:: len(rows.x) // 256 + 1]
    usual = float(np.sort(np.vecdot(sample, sample))[3 * len(sample) // 4])
    if farthest > usual * max(0.03 * len(rows.x), 400):
        raise UnresolvedError


def start_from_kmeans(
    rows: Rows, count: int, kind: str, floors: Float64, rng: np.random.Generator
) -> Gaussians:
    x = rows[sample_rows(len(rows.x), count, rng)]
    centres, labels = kmeans(x, count, rng)
    unit = np.eye(x.shape[1]) if kind == "full" else np.ones(x.shape[1])
    gaussians = KINDS[kind](np.ones(count), centres.astype(np.float64), np.stack([unit] * count))
    statistics, columns = gaussians.empty_statistics(), np.arange(gaussians.constants.size)
    for start in range(0, len(x), 1024):
        shares = (labels[start : start + 1024, None] == columns).astype(np.float32)
        gaussians.add_statistics(x[start : start + 1024], shares, statistics)
    return _maximise(gaussians, statistics, floors)


def _sweep(
    gaussians: Gaussians, rows: Rows, skips: UInt8 | None, most: int, executor: Executor | None
) -> tuple[Statistics, float]:
    """One E-step. Tasks are cut and summed in a fixed order, whatever the thread count."""

    def run(start: int) -> tuple[Statistics, float]:
        statistics, total = gaussians.empty_statistics(), 0.0
        stop = min(start + _TASK_ROWS, len(rows.x))
        for x, shares, log_totals in expectations(gaussians, rows, start, stop, skips, most):
            gaussians.add_statistics(x, shares, statistics)
            total += log_totals.sum()
        return statistics, total

    statistics, total = gaussians.empty_statistics(), 0.0
    starts = range(0, len(rows.x), _TASK_ROWS)
    for parts, part_total in ordered_map(run, starts, executor, _TASKS_IN_FLIGHT):
        total += part_total
        for whole, part in zip(statistics, parts, strict=True):
            whole += part
    return statistics, float(total)


def rounds(
    gaussians: Gaussians, rows: Rows, floors: Float64, executor: Executor | None
) -> Iterator[tuple[Gaussians, float]]:
    """Without end, yield the improved mixture and the rows' mean log likelihood before it."""
    shape = len(rows.x), gaussians.count
    is_sparse = isinstance(gaussians, FullGaussians) and math.prod(shape) <= _KEPT_BYTES
    skips = np.zeros(shape, np.uint8) if is_sparse else None
    for number in itertools.count(1):
        most = min(number, _MAX_SKIPS)  # components move fast at first
        statistics, total = _sweep(gaussians, rows, skips, most, executor)
        gaussians = _maximise(gaussians, statistics, floors)
        yield gaussians, total / len(rows.x)
