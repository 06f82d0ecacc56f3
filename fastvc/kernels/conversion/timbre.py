"""The per-frame steps of timbre conversion that lie between analysis, regression and filtering."""

import math
from typing import NamedTuple

from fastvc.arrays import Float32, Float64
from fastvc.kernels import simd
from fastvc.kernels.conversion.headroom import Headroom, follow_headroom, follow_levels
from fastvc.kernels.jit import brief_kernel, helper, inline, kernel, plain
from fastvc.kernels.linear import multiply
from fastvc.kernels.simd import lane_sum, load8, splat8, store
from fastvc.kernels.vector_math import exp

N_CEPSTRA = 32  # c0, then the 31 that give the shape
N_SHAPES = N_CEPSTRA - 1
STRIDE = 2  # neighbouring frames are nearly the same, so training and files take every other one
SPEECH_REACH_FRAMES = 30  # sound within 150 ms of a voiced frame is taken for speech
MAX_WARP = 0.14
_FADE_FRAMES = 30
_WARP_PER_NAT = 0.14  # higher voices come from shorter vocal tracts
_MEAN_PRIOR_FRAMES = 40.0
_MAX_LEVEL_CHANGE = 0.7  # 6 dB


class Finish(NamedTuple):
    """What turns a generated trajectory into a filter."""

    scales: Float32  # with `offsets`, restores the target's global variance
    offsets: Float32
    level_weights: Float32  # of 1 and the source's shape
    cosines: Float32  # (N_CEPSTRA, points): from cepstra to log powers
    widths: Float32  # of the points in Hz; zero beyond the audio's band
    analysis: Float32  # (points, N_CEPSTRA): from log powers to cepstra
    headroom: Headroom
    work: Float32  # (3, points)


class Normaliser(NamedTuple):
    """Brings an unknown speaker's cepstra near the target's. `warps` is empty for a known one."""

    warps: Float32  # (steps, N_CEPSTRA, N_CEPSTRA), from -MAX_WARP to MAX_WARP
    prior_mean: Float32
    target_log_f0: float
    work: Float32  # (3, N_CEPSTRA)


@helper
def normalise_frame(
    normaliser: Normaliser, cepstrum: Float32, sums: Float64, own_log_f0: float, out: Float32
) -> None:
    """Take away the speaker's running mean, and warp by the length that their pitch suggests."""
    work, steps = normaliser.work, normaliser.warps.shape[0] - 1
    scale = 1 / (sums[N_CEPSTRA] + _MEAN_PRIOR_FRAMES)
    for i in range(N_CEPSTRA):
        work[0, i] = cepstrum[i] - (sums[i] + _MEAN_PRIOR_FRAMES * normaliser.prior_mean[i]) * scale
    alpha = _WARP_PER_NAT * (own_log_f0 - normaliser.target_log_f0)
    position = min(max(0.5 + 0.5 * alpha / MAX_WARP, 0.0), 0.9999) * steps
    below = int(position)
    multiply(work[0], normaliser.warps[below], work[1])
    multiply(work[0], normaliser.warps[below + 1], work[2])
    for i in range(N_CEPSTRA):
        out[i] = work[1, i] + (position - below) * (work[2, i] - work[1, i])


@kernel
def normalise_frames(
    normaliser: Normaliser, cepstra: Float32, sums: Float64, own_log_f0: Float32, out: Float32
) -> None:
    for t in range(cepstra.shape[0]):
        normalise_frame(normaliser, cepstra[t], sums[t], own_log_f0[t], out[t])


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
def presence(frames_from_voice: float) -> float:
    """1 for speech, fading to 0 in pauses, whose noise is left as it is."""
    return min(max(1 - (frames_from_voice - SPEECH_REACH_FRAMES) / _FADE_FRAMES, 0.0), 1.0)


@inline
def _power_keeping_gain(finish: Finish, least_headroom: float) -> float:
    """The log gain that undoes a change's effect on the power of the points with such headroom."""
    before = after = splat8(1e-30)
    for i in range(0, finish.widths.size, 8):
        counts = simd.minimum(load8(finish.headroom.most_gains, i) - least_headroom, 1.0)
        log_power, width = load8(finish.work, (0, i)), load8(finish.widths, i) * counts
        before += exp(log_power) * width
        after += exp(log_power + load8(finish.work, (1, i))) * width
    return math.log(lane_sum(before) / lane_sum(after))


@inline
def _keep_noise_down(finish: Finish, gain: float, change: Float32) -> float:
    """Take out of `change` what passes the headroom at this overall gain. Return the new gain."""
    gains, excesses, worst = finish.work[1], finish.work[2], splat8(0.0)
    for i in range(0, gains.size, 8):
        excess = simd.maximum(load8(gains, i) + gain - load8(finish.headroom.most_gains, i), 0.0)
        store(excesses, i, excess)
        worst = simd.maximum(worst, excess)
    if simd.lane_max(worst) == 0:
        return gain
    multiply(excesses, finish.analysis, gains)
    for i in range(1, N_CEPSTRA):
        change[i] -= gains[i]
    multiply(change, finish.cosines, gains)
    return _power_keeping_gain(finish, -1.0)


@inline
def compose_change(
    finish: Finish,
    shape: Float64,
    source: Float32,
    current: Float32,
    amount: float,
    is_voiced: bool,
    out: Float32,
) -> None:
    """The cepstrum of the filter that takes the `current` envelope by `amount` toward `shape`."""
    level = finish.level_weights[0]
    out[0] = 0.0
    for i in range(1, N_CEPSTRA):
        out[i] = amount * (shape[i - 1] * finish.scales[i] + finish.offsets[i] - current[i])
        level += finish.level_weights[i] * source[i]
    multiply(current, finish.cosines, finish.work[0])
    multiply(out, finish.cosines, finish.work[1])
    gain = _keep_noise_down(finish, _power_keeping_gain(finish, 0.0), out)
    # The frame keeps its power, but for the target's habits of stress. Noise never gains.
    level = min(max(level, -_MAX_LEVEL_CHANGE), _MAX_LEVEL_CHANGE if is_voiced else 0.0)
    out[0] = 0.5 * gain + amount * level


@kernel
def compose_changes(
    finish: Finish,
    shapes: Float64,
    source: Float32,
    current: Float32,
    powers: Float32,
    f0_hz: Float32,
    strength: float,
    out: Float32,
) -> None:
    """`compose_change` for rows that are STRIDE frames apart, whose log `powers` were heard."""
    distance = math.inf
    for t in range(f0_hz.size - 1, -1, -1):
        out[t, 0] = distance = 0.0 if f0_hz[t] > 0 else distance + STRIDE
        if t % 2 == 0:  # a rough pass backwards, so that the first rows know their headroom too
            follow_levels(finish.headroom, powers[t], f0_hz[t] > 0, plain(2 * STRIDE))
    distance = math.inf
    for t in range(f0_hz.size):
        distance = min(distance + STRIDE, out[t, 0])
        follow_headroom(finish.headroom, powers[t], f0_hz[t] > 0, plain(STRIDE))
        amount = strength * presence(distance)
        compose_change(finish, shapes[t], source[t], current[t], amount, f0_hz[t] > 0, out[t])
