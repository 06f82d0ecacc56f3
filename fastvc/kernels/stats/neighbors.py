"""Exact nearest neighbours by tiles of partial distances.

On principal axes, the distance over the leading dimensions plus the gap between the lengths of
the remainders is a tight lower bound. A tile of 6 queries by 16 points is dropped at the first
stage at which no pair can still win, and the survivors are measured on the original values.
"""

import math
from typing import NamedTuple

import numpy as np

from fastvc.arrays import Float32, Float64, Floats, Int64
from fastvc.kernels import simd
from fastvc.kernels.jit import brief_kernel, inline, kernel
from fastvc.kernels.linear import (
    TILE_ROWS,
    Tile,
    accumulate_tile,
    consecutive_rows,
    fill_tile,
    store_tile,
)
from fastvc.kernels.simd import load16, splat16, store

_CACHED_POINTS = 64


class Index(NamedTuple):
    """The points, and their coordinates p in the space of the search, in panels of 16."""

    points: Float64
    labels: Int64  # the point in each place of the panels
    stages: Int64  # 0, then the dimensions after which a tile is tested
    scale: float  # of squared distances in that space
    rounding: float  # the most error of a squared distance there, as a share of |p|^2 + |q|^2
    panels: Float32  # (panels, dims, 16): -2 p
    terms: Float32  # (panels, stages, 16): |p|^2, then -2 |rest of p| after each stage


@brief_kernel
def largest_offset(values: Float64, centre: Float64) -> float:
    largest = np.int64(
        0
    )  # positive floats are ordered as their bits, and integers' maxima vectorise
    for n in range(values.shape[0]):
        for i in range(centre.size):
            largest = max(largest, np.float64(abs(values[n, i] - centre[i])).view(np.int64))
    return np.int64(largest).view(np.float64)


@brief_kernel
def standardise(values: Float64, centre: Float64, factor: float, out: Float32) -> None:
    for n in range(values.shape[0]):
        for i in range(centre.size):
            out[n, i] = (values[n, i] - centre[i]) * factor


@kernel
def fill_panels(index: Index, coordinates: Float32) -> None:
    count, stages = index.labels.size, index.stages
    for panel in range(index.panels.shape[0]):
        columns, terms = index.panels[panel], index.terms[panel]
        for lane in range(16):
            row = coordinates[index.labels[min(16 * panel + lane, count - 1)]]
            for i in range(columns.shape[0]):
                columns[i, lane] = np.float32(-2) * row[i]
        squares = splat16(0.0)
        for stage in range(stages.size - 1, 0, -1):
            store(terms, (stage, 0), 0.0 - simd.sqrt(squares))
            for i in range(stages[stage - 1], stages[stage]):
                squares += load16(columns, (i, 0)) * load16(columns, (i, 0))
        store(terms, (0, 0), squares * (0.25 * (1 - index.rounding)))
        for lane in range(count - 16 * panel, 16):
            terms[0, lane] = math.inf


@inline
def _squared_distance(query: Floats, point: Floats) -> float:
    distance = 0.0
    for i in range(query.size):
        distance += (np.float64(query[i]) - np.float64(point[i])) ** 2
    return distance


@inline
def _compare_all(queries: Floats, points: Floats, labels: Int64, distances: Float64) -> float:
    """Measure every pair, and return the distances' sum, which shows any NaN or infinity."""
    total = 0.0
    for first in range(0, points.shape[0], _CACHED_POINTS):
        block = points[first : first + _CACHED_POINTS]
        for q in range(queries.shape[0]):
            best, least = labels[q], distances[q]
            for n in range(block.shape[0]):
                distance = _squared_distance(queries[q], block[n])
                best, least = (first + n, distance) if distance < least else (best, least)
                total += distance
            labels[q], distances[q] = best, least
    return total


@kernel
def compare_singles(queries: Float32, points: Float32, labels: Int64, distances: Float64) -> float:
    return _compare_all(queries, points, labels, distances)


@kernel
def compare_doubles(queries: Float64, points: Float64, labels: Int64, distances: Float64) -> float:
    return _compare_all(queries, points, labels, distances)


@inline
def _any_may_win(tile: Tile, rest: simd.Vector, query_rests: Float32, limits: Float32) -> bool:
    a = tile[0] + rest * query_rests[0] - limits[0]
    b = tile[1] + rest * query_rests[1] - limits[1]
    c = tile[2] + rest * query_rests[2] - limits[2]
    a = simd.minimum(a, tile[3] + rest * query_rests[3] - limits[3])
    b = simd.minimum(b, tile[4] + rest * query_rests[4] - limits[4])
    c = simd.minimum(c, tile[5] + rest * query_rests[5] - limits[5])
    return simd.less_bits(simd.minimum(simd.minimum(a, b), c), 0.0) != 0


@inline
def _measure_query(query: Float32, stages: Int64, row: int, rests: Float32) -> float:
    """Note the length of what remains after each stage, and return the whole squared length."""
    squares = np.float32(0)
    for stage in range(stages.size - 1, 0, -1):
        rests[stage, row] = math.sqrt(squares)
        part = query[stages[stage - 1] : stages[stage]]
        for i in range(part.size):
            squares += part[i] * part[i]
    return float(squares)


@kernel
def search(
    index: Index,
    start: int,
    stop: int,
    queries: Float64,
    coordinates: Float32,
    chosen: Int64,
    work: Float32,
    labels: Int64,
    distances: Float64,
) -> None:
    """Improve the `chosen` queries' labels and squared distances with panels `start` to `stop`.

    `work` has 16 columns, and a row for each query of a tile, two more, and one for each stage.
    """
    stages, count = index.stages, chosen.size
    limits, allowances, rests = work[TILE_ROWS], work[TILE_ROWS + 1], work[TILE_ROWS + 2 :]
    for first in range(0, count, TILE_ROWS):
        i0, i1, i2, i3, i4, i5 = consecutive_rows(first, count)
        rows = chosen[i0], chosen[i1], chosen[i2], chosen[i3], chosen[i4], chosen[i5]
        for row in range(TILE_ROWS):
            q = chosen[min(first + row, count - 1)]
            squares = _measure_query(coordinates[q], stages, row, rests)
            allowances[row] = 1e-30 + (index.rounding - 1) * squares
            limits[row] = min(distances[q] * index.scale, 1e30) + allowances[row]
        for row in range(count - first, TILE_ROWS):
            limits[row] = -1e30
        for panel in range(start, stop):
            tile = fill_tile(load16(index.terms, (panel, 0, 0)))
            for stage in range(1, stages.size):
                tile = accumulate_tile(
                    tile, coordinates, rows, index.panels[panel], stages[stage - 1], stages[stage]
                )
                if not _any_may_win(
                    tile, load16(index.terms, (panel, stage, 0)), rests[stage], limits
                ):
                    break
            else:
                store_tile(work, 0, 0, tile)
                for row in range(min(TILE_ROWS, count - first)):
                    q, partial = chosen[first + row], load16(work, (row, 0))
                    bits = simd.less_bits(partial, limits[row])
                    if not bits:
                        continue
                    # The likeliest comes first, and then rules most of the others out.
                    likeliest = bits & ~simd.less_bits(-simd.lane_max(0.0 - partial), partial)
                    while bits:
                        lane, likeliest = simd.lowest_bit(likeliest or bits), 0
                        label = index.labels[16 * panel + lane]
                        distance = _squared_distance(queries[q], index.points[label])
                        if (distance, label) < (distances[q], labels[q]):
                            distances[q], labels[q] = distance, label
                        limits[row] = min(distances[q] * index.scale, 1e30) + allowances[row]
                        bits &= ~(1 << lane) & simd.less_bits(partial, limits[row])
