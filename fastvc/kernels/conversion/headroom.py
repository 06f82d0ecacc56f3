"""How far each point of the envelope may be raised without raising it out of its noise.

A point's headroom is how far its peaks stand above its floor. A band that was filtered away has
none: it holds steady noise, or only what leaks from the strongest band.
"""

from typing import NamedTuple

from fastvc.arrays import Float32
from fastvc.kernels import simd
from fastvc.kernels.jit import helper
from fastvc.kernels.simd import lane_max, load8, splat8, store

UNLIMITED_NATS = 1e3
SMOOTHED, PEAKS, FLOORS = range(3)  # the levels
# These are nats of power, of 4.3 dB each.
SILENT_NATS = -28.0
_LEAKAGE_NATS = 15.0  # below the strongest peak
_NOISE_SWING_NATS = 2.5  # steady noise has this much headroom
_PAUSE_NATS = 4.6  # until the level has moved this far, the floors may be the voice's own
_GAIN_PER_HEADROOM = 3.0
_SINK_NATS, _RISE_NATS = 0.015, 0.005  # per frame: of peaks during voice, and floors without it
_SMOOTHED_FRAMES = 12


class Headroom(NamedTuple):
    levels: Float32  # (3, points): log powers
    heard_frames: Float32  # (1,): since there was digital silence
    edge: int  # from this point on, every recording's anti-aliasing filter may have cut the sound
    most_gains: Float32  # of each point's log power


@helper
def follow_levels(headroom: Headroom, powers: Float32, is_voiced: bool, stride: int) -> bool:
    """Take in log powers that stand for `stride` frames. Return whether they counted."""
    levels, loudest = headroom.levels, splat8(-UNLIMITED_NATS)
    for i in range(0, levels.shape[1], 8):
        loudest = simd.maximum(loudest, load8(powers, i))
    if lane_max(loudest) < SILENT_NATS:
        headroom.heard_frames[0] = 0
        return False
    headroom.heard_frames[0] = frames = min(headroom.heard_frames[0] + stride, _SMOOTHED_FRAMES)
    sink, rise = _SINK_NATS * stride * is_voiced, _RISE_NATS * stride * (not is_voiced)
    for i in range(0, levels.shape[1], 8):
        level = load8(levels, (SMOOTHED, i))
        level += (load8(powers, i) - level) * (stride / frames)
        store(levels, (SMOOTHED, i), level)
        if frames == _SMOOTHED_FRAMES:
            store(levels, (PEAKS, i), simd.maximum(load8(levels, (PEAKS, i)) - sink, level))
            store(levels, (FLOORS, i), simd.minimum(load8(levels, (FLOORS, i)) + rise, level))
    return bool(frames == _SMOOTHED_FRAMES)


@helper
def follow_headroom(headroom: Headroom, powers: Float32, is_voiced: bool, stride: int) -> None:
    """`follow_levels`, and then set `most_gains`."""
    if not follow_levels(headroom, powers, is_voiced, stride):
        return
    levels, gains = headroom.levels, headroom.most_gains
    peak = floor = splat8(-UNLIMITED_NATS)
    for i in range(0, levels.shape[1], 8):
        peak = simd.maximum(peak, load8(levels, (PEAKS, i)))
        floor = simd.maximum(floor, load8(levels, (FLOORS, i)))
    doubt = 2 * max(_PAUSE_NATS - (lane_max(peak) - lane_max(floor)), 0.0)
    leakage = lane_max(peak) - _LEAKAGE_NATS
    for i in range(0, levels.shape[1], 8):
        noise = simd.maximum(load8(levels, (FLOORS, i)) - doubt, leakage)
        gain = (load8(levels, (PEAKS, i)) - noise - _NOISE_SWING_NATS) * _GAIN_PER_HEADROOM
        store(gains, i, simd.maximum(gain, 0.0))
    beyond, last = gains[headroom.edge :], gains[headroom.edge - 1]
    for i in range(beyond.size):
        beyond[i] = max(beyond[i], last)
