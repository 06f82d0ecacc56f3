"""Noticing, as a stream goes on, that its sound is telephone speech or muffled."""

from typing import NamedTuple

from fastvc.arrays import Float32, Float64
from fastvc.kernels.jit import brief_kernel, helper, inline
from fastvc.kernels.linear import copy, multiply

_INSIDE, _OUTSIDE, _VOICED_FRAMES, _CHOICE = range(4)
_INSIDE_HZ, _OUTSIDE_HZ = 2800, 4400
_CLIFF_NATS = 7.0  # 30 dB between the two sides' peaks
_DECAY_NATS = 0.005  # of the peaks, for each voiced frame
_LEAST_FRAMES = 30
TELEPHONE_POINTS = 52  # 3 kHz: the least that ordinary speech covers
MUFFLED_STEP_POINTS = 4
_MUFFLED_NATS = 11.5  # 50 dB between the strongest peak and all above the telephone's band
_SLOPE_NATS = 7.0  # further below the strongest peak, a muffled sound says little of the voice


class Band(NamedTuple):
    """Its choices are the full band, the telephone's, and each multiple of MUFFLED_STEP_POINTS."""

    transforms: Float32  # from log powers to cepstra
    widths: Float32  # likewise, the weights with which a frame's power is kept
    state: Float64  # starts as (-inf, -inf, 0, 0)


@brief_kernel
def unmuffled_points(peaks: Float32) -> int:
    """From each point's peak log power, how many points lie below a low-pass filter's slope."""
    strongest = treble = peaks[-1]
    for point in range(peaks.size):
        strongest = max(strongest, peaks[point])
        treble = max(treble, peaks[point]) if point >= TELEPHONE_POINTS else treble
    if treble > strongest - _MUFFLED_NATS:
        return peaks.size
    count = TELEPHONE_POINTS
    while count > MUFFLED_STEP_POINTS and peaks[count - 1] < strongest - _SLOPE_NATS:
        count -= MUFFLED_STEP_POINTS
    return count


@helper
def follow_band(
    band: Band,
    points_hz: Float32,
    powers: Float32,
    peaks: Float32,
    is_voiced: bool,
    widths: Float32,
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
    choice = 0
    if state[_VOICED_FRAMES] > _LEAST_FRAMES:
        count = unmuffled_points(peaks)
        is_narrow = inside > outside + _CLIFF_NATS
        choice = 1 + count // MUFFLED_STEP_POINTS if count < peaks.size else int(is_narrow)
    if choice != state[_CHOICE]:
        state[_CHOICE] = choice
        copy(band.widths[choice], widths)


@inline
def to_cepstrum(band: Band, powers: Float32, out: Float32) -> None:
    multiply(powers, band.transforms[int(band.state[_CHOICE])], out)
