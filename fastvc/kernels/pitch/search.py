"""The Viterbi search through candidate periods and an unvoiced state."""

import math

import numpy as np

from fastvc.arrays import Float32
from fastvc.kernels import simd
from fastvc.kernels.jit import brief_kernel, helper, inline, kernel
from fastvc.kernels.pitch.candidates import find_candidates, remove_rumble
from fastvc.kernels.pitch.tracker import (
    CORRELATION,
    FLOOR,
    LASTING_PEAK,
    LEVEL,
    LOPSIDED,
    LOW_BAND_HOP,
    LOW_BAND_RATE,
    PEAK,
    STATES,
    Costs,
    Tracker,
)
from fastvc.kernels.simd import load8, splat8, store, where_less
from fastvc.kernels.vector_math import LANES, log

_RECENT = 4  # among the followers
_SILENT_DB = -96.0
_NO_PEAK_DB = -200.0
_DEEPEST_FLOOR_DB = 45.0  # below the peak; a moment of near silence must not hide later noise
_LASTING_DECAY_DB = 0.01  # per frame


@inline
def _follow_peak(weights: Costs, levels: Float32, peak: float, decay: float) -> tuple[float, float]:
    # Clicks and coughs are not periodic, and set no standard for the speech around them.
    if levels[CORRELATION] > 0.7 and levels[LEVEL] > peak - decay:
        return float(levels[LEVEL]), weights.peak_decay_db
    return max(peak - decay, _NO_PEAK_DB), min(decay + weights.peak_forgetting_db, 1.0)


@helper
def _follow_levels(tracker: Tracker, first: int, stop: int) -> None:
    """Find the nearby peak and the noise floor, forwards and then back over what is known."""
    weights, levels = tracker.costs, tracker.levels
    followers = tracker.followers
    peak, decay, floor, lasting = followers[0], followers[1], followers[2], followers[3]
    for frame in range(first, stop):
        peak, decay = _follow_peak(weights, levels[frame], peak, decay)
        if levels[frame, LEVEL] > _SILENT_DB:  # digital silence says nothing about the room
            floor = min(
                max(floor + weights.floor_rise_db, peak - _DEEPEST_FLOOR_DB), levels[frame, LEVEL]
            )
        lasting = max(lasting - _LASTING_DECAY_DB, peak)
        levels[frame, PEAK], levels[frame, FLOOR], levels[frame, LASTING_PEAK] = (
            peak,
            floor,
            lasting,
        )
    followers[0], followers[1], followers[2], followers[3] = peak, decay, floor, lasting
    peak = _NO_PEAK_DB
    for frame in range(stop - 1, first - 1, -1):
        peak, decay = _follow_peak(weights, levels[frame], peak, decay)
        floor = min(floor + weights.floor_rise_db, levels[frame, FLOOR])
        levels[frame, PEAK], levels[frame, FLOOR] = max(levels[frame, PEAK], peak), floor
        lasting = levels[frame, LASTING_PEAK] = max(
            lasting - _LASTING_DECAY_DB, levels[frame, LASTING_PEAK]
        )


@inline
def _unvoiced_cost(weights: Costs, levels: Float32) -> float:
    level, correlation, peak, floor = (
        levels[LEVEL],
        levels[CORRELATION],
        levels[PEAK],
        levels[FLOOR],
    )
    if correlation > 0.82:  # a held note is not its own noise floor
        floor = min(floor, levels[LASTING_PEAK] - 160 * (correlation - 0.82))
    return (
        weights.clear_bonus * max(correlation - weights.clear_correlation, 0.0)
        - weights.voicing_threshold
        - weights.per_db_below_peak * max(peak - level - weights.peak_margin_db, 0.0)
        - weights.per_db_near_floor * max(floor + weights.floor_margin_db - level, 0.0)
        - 0.15 * max(floor + 4 - level, 0.0)  # a steady buzz is the floor itself
        - weights.per_db_lopsided * min(abs(levels[LOPSIDED]), 30.0)
    )


@helper
def _extend_paths(tracker: Tracker, first: int, stop: int) -> None:
    """The forward pass of the Viterbi search."""
    weights, paths = tracker.costs, tracker.path_costs
    _follow_levels(tracker, first, stop)
    lanes = load8(LANES, 0)
    recent = tracker.followers[_RECENT]
    per_jump = weights.per_octave_jump / math.log(2)
    for frame in range(first, stop):
        log_lags = log(simd.maximum(load8(tracker.log_lags, (frame, 0)), 1.0))
        store(tracker.log_lags, (frame, 0), log_lags)
        best = where_less(lanes, 0.5, 0.0, splat8(weights.voicing_switch)) + paths[0, 0]
        came_from = splat8(0.0)
        for state in range(1, STATES):
            jump = per_jump * simd.absolute(log_lags - paths[1, state])
            cost = where_less(lanes, 0.5, weights.voicing_switch, jump) + paths[0, state]
            came_from = where_less(cost, best, state, came_from)
            best = simd.minimum(cost, best)
        octaves = (log_lags - math.log(LOW_BAND_HOP)) * (1 / math.log(2))
        heights = 0.0 - load8(tracker.state_costs, (frame, 0))
        voiced = weights.per_octave_down * octaves - heights
        lead = -simd.lane_max(
            where_less(0.0 - simd.lane_max(0.0 - voiced), voiced, -9.0, 0.0 - octaves)
        )
        unvoiced = _unvoiced_cost(weights, tracker.levels[frame])
        unusual = simd.maximum(simd.absolute(octaves - recent) - 0.3, 0.0)
        voiced += weights.per_octave_unusual * unusual * (1.0 - heights)
        if (
            tracker.levels[frame, CORRELATION] > 0.8
            and tracker.levels[frame, LEVEL] > tracker.levels[frame, PEAK] - 10
        ):
            recent += 0.02 * (lead - recent)
        best += where_less(lanes, 0.5, unvoiced, voiced)
        store(paths, (0, 0), best + simd.lane_max(0.0 - best))
        store(paths, (1, 0), log_lags)
        store(tracker.came_from, (frame, 0), came_from)
    tracker.followers[_RECENT] = recent


@kernel
def search(tracker: Tracker, low_band: Float32, origin: int, first: int, stop: int) -> None:
    """Take in more frames. Frame 0 is centred on `low_band[origin]`."""
    remove_rumble(tracker, low_band, origin, first, stop)
    find_candidates(tracker, low_band, origin, first, stop)
    _extend_paths(tracker, first, stop)


@brief_kernel
def trace_back(tracker: Tracker, first: int, stop: int, head_start: float, f0_hz: Float32) -> None:
    """Write the best path that ends in the latest frame, `stop - 1`.

    Voiced paths get a `head_start`. Mid-stream, a voice that has just begun has paid for the
    switch but has not yet earned it back.
    """
    state, best = 0, tracker.path_costs[0, 0] + head_start
    for other in range(1, STATES):
        if tracker.path_costs[0, other] < best:
            state, best = other, tracker.path_costs[0, other]
    for frame in range(stop - 1, first - 1, -1):
        f0_hz[frame] = LOW_BAND_RATE * np.exp(-tracker.log_lags[frame, state]) if state else 0.0
        state = int(tracker.came_from[frame, state])
