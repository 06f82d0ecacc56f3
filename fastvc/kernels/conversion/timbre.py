"""The per-frame steps of the `gmm` timbre method, before and after its regression."""

from typing import NamedTuple

from fastvc.arrays import Float32, Float64
from fastvc.kernels.jit import brief_kernel, helper, inline, kernel
from fastvc.kernels.linear import multiply
from fastvc.kernels.simd import load8, store

N_CEPSTRA = 32  # c0, then the 31 that give the shape
N_SHAPES = N_CEPSTRA - 1
STRIDE = 2  # neighbouring frames are nearly the same, so training and files take every other one
SPEECH_REACH_FRAMES = 30  # sound within 150 ms of a voiced frame is taken for speech
MAX_WARP = 0.14
_WARP_PER_NAT = 0.14  # higher voices come from shorter vocal tracts
_MEAN_PRIOR_FRAMES = 40.0
_CENTRED, _WARPED_LESS, _WARPED_MORE = range(3)  # the rows of a normaliser's `work`


class Calibration(NamedTuple):
    """What turns a generated trajectory into an envelope."""

    scales: Float32  # with `offsets`, restores the target's global variance
    offsets: Float32
    level_weights: Float32  # of 1 and the source's shape


class Normaliser(NamedTuple):
    """Brings an unknown speaker's cepstra near the target's. `warps` is empty for a known one."""

    warps: Float32  # (steps, N_CEPSTRA, N_CEPSTRA), from -MAX_WARP to MAX_WARP
    prior_mean: Float32
    work: Float32  # (3, N_CEPSTRA)


@helper
def normalise_frame(
    normaliser: Normaliser, cepstrum: Float32, sums: Float64, register_offset: float, out: Float32
) -> None:
    """Take away the speaker's running mean, and warp by the length that their pitch suggests."""
    work, steps = normaliser.work, normaliser.warps.shape[0] - 1
    scale = 1 / (sums[N_CEPSTRA] + _MEAN_PRIOR_FRAMES)
    for i in range(N_CEPSTRA):
        work[_CENTRED, i] = (
            cepstrum[i] - (sums[i] + _MEAN_PRIOR_FRAMES * normaliser.prior_mean[i]) * scale
        )
    alpha = _WARP_PER_NAT * register_offset
    position = min(max(0.5 + 0.5 * alpha / MAX_WARP, 0.0), 0.9999) * steps
    below = int(position)
    multiply(work[_CENTRED], normaliser.warps[below], work[_WARPED_LESS])
    multiply(work[_CENTRED], normaliser.warps[below + 1], work[_WARPED_MORE])
    for i in range(N_CEPSTRA):
        out[i] = work[_WARPED_LESS, i] + (position - below) * (
            work[_WARPED_MORE, i] - work[_WARPED_LESS, i]
        )


@kernel
def normalise_frames(
    normaliser: Normaliser, cepstra: Float32, sums: Float64, register_offsets: Float64, out: Float32
) -> None:
    for t in range(cepstra.shape[0]):
        normalise_frame(normaliser, cepstra[t], sums[t], register_offsets[t], out[t])


@brief_kernel
def stack_deltas(cepstra: Float32, first: int, stride: int, out: Float32) -> None:
    """Fill `out` with the shapes from row `first` on, each followed by its delta per frame."""
    last = cepstra.shape[0] - 1
    for row in range(out.shape[0]):
        t = first + row
        before, after = max(t - 1, 0), min(t + 1, last)
        scale = 1 / (stride * max(after - before, 1))
        for block in range(0, N_SHAPES, 8):
            i = min(block, N_SHAPES - 8)
            store(out, (row, i), load8(cepstra, (t, i + 1)))
            delta = load8(cepstra, (after, i + 1)) - load8(cepstra, (before, i + 1))
            store(out, (row, N_SHAPES + i), delta * scale)


@inline
def calibrate_frame(
    calibration: Calibration, shape: Float64, source: Float32, heard_c0: float, out: Float32
) -> None:
    """The envelope of a generated `shape`, from the `source` row that the mixture was given."""
    level = calibration.level_weights[0]
    for i in range(1, N_CEPSTRA):
        out[i] = shape[i - 1] * calibration.scales[i] + calibration.offsets[i]
        level += calibration.level_weights[i] * source[i]
    out[0] = heard_c0 + level


@brief_kernel
def calibrate_frames(
    calibration: Calibration, shapes: Float64, source: Float32, heard: Float32, out: Float32
) -> None:
    for t in range(out.shape[0]):
        calibrate_frame(calibration, shapes[t], source[t], heard[t, 0], out[t])
