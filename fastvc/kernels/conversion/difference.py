"""The filter that takes the envelope which audio has to the one which is wanted."""

import math
from typing import NamedTuple

from fastvc.arrays import Float32
from fastvc.kernels import simd
from fastvc.kernels.conversion.headroom import Headroom, follow_headroom, follow_levels
from fastvc.kernels.conversion.timbre import SPEECH_REACH_FRAMES, STRIDE
from fastvc.kernels.jit import inline, kernel, plain
from fastvc.kernels.linear import multiply
from fastvc.kernels.simd import lane_sum, load8, splat8, store
from fastvc.kernels.vector_math import exp

_FADE_FRAMES = 30
_MAX_LEVEL_CHANGE = 0.7  # 6 dB
_LOG_POWERS, _GAINS, _EXCESSES = range(3)  # the rows of `work`


class FilterDesigner(NamedTuple):
    cosines: Float32  # (cepstra, points): from cepstra to log powers
    widths: Float32  # of the points in Hz; zero beyond the audio's band
    analysis: Float32  # (points, cepstra): from log powers to cepstra
    headroom: Headroom
    work: Float32  # (3, points)


@inline
def presence(frames_from_voice: float) -> float:
    """1 for speech, fading to 0 in pauses, whose noise is left as it is."""
    return min(max(1 - (frames_from_voice - SPEECH_REACH_FRAMES) / _FADE_FRAMES, 0.0), 1.0)


@inline
def _power_keeping_gain(designer: FilterDesigner, least_headroom: float) -> float:
    """The log gain that undoes a change's effect on the power of the points with such headroom."""
    before = after = splat8(1e-30)
    for i in range(0, designer.widths.size, 8):
        counts = simd.minimum(load8(designer.headroom.most_gains, i) - least_headroom, 1.0)
        log_power, width = (
            load8(designer.work, (_LOG_POWERS, i)),
            load8(designer.widths, i) * counts,
        )
        before += exp(log_power) * width
        after += exp(log_power + load8(designer.work, (_GAINS, i))) * width
    return math.log(lane_sum(before) / lane_sum(after))


@inline
def _keep_noise_down(designer: FilterDesigner, gain: float, change: Float32) -> float:
    """Take out of `change` what passes the headroom at this overall gain. Return the new gain."""
    gains, excesses, worst = designer.work[_GAINS], designer.work[_EXCESSES], splat8(0.0)
    for i in range(0, gains.size, 8):
        excess = simd.maximum(load8(gains, i) + gain - load8(designer.headroom.most_gains, i), 0.0)
        store(excesses, i, excess)
        worst = simd.maximum(worst, excess)
    if simd.lane_max(worst) == 0:
        return gain
    multiply(excesses, designer.analysis, gains)
    for i in range(1, change.size):
        change[i] -= gains[i]
    multiply(change, designer.cosines, gains)
    return _power_keeping_gain(designer, -1.0)


@inline
def compose_change(
    designer: FilterDesigner,
    wanted: Float32,
    heard_c0: float,
    current: Float32,
    amount: float,
    is_voiced: bool,
    out: Float32,
) -> None:
    """The cepstrum of the filter that takes the `current` envelope by `amount` toward `wanted`."""
    out[0] = 0.0
    for i in range(1, out.size):
        out[i] = amount * (wanted[i] - current[i])
    multiply(current, designer.cosines, designer.work[_LOG_POWERS])
    multiply(out, designer.cosines, designer.work[_GAINS])
    gain = _keep_noise_down(designer, _power_keeping_gain(designer, 0.0), out)
    # The frame keeps its power, but for the target's habits of stress. Noise never gains.
    level = min(
        max(wanted[0] - heard_c0, -_MAX_LEVEL_CHANGE), _MAX_LEVEL_CHANGE if is_voiced else 0.0
    )
    out[0] = 0.5 * gain + amount * level


@kernel
def compose_changes(
    designer: FilterDesigner,
    wanted: Float32,
    heard: Float32,
    current: Float32,
    powers: Float32,
    f0_hz: Float32,
    strengths: Float32,
    needs_voice: bool,
    out: Float32,
) -> None:
    """`compose_change` for rows that are STRIDE frames apart, whose log `powers` were heard.

    With `needs_voice`, only what is near a voiced frame is taken for speech.
    """
    distance = math.inf
    for t in range(f0_hz.size - 1, -1, -1):
        out[t, 0] = distance = 0.0 if f0_hz[t] > 0 else distance + STRIDE
        if t % 2 == 0:  # a rough pass backwards, so that the first rows know their headroom too
            follow_levels(designer.headroom, powers[t], f0_hz[t] > 0, plain(2 * STRIDE))
    distance = math.inf
    for t in range(f0_hz.size):
        distance = min(distance + STRIDE, out[t, 0])
        follow_headroom(designer.headroom, powers[t], f0_hz[t] > 0, plain(STRIDE))
        amount = strengths[t] * (presence(distance) if needs_voice else 1.0)
        compose_change(designer, wanted[t], heard[t, 0], current[t], amount, f0_hz[t] > 0, out[t])
