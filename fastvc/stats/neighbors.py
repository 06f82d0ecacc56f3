"""Exact nearest neighbours."""

import math
from concurrent.futures import Executor

import numpy as np
from numpy.typing import ArrayLike

from fastvc.arrays import (
    Float32,
    Float64,
    Floats,
    Int64,
    aligned_empty,
    as_contiguous,
    as_float64,
    pad_columns,
    thinned,
)
from fastvc.batch.mapping import ordered_map
from fastvc.kernels.linear import TILE_ROWS, multiply_rows
from fastvc.kernels.stats import neighbors as kernels
from fastvc.stats.checks import as_rows, check_finite

_QUERIES_PER_TASK = 192
_VALUES_PER_CALL = 1 << 17  # these stay in the second-level cache while a task's queries pass
_CUTS = 12, 20, 32, 48, 80, 144, 256  # the dimensions after which a tile is tested
_FEW_ROWS, _FEW_PRODUCTS = 24, 1 << 19  # up to these, measuring every pair is quickest
_SAMPLE = 2000
_ROUNDING = 2.0**-22  # of float32, with a margin
_ROWS_PER_DIM = 24  # with fewer on either side, preparing to prune costs more than it saves


def _standardised(queries: Float64, points: Float64) -> tuple[Float32, Float32, float]:
    """Both, centred and scaled to suit float32, and the scale of their squared distances."""
    sample = thinned(points, _SAMPLE)
    centre = sample.sum(axis=0) / len(sample)
    extent = max(kernels.largest_offset(queries, centre), kernels.largest_offset(points, centre))
    factor = 1 / (extent or 1.0)
    asked, offered = np.empty(queries.shape, np.float32), np.empty(points.shape, np.float32)
    kernels.standardise(queries, centre, factor, asked)
    kernels.standardise(points, centre, factor, offered)
    return asked, offered, factor * factor


def _on_principal_axes(queries: Float32, points: Float32) -> tuple[Float32, Float32]:
    sample = thinned(points, _SAMPLE)
    axes = pad_columns(np.linalg.eigh((sample.T @ sample).astype(np.float64))[1][:, ::-1])
    asked, offered = (aligned_empty(len(rows), axes.shape[1]) for rows in (queries, points))
    multiply_rows(queries, axes, asked)
    multiply_rows(points, axes, offered)
    return asked, offered


def _split_order(rotated: Float32, leaf_size: int) -> Int64:
    """An order in which near rows are adjacent, so that whole tiles are dropped together."""
    cells, columns = np.zeros(len(rotated), np.int64), rotated[:, :8].T.astype(np.float64, "C")
    for level in range((len(rotated) // leaf_size).bit_length()):
        values = columns[level % len(columns)]
        means = np.bincount(cells, values) / np.maximum(np.bincount(cells), 1)
        cells = 2 * cells + (values > means[cells])
    return np.argsort(cells, kind="stable")


def find_neighbors(
    query_rows: Floats, point_rows: Floats, executor: Executor | None = None
) -> tuple[Int64, Float64]:
    """The indices and squared distances of the nearest points, for checked arrays."""
    queries, points = as_float64(query_rows), as_float64(point_rows)
    labels, distances = np.zeros(len(queries), np.int64), np.full(len(queries), np.inf)
    if not len(queries):
        return labels, distances
    dims = points.shape[1]
    asked, offered, scale = _standardised(queries, points)
    if min(len(queries), len(points)) < _ROWS_PER_DIM * dims:
        query_order, order, cuts = np.arange(len(queries)), np.arange(len(points)), []
    else:
        asked, offered = _on_principal_axes(asked, offered)
        query_order = _split_order(asked[:, :dims], TILE_ROWS)
        order, cuts = _split_order(offered[:, :dims], 16), [c for c in _CUTS if c < 0.85 * dims]
    stages, n_panels = np.array([0, *cuts, dims]), -(-len(points) // 16)
    index = kernels.Index(
        points,
        order,
        stages,
        scale,
        rounding=_ROUNDING * (dims + 8) * (1 + dims**0.5),
        panels=aligned_empty(n_panels, dims, 16),
        terms=aligned_empty(n_panels, stages.size, 16),
    )
    kernels.fill_panels(index, offered)
    per_call = max(_VALUES_PER_CALL // (16 * max(dims, 64)), 1)
    starts = range(0, n_panels, per_call)
    if len(starts) > 1:
        centres = np.array([index.panels[n:][:per_call].mean(axis=(0, 2)) / -2 for n in starts])

    def run(first: int) -> None:
        chosen = query_order[first : first + _QUERIES_PER_TASK]
        work, blocks = np.empty((TILE_ROWS + 2 + stages.size, 16), np.float32), [0]
        if len(starts) > 1:  # the nearest come first, because a good early match prunes the rest
            gaps = np.square(centres - asked[chosen, :dims].mean(axis=0)).sum(axis=1)
            blocks = gaps.argsort().tolist()
        for start in (starts[block] for block in blocks):
            stop = min(start + per_call, n_panels)
            kernels.search(index, start, stop, queries, asked, chosen, work, labels, distances)

    list(ordered_map(run, range(0, len(queries), _QUERIES_PER_TASK), executor))
    return labels, distances


def _compare_all(queries: Floats, points: Floats) -> tuple[Int64, bool]:
    """The labels, and whether all values were seen to be finite. One pass, with no preparation."""
    is_single = queries.dtype == points.dtype == np.float32
    compare = kernels.compare_singles if is_single else kernels.compare_doubles
    labels, distances = np.zeros(len(queries), np.int64), np.full(len(queries), np.inf)
    a, b = (
        as_contiguous(rows, np.float32 if is_single else np.float64) for rows in (queries, points)
    )
    return labels, math.isfinite(compare(a, b, labels, distances)) and labels.size > 0


def nearest_neighbors(queries: ArrayLike, points: ArrayLike) -> Int64:
    """For each row of `queries`, the index of the nearest row of `points`.

    The search is exact: Euclidean distance in float64, with ties going to the lowest index.
    Memory is proportional to the inputs.

    >>> nearest_neighbors([[0.9], [-3.0]], [[0.0], [1.0], [2.0]])
    array([1, 0])
    """
    points = as_rows("points", points)
    queries = as_rows("queries", queries, columns=points.shape[1], min_rows=0)
    if min(len(queries), len(points)) <= _FEW_ROWS or queries.size * len(points) <= _FEW_PRODUCTS:
        labels, is_finite = _compare_all(queries, points)
        if is_finite:
            return labels
    check_finite("points", points)
    check_finite("queries", queries)
    return find_neighbors(queries, points)[0]
