"""Features of a frame's place in its phrase: running means of pitch, voicing and level.

Each is a one-pole average at eight time scales, one per lane, taken forwards or backwards in
time. The forward half is causal, so streams use it as it is.
"""

import math

import numpy as np

from fastvc.arrays import Float32
from fastvc.audio import HOP_S
from fastvc.kernels.jit import brief_kernel, helper, inline
from fastvc.kernels.simd import Vector, load8, splat8, store
from fastvc.kernels.vector_math import exp

SCALES_S = np.array([0.015, 0.035, 0.08, 0.18, 0.4, 0.9, 2.0, 4.0])
N_SCALES = 8
ONE_SIDE = 5 * N_SCALES  # pitch, voicing, weight, level, and nearness of the phrase's edge
PAUSE_FRAMES = 120  # an unvoiced stretch of 0.6 s ends a phrase
STATE_SIZE = 5 * N_SCALES
LOWEST_SCORE, HIGHEST_SCORE = -3.5, 4.0
_RATES = (1 - np.exp(-HOP_S / SCALES_S)).astype(np.float32)
_EDGE_SHARPNESS = (-6 - 4 * SCALES_S).astype(np.float32)
_LEVEL_KEEP = math.exp(-HOP_S / 0.5)
_DB_PER_UNIT = 7.0
LEVEL_TOTAL, LEVEL_WEIGHT = range(2)  # the sums of the level
_FORWARD, _BACKWARD, _LEVELS = range(3)  # the states


@inline
def follow_level(level_db: float, is_voiced: bool, sums: Float32) -> None:
    """Advance the decaying sums of voiced frames' levels, and of their count."""
    sums[LEVEL_TOTAL] = _LEVEL_KEEP * sums[LEVEL_TOTAL] + (level_db if is_voiced else 0.0) + 1e-20
    sums[LEVEL_WEIGHT] = _LEVEL_KEEP * sums[LEVEL_WEIGHT] + (1.0 if is_voiced else 0.0) + 1e-20


@inline
def relative_level(level_db: float, total: float, count: float) -> float:
    """A level against the voiced frames around it, in units of its usual spread."""
    return min(max((level_db - total / count) / _DB_PER_UNIT, -3.0), 3.0) if count > 1e-3 else -3.0


@inline
def _average(state: Float32, index: int, value: float) -> Vector:
    mean = load8(state, index)
    mean += load8(_RATES, 0) * (value + 1e-20 - mean)
    store(state, index, mean)
    return mean


@helper
def advance(score: float, is_voiced: bool, level: float, state: Float32, out: Float32) -> None:
    """Take in a frame's standard score of log F0 and its relative level; fill ONE_SIDE features."""
    unvoiced_frames = 0.0 if is_voiced else min(state[32] + 1, PAUSE_FRAMES)
    state[32] = unvoiced_frames
    if unvoiced_frames == PAUSE_FRAMES:
        for index in range(0, 32, 8):
            store(state, index, splat8(0.0))
    # Loud frames carry the melody that listeners hear; weak ones carry most tracking errors.
    weight = (1 + 0.175 * level) ** 4 if is_voiced else 0.0
    weights = _average(state, 16, weight)
    score = min(max(score, LOWEST_SCORE), HIGHEST_SCORE)
    voicing = _average(state, 8, 1.0 if is_voiced else 0.0)
    store(out, 0, _average(state, 0, weight * score) / (weights + 0.02))
    store(out, 8, voicing)
    store(out, 16, weights)
    store(out, 24, _average(state, 24, level / 3 + 1))
    store(out, 32, exp(voicing * load8(_EDGE_SHARPNESS, 0)))


@brief_kernel
def describe(
    scores: Float32,
    f0_hz: Float32,
    level_db: Float32,
    two_sided: bool,
    sums: Float32,
    states: Float32,
    out: Float32,
) -> None:
    """Fill each row of `out`: the forward features, the backward ones, then five more.

    Those are the clipped score, three powers of the position in the phrase, and 1. `sums` is
    (frames + 1, 2) and `states` is (3, STATE_SIZE), both of zeros. Unless `two_sided`, levels are
    judged against the past alone, as in a stream.
    """
    frames = scores.size
    for t in range(frames - 1 if two_sided else 0, 0, -1):
        sums[t - 1, 0], sums[t - 1, 1] = sums[t, 0], sums[t, 1]
        follow_level(level_db[t], f0_hz[t] > 0, sums[t - 1])
    for t in range(frames):
        follow_level(level_db[t], f0_hz[t] > 0, states[_LEVELS])
        sums[t, 0] = relative_level(
            level_db[t],
            sums[t, LEVEL_TOTAL] + states[_LEVELS, LEVEL_TOTAL],
            sums[t, LEVEL_WEIGHT] + states[_LEVELS, LEVEL_WEIGHT],
        )
        advance(scores[t], f0_hz[t] > 0, sums[t, 0], states[_FORWARD], out[t])
    for t in range(frames - 1, -1, -1):
        advance(scores[t], f0_hz[t] > 0, sums[t, 0], states[_BACKWARD], out[t, ONE_SIDE:])
        before, after = out[t, 15], out[t, ONE_SIDE + 15]
        position = before / (before + after + 1e-3)
        rest = out[t, 2 * ONE_SIDE :]
        rest[0] = min(max(scores[t], LOWEST_SCORE), HIGHEST_SCORE)
        rest[1], rest[2], rest[3], rest[4] = position, position**2, position**3, 1.0
