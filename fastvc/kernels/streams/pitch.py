"""One frame of pitch tracking and causal pitch conversion, for streams."""

import math
from typing import NamedTuple

import numpy as np

from fastvc.arrays import Float32, Float64
from fastvc.kernels.conversion import prosody, running
from fastvc.kernels.conversion.retune import moved_hz
from fastvc.kernels.conversion.running import TOTAL, WEIGHT
from fastvc.kernels.jit import helper
from fastvc.kernels.linear import dot
from fastvc.kernels.pitch.search import search, trace_back
from fastvc.kernels.pitch.tracker import CORRELATION, LEVEL, Tracker
from fastvc.kernels.stats.histogram import look_up

_HEAD_START = 0.9
_CLEAR_CORRELATION = 0.85
_SETTLING_FRAMES = 200  # of clear voice, after which a shift's ratio is held
SOURCE_HZ, TARGET_HZ, LOG_RATIOS = range(3)  # the contours
_PHRASE, _FEATURES, _LEVELS = range(3)  # the rows of `work`
_LOG_F0, _SQUARES = range(2)  # the rows of `sums`


class LivePitch(NamedTuple):
    mean: float  # the register that the model takes in
    spread: float
    any_source: bool
    only_shift: bool
    curve_low: float
    curve_bins_per_unit: float
    curve_lines: Float64
    weights: Float32
    work: Float32  # (3, ONE_SIDE): the phrase's state, its features, and the level's sums
    sums: Float64  # (2, 3): the running sums of log F0 and of its squared deviation


@helper
def own_mean(model: LivePitch) -> float:
    """The mean log F0 of whoever is speaking."""
    return (
        model.sums[_LOG_F0, TOTAL] / model.sums[_LOG_F0, WEIGHT]
        if model.sums[_LOG_F0, WEIGHT] > 0
        else model.mean
    )


@helper
def is_clear_voice(tracker: Tracker, f0_hz: Float32, frame: int) -> bool:
    """Only such frames count toward a speaker's statistics: noise can pass for a weak voice."""
    return f0_hz[frame] > 0 and tracker.cues[frame, CORRELATION] > _CLEAR_CORRELATION


@helper
def _convert(model: LivePitch, f0_hz: float, level_db: float, is_clear: bool) -> float:
    """Take in the newest frame, and return the log of the ratio by which its pitch changes."""
    is_voiced = f0_hz > 0
    log_f0 = heard = math.log(max(f0_hz, 1.0))
    state, features, levels = model.work[_PHRASE], model.work[_FEATURES], model.work[_LEVELS]
    if model.any_source:
        keep = 1.0 if model.only_shift else running.KEEP
        features[0] = heard
        is_held = model.only_shift and model.sums[_LOG_F0, WEIGHT] >= _SETTLING_FRAMES
        running.follow(features[:1], is_clear and not is_held, keep, model.sums[_LOG_F0])
        features[0] = running.squared_deviation(heard, own_mean(model))
        running.follow(features[:1], is_clear and not model.only_shift, keep, model.sums[_SQUARES])
        deviation = heard - own_mean(model)
        log_f0 = running.into_register(
            deviation,
            model.sums[_SQUARES, TOTAL],
            model.sums[_SQUARES, WEIGHT],
            model.mean,
            model.spread,
        )
    prosody.follow_level(level_db, is_voiced, levels)
    level = prosody.relative_level(
        level_db, levels[prosody.LEVEL_TOTAL], levels[prosody.LEVEL_WEIGHT]
    )
    prosody.advance((log_f0 - model.mean) / model.spread, is_voiced, level, state, features)
    converted = look_up(log_f0, model.curve_low, model.curve_bins_per_unit, model.curve_lines)
    return converted + dot(features, 0, model.weights, 0, prosody.ONE_SIDE) - heard


@helper
def step_pitch(
    model: LivePitch,
    tracker: Tracker,
    low_band: Float32,
    origin: int,
    frame: int,
    revised_frames: int,
    speech: float,
    strength: float,
    extra_log_ratio: float,
    contours: Float32,
) -> None:
    """Add `frame` to the rows of `contours`: the source's F0, the target's, and their log ratio.

    The frames before it are decided again, now that more is known. The change fades with the
    presence of `speech`, and without any, the sound says nothing of the speaker or the phrase.
    """
    source_hz, target_hz, log_ratios = (
        contours[SOURCE_HZ],
        contours[TARGET_HZ],
        contours[LOG_RATIOS],
    )
    first = max(frame - revised_frames, 0)
    search(tracker, low_band, origin, frame, frame + 1)
    clarity = min(max((tracker.cues[frame, CORRELATION] - 0.6) / 0.2, 0.0), 1.0)
    trace_back(tracker, first, frame + 1, _HEAD_START * clarity, source_hz)
    voice_hz = source_hz[frame] * np.float32(speech > 0)
    is_clear = speech > 0 and is_clear_voice(tracker, source_hz, frame)
    log_ratio = _convert(model, voice_hz, tracker.cues[frame, LEVEL], is_clear)
    log_ratios[frame] = log_ratio if voice_hz > 0 else math.nan
    for t in range(frame, first - 1, -1):
        if t < frame and source_hz[t] > 0 and math.isnan(log_ratios[t]):  # a voice in hindsight
            log_ratios[t] = log_ratios[t + 1]
        change = speech * (strength * log_ratios[t] + extra_log_ratio)
        is_changed = source_hz[t] > 0 and abs(change) > 0
        target_hz[t] = moved_hz(source_hz[t], change) if is_changed else 0.0
