"""Small dense products, shaped to stay in registers."""

from fastvc.arrays import Float32
from fastvc.kernels.jit import brief_kernel, helper, inline
from fastvc.kernels.simd import Vector, lane_sum, load8, load16, splat8, splat16, store

TILE_ROWS = 6  # 6 x 16 sums fill twelve of AVX2's sixteen registers
TILE_COLUMNS = 16
Rows = tuple[int, int, int, int, int, int]
Tile = tuple[Vector, Vector, Vector, Vector, Vector, Vector]


@inline
def fill_tile(row: Vector) -> Tile:
    return row, row, row, row, row, row


@inline
def accumulate_tile(
    tile: Tile, left: Float32, rows: Rows, panel: Float32, start: int, stop: int, column: int = 0
) -> Tile:
    """Add `left[rows, start:stop] @ panel[start:stop, column:]` to a 6 x 16 tile."""
    t0, t1, t2, t3, t4, t5 = tile
    r0, r1, r2 = left[rows[0], start:stop], left[rows[1], start:stop], left[rows[2], start:stop]
    r3, r4, r5 = left[rows[3], start:stop], left[rows[4], start:stop], left[rows[5], start:stop]
    for k in range(stop - start):
        right = load16(panel, (start + k, column))
        t0 += right * r0[k]
        t1 += right * r1[k]
        t2 += right * r2[k]
        t3 += right * r3[k]
        t4 += right * r4[k]
        t5 += right * r5[k]
    return t0, t1, t2, t3, t4, t5


@inline
def store_tile(out: Float32, first: int, column: int, tile: Tile) -> None:
    store(out, (first, column), tile[0])
    store(out, (first + 1, column), tile[1])
    store(out, (first + 2, column), tile[2])
    store(out, (first + 3, column), tile[3])
    store(out, (first + 4, column), tile[4])
    store(out, (first + 5, column), tile[5])


@inline
def consecutive_rows(first: int, count: int) -> Rows:
    """Six rows from `first` on; past the end, the last row repeats."""
    last = count - 1
    return (
        first,
        min(first + 1, last),
        min(first + 2, last),
        min(first + 3, last),
        min(first + 4, last),
        min(first + 5, last),
    )


@helper
def multiply(vector: Float32, matrix: Float32, out: Float32) -> None:
    """out = vector[:rows] @ matrix, whose width is a multiple of 16."""
    rows, width = matrix.shape
    # Several partial sums hide the latency of the multiply-add.
    for column in range(0, width - 16, 32):
        a = b = c = d = splat16(0.0)
        for pair in range(rows >> 1):
            k = 2 * pair
            a += load16(matrix, (k, column)) * vector[k]
            b += load16(matrix, (k, column + 16)) * vector[k]
            c += load16(matrix, (k + 1, column)) * vector[k + 1]
            d += load16(matrix, (k + 1, column + 16)) * vector[k + 1]
        if rows & 1:
            a += load16(matrix, (rows - 1, column)) * vector[rows - 1]
            b += load16(matrix, (rows - 1, column + 16)) * vector[rows - 1]
        store(out, column, a + c)
        store(out, column + 16, b + d)
    if width & 16:
        a = b = splat16(0.0)
        for pair in range(rows >> 1):
            a += load16(matrix, (2 * pair, width - 16)) * vector[2 * pair]
            b += load16(matrix, (2 * pair + 1, width - 16)) * vector[2 * pair + 1]
        if rows & 1:
            a += load16(matrix, (rows - 1, width - 16)) * vector[rows - 1]
        store(out, width - 16, a + b)


@brief_kernel
def multiply_rows(left: Float32, matrix: Float32, out: Float32) -> None:
    """`multiply` for each row of `left`. Unlike BLAS, it starts no threads."""
    count, (inner, width) = left.shape[0], matrix.shape
    tiled = count - count % TILE_ROWS
    for first in range(0, tiled, TILE_ROWS):
        rows = consecutive_rows(first, count)
        for column in range(0, width, TILE_COLUMNS):
            tile = accumulate_tile(fill_tile(splat16(0.0)), left, rows, matrix, 0, inner, column)
            store_tile(out, first, column, tile)
    for row in range(tiled, count):
        multiply(left[row], matrix, out[row])


@inline
def dot(a: Float32, a_start: int, b: Float32, b_start: int, count: int) -> float:
    """The inner product of `count` values, a multiple of 8, from each start."""
    total = splat8(0.0)
    for k in range(count // 8):
        total += load8(a, a_start + 8 * k) * load8(b, b_start + 8 * k)
    return lane_sum(total)


@inline
def copy(source: Float32, out: Float32) -> None:
    """out[:len(source)] = source. Slice assignment would need Numba's allocator."""
    for i in range(source.size):
        out[i] = source[i]
