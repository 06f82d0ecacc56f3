"""Maximum-likelihood parameter generation by a banded Cholesky (LDL') solve.

Four dimensions are solved side by side in float64. Going frame by frame through all of them reads
memory once, and overlaps their divisions.
"""

from fastvc.arrays import Float64
from fastvc.kernels.jit import brief_kernel, inline
from fastvc.kernels.simd import Vector, load_doubles, splat_doubles, store

LANES = 4


def bands_shape(frames: int, dims: int) -> tuple[int, int, int]:
    return frames + 2, -(-dims // LANES), 3 * LANES


@inline
def _terms(
    means: Float64, variances: Float64, t: int, stream: int, d: int
) -> tuple[Vector, Vector]:
    """A precision and its weighted mean; zeros for a window that leaves the signal."""
    frames, streams, _ = means.shape
    if stream >= streams or (stream > 0 and t >= frames - 1):
        return splat_doubles(0.0), splat_doubles(0.0)
    precision = 1.0 / load_doubles(variances, (min(t, variances.shape[0] - 1), stream, d))
    return precision, precision * load_doubles(means, (t, stream, d))


@brief_kernel
def generate(means: Float64, variances: Float64, first: int, bands: Float64, out: Float64) -> None:
    """Solve (W' P W) y = W' P m for the windows (1), (-1/2, 0, 1/2) and (1, -2, 1).

    `means` is (frames, streams, dims), with at least LANES dims. `variances` has that shape, or
    one frame for all. `bands` is scratch space of `bands_shape(frames, count)`, or longer, and
    decides the count of dimensions that are solved, from `first` on.
    """
    frames, _, dims = means.shape
    groups, zero = bands.shape[1], splat_doubles(0.0)
    # What earlier windows and eliminations have added to this row (0) and to the next (1).
    carried = bands[frames:].reshape(-1)
    for at in range(0, 5 * LANES * groups, LANES):
        store(carried, at, zero)
    for t in range(frames):
        for group in range(groups):
            d, at = (
                min(first + LANES * group, dims - LANES),
                5 * LANES * group,
            )  # the last one overlaps
            diagonal0, diagonal1 = load_doubles(carried, at), load_doubles(carried, at + LANES)
            beside0 = load_doubles(carried, at + 2 * LANES)
            right0, right1 = (
                load_doubles(carried, at + 3 * LANES),
                load_doubles(carried, at + 4 * LANES),
            )
            static, static_mean = _terms(means, variances, t, 0, d)
            delta, delta_mean = _terms(means, variances, t + 1, 1, d)
            curve, curve_mean = _terms(means, variances, t + 1, 2, d)
            outer = 0.25 * delta + curve
            beside, far = beside0 - 2.0 * curve, curve - 0.25 * delta
            right = right0 + static_mean - 0.5 * delta_mean + curve_mean
            inverse = 1.0 / (diagonal0 + (static + outer))
            near_factor, far_factor = beside * inverse, far * inverse
            store(bands, (t, group, 0), right * inverse)
            store(bands, (t, group, LANES), near_factor)
            store(bands, (t, group, 2 * LANES), far_factor)
            store(carried, at, diagonal1 + 4.0 * curve - near_factor * beside)
            store(carried, at + LANES, outer - far_factor * far)
            store(carried, at + 2 * LANES, -2.0 * curve - near_factor * far)
            store(carried, at + 3 * LANES, right1 - 2.0 * curve_mean - near_factor * right)
            store(carried, at + 4 * LANES, 0.5 * delta_mean + curve_mean - far_factor * right)
    for at in range(0, 6 * LANES * groups, LANES):
        store(carried, at, zero)
    for t in range(frames - 1, -1, -1):
        for group in range(groups):
            near, far = (
                load_doubles(bands, (t + 1, group, 0)),
                load_doubles(bands, (t + 2, group, 0)),
            )
            y = (
                load_doubles(bands, (t, group, 0))
                - load_doubles(bands, (t, group, 2 * LANES)) * far
            )
            y -= load_doubles(bands, (t, group, LANES)) * near
            store(bands, (t, group, 0), y)
            store(out, (t, min(first + LANES * group, dims - LANES)), y)
