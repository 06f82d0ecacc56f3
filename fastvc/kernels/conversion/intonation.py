"""The default pitch method's prediction, from the features in `prosody`. Pitch is in scores."""

import numpy as np

from fastvc.arrays import Float32, Float64, Int64
from fastvc.kernels.conversion.prosody import HIGHEST_SCORE, ONE_SIDE, PAUSE_FRAMES
from fastvc.kernels.jit import brief_kernel, inline

_HIGH_SLOPE, _LOW_SLOPE = 0.6, 0.3
_ENDING_FRAMES = 60  # the voiced frames in which a final rise is looked for
_LAST_FRAMES = 15
_LEAST_RISE_NATS, _FULL_RISE_NATS = 0.05, 0.10  # about one semitone, and two


@brief_kernel
def predict_scores(
    features: Float32,
    weights: Float32,
    log_f0: Float64,
    mean: float,
    spread: float,
    floor: float,
    out: Float64,
) -> None:
    for t in range(out.size):
        total, row = np.float32(0), features[t]
        for i in range(weights.size):
            total += row[i] * weights[i]
        # Features stop at four standard deviations, but a cry or a sung note goes on rising...
        score = total + _HIGH_SLOPE * max((log_f0[t] - mean) / spread - HIGHEST_SCORE, 0.0)
        # ...and a source that sinks into creak must not take the target below their own range.
        out[t] = max(score, floor + _LOW_SLOPE * (score - floor))


@inline
def _smoothed(features: Float32, frame: int) -> float:
    return 0.5 * (features[frame, 0] + features[frame, ONE_SIDE])


@inline
def _median(features: Float32, frames: Int64) -> float:
    for frame in frames:
        below = 0
        for other in frames:
            below += _smoothed(features, other) < _smoothed(features, frame)
        if below == frames.size // 2:
            break
    return _smoothed(features, frame)


@brief_kernel
def keep_final_rises(features: Float32, voiced: Int64, spread: float, scores: Float64) -> None:
    """Where a phrase of the source ends on a rise, make `scores` rise as much."""
    start = 0
    for stop in range(1, voiced.size + 1):
        if stop < voiced.size and voiced[stop] - voiced[stop - 1] <= PAUSE_FRAMES:
            continue
        frames, start = voiced[max(start, stop - _ENDING_FRAMES) : stop], stop
        if frames.size <= _LAST_FRAMES:
            continue
        dip = 0
        for i in range(frames.size - _LAST_FRAMES // 2):
            dip = i if _smoothed(features, frames[i]) < _smoothed(features, frames[dip]) else dip
        lowest = _smoothed(features, frames[dip])
        rise = (_median(features, frames[-_LAST_FRAMES:]) - lowest) * spread
        share = min(max((rise - _LEAST_RISE_NATS) / (_FULL_RISE_NATS - _LEAST_RISE_NATS), 0.0), 1.0)
        offset = scores[frames[dip]] - lowest
        for frame in frames[dip:]:
            scores[frame] += share * max(_smoothed(features, frame) + offset - scores[frame], 0.0)
