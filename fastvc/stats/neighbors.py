"""Exact nearest neighbours."""

from concurrent.futures import Executor
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from fastvc.arrays import Float32, Float64, Floats, Int64, aligned_zeros, as_float64, pad_columns
from fastvc.batch.mapping import ordered_map
from fastvc.kernels.linear import TILE_ROWS
from fastvc.kernels.neighbors import search
from fastvc.stats.checks import as_matrix

_QUERIES_PER_TASK = 192
_PANELS_PER_CALL = 128  # these stay in the second-level cache while a task's queries pass
_CUTS = 12, 20, 32, 48, 80, 144, 256  # the dimensions after which a tile is tested
_AXIS_SAMPLE = 2000
_ROUNDING = 2.0**-22  # per dimension, as a share of the squared lengths


class _Space(NamedTuple):
    """Principal axes, scaled so that all coordinates suit float32."""

    centre: Float64
    axes: Float64
    scale: float
    stages: Int64

    def project(self, values: Float64) -> Float32:
        out = np.empty(values.shape, np.float32)
        for start in range(0, len(values), 2048):
            out[start : start + 2048] = (values[start : start + 2048] - self.centre) @ self.axes
        return out

    def lengths(self, rotated: Float32) -> Float32:
        """Row i holds the squared length of what remains after stage i; row 0, of the whole."""
        remains = np.arange(rotated.shape[1]) >= self.stages[:, None]
        return remains.astype(np.float32) @ np.square(rotated).T


def _principal_space(queries: Float64, points: Float64) -> _Space:
    dims = points.shape[1]
    sample = points[:: -(-len(points) // _AXIS_SAMPLE)]
    centre = sample.mean(axis=0)
    extent = max(queries.max(), points.max()) - min(queries.min(), points.min()) or 1.0
    axes, cuts = np.eye(dims), []
    if len(queries) > 4 * dims > 32:  # with fewer queries, the axes cost more than they save
        sample = (sample - centre) / extent
        axes = np.linalg.eigh(sample.T @ sample)[1][:, ::-1]
        cuts = [cut for cut in _CUTS if cut < 0.85 * dims]
    return _Space(centre, axes / extent, float(extent**-2.0), np.array([0, *cuts, dims]))


def _split_order(rotated: Float32, leaf_size: int) -> Int64:
    """An order in which near rows are adjacent, so that whole tiles are dropped together."""
    order, cells = np.arange(len(rotated)), np.zeros(len(rotated), np.int64)
    levels = max(len(rotated) // leaf_size, 1).bit_length()
    for level in range(levels):
        values = rotated[:, level % min(rotated.shape[1], 8)]
        means = np.bincount(cells, values) / np.maximum(np.bincount(cells), 1)
        cells = 2 * cells + (values > means[cells])
    return order[np.argsort(cells, kind="stable")]


def find_neighbors(
    query_rows: Floats, point_rows: Floats, executor: Executor | None = None
) -> tuple[Int64, Float64]:
    """The indices and squared distances of the nearest points, for checked arrays."""
    queries, points = as_float64(query_rows), as_float64(point_rows)
    labels, distances = np.zeros(len(queries), np.int64), np.full(len(queries), np.inf)
    if not len(queries):
        return labels, distances
    space = _principal_space(queries, points)
    rounding = _ROUNDING * (points.shape[1] + 8)

    rotated = space.project(points)
    order = _split_order(rotated, 16)
    point_labels = np.pad(order, (0, -len(order) % 16), mode="edge")
    rotated = rotated[point_labels]
    terms = space.lengths(rotated)
    terms[0] *= 1 - rounding
    terms[0, len(points) :] = np.inf
    terms[1:] = np.sqrt(terms[1:])
    panels = pad_columns(rotated.reshape(-1, 16, rotated.shape[1]).transpose(0, 2, 1))
    point_terms = pad_columns(terms.reshape(len(terms), -1, 16).transpose(1, 0, 2))
    starts = np.arange(0, len(panels), _PANELS_PER_CALL)
    block_centres = (
        np.add.reduceat(rotated, 16 * starts) / np.diff(16 * starts, append=len(rotated))[:, None]
    )

    rotated_queries = space.project(queries)
    query_order = _split_order(rotated_queries, TILE_ROWS)

    def run(first: int) -> None:
        chosen = query_order[first : first + _QUERIES_PER_TASK]
        own, own_rotated = queries[chosen], rotated_queries[chosen]
        lengths = space.lengths(own_rotated)
        rests = pad_columns(-2 * np.sqrt(lengths[1:]), _QUERIES_PER_TASK)
        allowances = 1e-30 + (rounding - 1) * lengths[0].astype(np.float64)
        found = labels[chosen], distances[chosen]
        work, doubled = aligned_zeros(TILE_ROWS + 1, 16), -2 * own_rotated
        # The nearest blocks come first, because a good early match prunes the rest.
        for start in starts[np.argsort(np.square(block_centres - own_rotated.mean(0)).sum(1))]:
            stop = min(start + _PANELS_PER_CALL, len(panels))
            search(
                own, doubled, rests, allowances, points, point_labels, panels, point_terms,
                space.stages, start, stop, space.scale, work, *found,
            )  # fmt: skip
        labels[chosen], distances[chosen] = found

    list(ordered_map(run, range(0, len(queries), _QUERIES_PER_TASK), executor))
    return labels, distances


def nearest_neighbors(queries: ArrayLike, points: ArrayLike) -> Int64:
    """For each row of `queries`, the index of the nearest row of `points`.

    The search is exact: Euclidean distance in float64, with ties going to the lowest index.
    Memory is proportional to the inputs.

    >>> nearest_neighbors([[0.9], [-3.0]], [[0.0], [1.0], [2.0]])
    array([1, 0])
    """
    points = as_matrix("points", points)
    queries = as_matrix("queries", queries, columns=points.shape[1], min_rows=0)
    return find_neighbors(queries, points)[0]
