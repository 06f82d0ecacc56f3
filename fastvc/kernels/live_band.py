"""Noticing, as a stream goes on, that its sound is telephone speech at a higher rate."""

from typing import NamedTuple

from fastvc.arrays import Float32, Float64
from fastvc.kernels.jit import helper, inline
from fastvc.kernels.linear import copy, multiply

_INSIDE, _OUTSIDE, _VOICED_FRAMES, _IS_NARROW = range(4)
_INSIDE_HZ, _OUTSIDE_HZ = 2800, 4400
_CLIFF_NATS = 7.0  # 30 dB between the two sides' peaks
_DECAY_NATS = 0.005  # of the peaks, for each voiced frame
_LEAST_FRAMES = 30


class Band(NamedTuple):
    transforms: Float32  # from log powers to cepstra, for the full band and for the telephone's
    widths: Float32  # likewise, the weights with which a frame's power is kept
    state: Float64  # starts as (-inf, -inf, 0, 0)


@helper
def follow_band(
    band: Band, points_hz: Float32, powers: Float32, is_voiced: bool, widths: Float32
) -> None:
    """Take in a frame's log powers, and give `widths` the values that suit the sound."""
    state, decay = band.state, _DECAY_NATS * is_voiced
    inside, outside = state[_INSIDE] - decay, state[_OUTSIDE] - decay
    for point in range(points_hz.size // 2, points_hz.size):
        if points_hz[point] > _OUTSIDE_HZ:
            outside = max(outside, powers[point])
        elif points_hz[point] > _INSIDE_HZ:
            inside = max(inside, powers[point])
    state[_INSIDE], state[_OUTSIDE] = inside, outside
    state[_VOICED_FRAMES] += is_voiced
    is_narrow = int(state[_VOICED_FRAMES] > _LEAST_FRAMES and inside > outside + _CLIFF_NATS)
    if is_narrow != state[_IS_NARROW]:
        state[_IS_NARROW] = is_narrow
        copy(band.widths[is_narrow], widths)


@inline
def to_cepstrum(band: Band, powers: Float32, out: Float32) -> None:
    multiply(powers, band.transforms[int(band.state[_IS_NARROW])], out)
