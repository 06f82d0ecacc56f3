"""The two steps of EM for Gaussian mixtures, over one block of rows.

Both densities are sums of squared, whitened differences. Unlike the expanded quadratic, that form
keeps float32 accurate for narrow components. Statistics are summed in float64.
"""

import numpy as np

from fastvc.arrays import Float32, Float64, Int64, UInt8
from fastvc.kernels import simd
from fastvc.kernels.jit import helper, inline, kernel
from fastvc.kernels.linear import TILE_ROWS, accumulate_tile, consecutive_rows, fill_tile
from fastvc.kernels.simd import lane_sum, load8, load16, splat8, splat16, store
from fastvc.kernels.vector_math import exp

IMPOSSIBLE = -1e30
NEGLIGIBLE = 2e-5  # a responsibility below this adds nothing to the statistics
GATHERED_ROWS = 128  # rows whose products are summed in float32 before they join the total
_NATS_PER_SKIP = 12.0


@kernel
def diagonal_log_joint(
    x: Float32, scales: Float32, offsets: Float32, constants: Float32, out: Float32
) -> None:
    """out[n, k] = constants[k] - |x[n] * scale[k] + offset[k]|^2, in panels of 16 components."""
    panels, dims, _ = scales.shape
    last = x.shape[0] - 1
    for panel in range(panels):
        constant = load16(constants, 16 * panel)
        for n0 in range(0, last + 1, 4):
            n1, n2, n3 = min(n0 + 1, last), min(n0 + 2, last), min(n0 + 3, last)
            a = b = c = d = constant
            for i in range(dims):
                scale, offset = load16(scales, (panel, i, 0)), load16(offsets, (panel, i, 0))
                z = scale * x[n0, i] + offset
                a -= z * z
                z = scale * x[n1, i] + offset
                b -= z * z
                z = scale * x[n2, i] + offset
                c -= z * z
                z = scale * x[n3, i] + offset
                d -= z * z
            store(out, (n0, 16 * panel), a)
            store(out, (n1, 16 * panel), b)
            store(out, (n2, 16 * panel), c)
            store(out, (n3, 16 * panel), d)


@kernel
def diagonal_distances(x: Float64, means: Float64, scales: Float64, out: Float64) -> None:
    """out[n, k] = |(x[n] - means[k]) * scales[k]|^2, for what float32 cannot resolve."""
    for n in range(x.shape[0]):
        for k in range(means.shape[0]):
            total = 0.0
            for i in range(x.shape[1]):
                total += ((x[n, i] - means[k, i]) * scales[k, i]) ** 2
            out[n, k] = total


@kernel
def full_log_joint(
    x: Float32,
    factors: Float32,
    offsets: Float32,
    constants: Float32,
    skips: UInt8,
    chosen: Int64,
    out: Float32,
) -> None:
    """out[n, k] = constants[k] - |x[n] @ factor[k] + offset[k]|^2 for upper triangular factors.

    Where `skips[n, k]` is positive, it counts down and the pair is taken as impossible.
    """
    components, panels, dims, _ = factors.shape
    for n in range(x.shape[0]):
        for k in range(0, out.shape[1], 16):
            store(out, (n, k), splat16(IMPOSSIBLE))
    for k in range(components):
        count = 0
        for n in range(x.shape[0]):
            chosen[count] = n
            count += skips[n, k] == 0
            skips[n, k] -= skips[n, k] > 0
        for first in range(0, count, TILE_ROWS):
            i0, i1, i2, i3, i4, i5 = consecutive_rows(first, count)
            rows = chosen[i0], chosen[i1], chosen[i2], chosen[i3], chosen[i4], chosen[i5]
            s0 = s1 = s2 = s3 = s4 = s5 = splat16(0.0)
            for panel in range(panels):
                tile = fill_tile(load16(offsets, (k, 16 * panel)))
                stop = min(16 * panel + 16, dims)
                z0, z1, z2, z3, z4, z5 = accumulate_tile(tile, x, rows, factors[k, panel], 0, stop)
                s0, s1, s2 = s0 + z0 * z0, s1 + z1 * z1, s2 + z2 * z2
                s3, s4, s5 = s3 + z3 * z3, s4 + z4 * z4, s5 + z5 * z5
            for row, squares in enumerate((s0, s1, s2, s3, s4, s5)):
                out[rows[row], k] = constants[k] - lane_sum(squares)


@inline
def _largest(row: Float32) -> float:
    best = load8(row, 0)
    for k in range(8, row.size, 8):
        best = simd.maximum(best, load8(row, k))
    return simd.lane_max(best)


@kernel
def schedule_skips(log_joint: Float32, most: int, skips: UInt8) -> None:
    """Let a component rest from a row for more iterations the further it is from mattering."""
    for n in range(skips.shape[0]):
        best = _largest(log_joint[n])
        for k in range(skips.shape[1]):
            rest = min((best - log_joint[n, k]) * np.float32(1 / _NATS_PER_SKIP), np.float32(most))
            skips[n, k] = np.uint8(rest) if log_joint[n, k] > 0.5 * IMPOSSIBLE else skips[n, k]


@kernel
def softmax_rows(log_joint: Float32, log_totals: Float64) -> None:
    """Turn each row into responsibilities in place, and note the log of its sum."""
    for n in range(log_joint.shape[0]):
        row = log_joint[n]
        best, total = _largest(row), splat8(0.0)
        for k in range(0, row.size, 8):
            share = exp(simd.maximum(load8(row, k) - best, -60.0))
            store(row, k, share)
            total += share
        scale = 1 / lane_sum(total)
        for k in range(0, row.size, 8):
            store(row, k, load8(row, k) * scale)
        log_totals[n] = best - np.log(np.float64(scale))


@kernel
def add_diagonal_statistics(x: Float32, shares: Float32, powers: Float64, sums: Float64) -> None:
    """sums[k] += shares[n, k] * (x[n], x[n]^2, 1). `powers` is scratch space for that row."""
    dims = x.shape[1]
    powers[2 * dims] = 1.0
    for n in range(x.shape[0]):
        for i in range(dims):
            powers[i] = x[n, i]
            powers[dims + i] = powers[i] * powers[i]
        for block in range(0, shares.shape[1], 48):
            bits = 0
            for k in range(block, min(block + 48, shares.shape[1]), 16):
                bits |= simd.less_bits(NEGLIGIBLE, load16(shares, (n, k))) << (k - block)
            while bits:
                k = block + simd.lowest_bit(bits)
                bits &= bits - 1
                share, row = np.float64(shares[n, k]), sums[k]
                for i in range(powers.size):
                    row[i] += share * powers[i]


@helper
def _add_scatter(
    columns: Float32, panels: Float32, count: int, work: Float32, out: Float64
) -> None:
    """Add the lower triangle of the gathered rows' outer products to `out`."""
    dims = out.shape[0]
    for first in range(0, dims, TILE_ROWS):
        rows = consecutive_rows(first, dims)
        for panel in range(rows[5] // 16 + 1):
            tile = accumulate_tile(fill_tile(splat16(0.0)), columns, rows, panels[panel], 0, count)
            for row in range(min(TILE_ROWS, dims - first)):
                store(work, 0, tile[row])
                target = out[first + row, 16 * panel :]
                for i in range(16):
                    target[i] += work[i]


@kernel
def add_full_statistics(
    x: Float32,
    shares: Float32,
    centres: Float32,
    columns: Float32,
    panels: Float32,
    work: Float32,
    counts: Float64,
    sums: Float64,
    scatters: Float64,
) -> None:
    """Add each component's weight, and its first and second moments about its centre."""
    dims = x.shape[1]
    for k in range(centres.shape[0]):
        count = 0
        for n in range(x.shape[0]):
            share = shares[n, k]
            if share <= NEGLIGIBLE:
                continue
            counts[k] += share
            for i in range(dims):
                work[16 + i] = x[n, i] - centres[k, i]
                sums[k, i] += share * work[16 + i]
            for i in range(dims):
                columns[i, count] = share * work[16 + i]
            for panel in range(panels.shape[0]):
                store(panels, (panel, count, 0), load16(work, 16 + 16 * panel))
            count += 1
            if count == GATHERED_ROWS:
                _add_scatter(columns, panels, count, work, scatters[k])
                count -= GATHERED_ROWS
        if count:
            _add_scatter(columns, panels, count, work, scatters[k])


@kernel
def invert_factors(lower: Float64, out: Float64) -> None:
    """out[k] = inverse(lower[k]).T, by forward substitution."""
    dims = lower.shape[1]
    for k in range(lower.shape[0]):
        for i in range(dims):
            row = out[k, i]
            for j in range(i):
                row[j] = 0.0
            for j in range(i, dims):
                known, solved = lower[k, j, i:j], row[i:j]
                total = 1.0 if i == j else 0.0
                for m in range(j - i):
                    total -= known[m] * solved[m]
                row[j] = total / lower[k, j, j]


@kernel
def seed_gains(points: Float32, centre: Float32, nearest: Float32, out: Float32) -> float:
    """One k-means++ trial: each point's squared distance if `centre` joins, and their total.

    `points` has one dimension per row.
    """
    total = 0.0
    for n in range(0, points.shape[1], 16):
        distance = splat16(0.0)
        for i in range(points.shape[0]):
            difference = load16(points, (i, n)) - centre[i]
            distance += difference * difference
        distance = simd.minimum(distance, load16(nearest, n))
        store(out, n, distance)
        total += lane_sum(distance)
    return total
