"""The Viterbi search through candidate periods and an unvoiced state."""

import math

import numpy as np

from fastvc.arrays import Float32
from fastvc.kernels import simd
from fastvc.kernels.jit import brief_kernel, helper, inline, kernel
from fastvc.kernels.pitch.candidates import find_candidates, remove_rumble
from fastvc.kernels.pitch.tracker import (
    ABSENT,
    BASS,
    CORRELATION,
    FLOOR,
    LAST_DECAY,
    LAST_FLOOR,
    LAST_LASTING_PEAK,
    LAST_PEAK,
    LASTING_PEAK,
    LEVEL,
    LOPSIDED,
    LOW_BAND_HOP,
    LOW_BAND_RATE,
    NO_LEVEL_DB,
    PEAK,
    RECENT_BASS,
    RECENT_OCTAVES,
    RECENT_SUSTAINED,
    STATES,
    SUSTAINED,
    Costs,
    PathCosts,
    Tracker,
)
from fastvc.kernels.simd import Vector, load8, splat8, store, where_less
from fastvc.kernels.vector_math import LANES, log

_SILENT_DB = -96.0
_DEEPEST_FLOOR_DB = 45.0  # below the peak; a moment of near silence must not hide later noise
_LASTING_DECAY_DB, _FASTEST_DECAY_DB = 0.01, 1.0  # per frame
_PERIODIC_CORRELATION = 0.7  # clicks and coughs stay below this, and set no peak
# A held note is not its own noise floor. Noise limits the correlation, so from this one up, the
# floor must lie ever further below the lasting peak: 29 dB for a perfect one.
_NOTE_CORRELATION, _NOTE_DEPTH_DB = 0.82, 160.0
_BUZZ_MARGIN_DB, _PER_DB_BUZZ = 4.0, 0.15  # a steady buzz is the floor itself
_MOST_LOPSIDED_DB = 30.0  # next to digital silence, it has no bound
# Only frames this near the peak, and this far above the floor, describe the recent sound.
_LOUD_DB, _AUDIBLE_DB = 10.0, 6.0
_SURE_CORRELATION = 0.8  # the recent pitch follows only frames above this
_USUAL_OCTAVES = 0.3  # intonation strays this far from the recent pitch at no cost
# How far the recent values move toward a frame's. Voice ends the doubt faster than it grows, so
# that a fricative raises little, and the first word after a whisper is kept.
_PITCH_STEP, _BASS_STEP, _SUSTAINED_RISE, _SUSTAINED_FALL = 0.02, 0.03, 0.08, 0.019
_MOST_APERIODIC = 0.35  # beyond this, a frame draws no more doubt


@inline
def _follow_peak(weights: Costs, cues: Float32, peak: float, decay: float) -> tuple[float, float]:
    if cues[CORRELATION] > _PERIODIC_CORRELATION and cues[LEVEL] > peak - decay:
        return float(cues[LEVEL]), weights.peak_decay_db
    faster = min(decay + weights.peak_forgetting_db, _FASTEST_DECAY_DB)
    return max(peak - decay, NO_LEVEL_DB), faster


@helper
def _follow_levels(tracker: Tracker, first: int, stop: int) -> None:
    """Find the nearby peak and the noise floor, forwards and then back over what is known."""
    weights, followers = tracker.costs, tracker.followers
    peak, decay = followers[LAST_PEAK], followers[LAST_DECAY]
    floor, lasting = followers[LAST_FLOOR], followers[LAST_LASTING_PEAK]
    for frame in range(first, stop):
        cues = tracker.cues[frame]
        peak, decay = _follow_peak(weights, cues, peak, decay)
        if cues[LEVEL] > _SILENT_DB:  # digital silence says nothing about the room
            floor = min(max(floor + weights.floor_rise_db, peak - _DEEPEST_FLOOR_DB), cues[LEVEL])
        lasting = max(lasting - _LASTING_DECAY_DB, peak)
        cues[PEAK], cues[FLOOR], cues[LASTING_PEAK] = peak, floor, lasting
    followers[LAST_PEAK], followers[LAST_DECAY] = peak, decay
    followers[LAST_FLOOR], followers[LAST_LASTING_PEAK] = floor, lasting
    peak = NO_LEVEL_DB
    for frame in range(stop - 1, first - 1, -1):
        cues = tracker.cues[frame]
        peak, decay = _follow_peak(weights, cues, peak, decay)
        floor = min(floor + weights.floor_rise_db, cues[FLOOR])
        lasting = max(lasting - _LASTING_DECAY_DB, cues[LASTING_PEAK])
        cues[PEAK], cues[FLOOR], cues[LASTING_PEAK] = max(cues[PEAK], peak), floor, lasting


@inline
def _noise_floor(cues: Float32) -> float:
    excess = cues[CORRELATION] - _NOTE_CORRELATION
    highest = cues[LASTING_PEAK] - _NOTE_DEPTH_DB * excess if excess > 0 else math.inf
    return min(float(cues[FLOOR]), highest)


@inline
def _path_costs(weights: Costs, bass: float, sustained: float) -> PathCosts:
    """Blend the weights by how far the recent sound is obscured."""
    thinness = (weights.full_bass - bass) / (weights.full_bass - weights.no_bass)
    roughness = (weights.full_sustain - sustained) / (weights.full_sustain - weights.poor_sustain)
    share = min(max(thinness, roughness, 0.0), 1.0)
    a, b = weights.clear, weights.obscured
    return PathCosts(
        a.voicing_threshold + share * (b.voicing_threshold - a.voicing_threshold),
        a.voicing_switch + share * (b.voicing_switch - a.voicing_switch),
        a.per_octave_down + share * (b.per_octave_down - a.per_octave_down),
        a.per_octave_jump + share * (b.per_octave_jump - a.per_octave_jump),
        a.per_octave_unusual + share * (b.per_octave_unusual - a.per_octave_unusual),
        a.per_db_lopsided + share * (b.per_db_lopsided - a.per_db_lopsided),
    )


@inline
def _unvoiced_cost(weights: Costs, path: PathCosts, cues: Float32, sustained: float) -> float:
    """The unvoiced state's cost, given the correlation that recent sound has `sustained`."""
    level, correlation, floor = cues[LEVEL], cues[CORRELATION], _noise_floor(cues)
    # One frame of whisper can look like a weak voice, but a weak voice has clear vowels nearby.
    shortfall = max(weights.full_sustain - sustained, 0.0)
    return (
        weights.clear_bonus * max(correlation - weights.clear_correlation, 0.0)
        - path.voicing_threshold
        - weights.per_db_below_peak * max(cues[PEAK] - level - weights.peak_margin_db, 0.0)
        - weights.per_db_near_floor * max(floor + weights.floor_margin_db - level, 0.0)
        - path.per_db_lopsided * min(abs(cues[LOPSIDED]), _MOST_LOPSIDED_DB)
        - _PER_DB_BUZZ * max(floor + _BUZZ_MARGIN_DB - level, 0.0)
        - weights.whisper_doubt * shortfall * min(1.0 - cues[SUSTAINED], _MOST_APERIODIC)
    )


@inline
def _best_steps(tracker: Tracker, path: PathCosts, log_lags: Vector) -> tuple[Vector, Vector]:
    """The cost of the best path up to each state of a new frame, and the state that it leaves."""
    costs, lanes = tracker.path_costs, load8(LANES, 0)
    per_jump = path.per_octave_jump / math.log(2)
    best = where_less(lanes, 0.5, 0.0, splat8(path.voicing_switch)) + costs[0]
    came_from = splat8(0.0)
    for state in range(1, STATES):
        jump = per_jump * simd.absolute(log_lags - tracker.path_log_lags[state])
        cost = where_less(lanes, 0.5, path.voicing_switch, jump) + costs[state]
        came_from = where_less(cost, best, state, came_from)
        best = simd.minimum(cost, best)
    return best, came_from


@inline
def _at_least_cost(costs: Vector, values: Vector) -> float:
    """The value in the lane of the lowest cost; of several such, the lowest."""
    least = 0.0 - simd.lane_max(0.0 - costs)
    return -simd.lane_max(where_less(least, costs, -ABSENT, 0.0 - values))


@helper
def _extend_paths(tracker: Tracker, first: int, stop: int) -> None:
    """The forward pass of the Viterbi search."""
    weights, followers = tracker.costs, tracker.followers
    _follow_levels(tracker, first, stop)
    recent_octaves = followers[RECENT_OCTAVES]
    sustained, bass = followers[RECENT_SUSTAINED], followers[RECENT_BASS]
    for frame in range(first, stop):
        cues = tracker.cues[frame]
        is_loud = cues[LEVEL] > cues[PEAK] - _LOUD_DB
        if is_loud and cues[LEVEL] > _noise_floor(cues) + _AUDIBLE_DB:
            change = cues[SUSTAINED] - sustained
            sustained += max(_SUSTAINED_RISE * change, _SUSTAINED_FALL * change)
            bass += _BASS_STEP * (cues[BASS] - bass)
        path = _path_costs(weights, bass, sustained)
        log_lags = log(simd.maximum(load8(tracker.log_lags, (frame, 0)), 1.0))
        store(tracker.log_lags, (frame, 0), log_lags)
        best, came_from = _best_steps(tracker, path, log_lags)
        octaves = (log_lags - math.log(LOW_BAND_HOP)) * (1 / math.log(2))  # below 200 Hz
        heights = 0.0 - load8(tracker.state_costs, (frame, 0))
        voiced = path.per_octave_down * octaves - heights
        unusual = simd.maximum(simd.absolute(octaves - recent_octaves) - _USUAL_OCTAVES, 0.0)
        if is_loud and cues[CORRELATION] > _SURE_CORRELATION:
            recent_octaves += _PITCH_STEP * (_at_least_cost(voiced, octaves) - recent_octaves)
        voiced += path.per_octave_unusual * unusual * (1.0 - heights)
        unvoiced = _unvoiced_cost(weights, path, cues, sustained)
        best += where_less(load8(LANES, 0), 0.5, unvoiced, voiced)
        store(tracker.path_costs, 0, best + simd.lane_max(0.0 - best))
        store(tracker.path_log_lags, 0, log_lags)
        store(tracker.came_from, (frame, 0), came_from)
    followers[RECENT_OCTAVES] = recent_octaves
    followers[RECENT_SUSTAINED], followers[RECENT_BASS] = sustained, bass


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
    state, best = 0, tracker.path_costs[0] + head_start
    for other in range(1, STATES):
        if tracker.path_costs[other] < best:
            state, best = other, tracker.path_costs[other]
    for frame in range(stop - 1, first - 1, -1):
        f0_hz[frame] = LOW_BAND_RATE * np.exp(-tracker.log_lags[frame, state]) if state else 0.0
        state = int(tracker.came_from[frame, state])
