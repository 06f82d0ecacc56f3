"""The `gmm` method's wanted envelope, one frame at a time."""

from typing import NamedTuple

import numpy as np

from fastvc.arrays import Float32, Float64
from fastvc.kernels.conversion import running
from fastvc.kernels.conversion.difference import presence
from fastvc.kernels.conversion.timbre import (
    N_SHAPES,
    Calibration,
    Normaliser,
    calibrate_frame,
    normalise_frame,
    stack_deltas,
)
from fastvc.kernels.jit import helper, inline, plain
from fastvc.kernels.linear import copy
from fastvc.kernels.stats.mlpg import generate
from fastvc.kernels.stats.regression import Regressor, regress

_ONSET_NATS = 1.2  # 10 dB
_FLOOR_RISE_NATS = 0.005  # per frame
_SILENT_C0 = -13.0
PAST_FRAMES = 8  # the trajectory hardly depends on anything earlier
MEANS, VARIANCES = range(2)  # the statistics
_NOISE_C0, _FRAMES_SINCE_SPEECH = range(2)  # the onsets


class LiveGmm(NamedTuple):
    any_source: bool
    normaliser: Normaliser
    regressor: Regressor
    calibration: Calibration
    taken: Float32  # (frames, N_CEPSTRA): as the mixture takes them
    statistics: Float64  # (2, frames, 2 * N_SHAPES): means and variances
    sums: Float64  # of an unknown speaker's cepstra
    onsets: Float64  # the noise floor of c0, and the frames since there was speech
    inputs: Float32  # (2, 2 * N_SHAPES)
    bands: Float64
    trajectory: Float64  # (window, N_SHAPES)


@inline
def follow_onsets(onsets: Float64, c0: float, is_voiced: bool) -> float:
    """Take in the newest frame, and return the presence of speech.

    A stream cannot see a vowel coming, so any sound well above the noise counts as speech too.
    """
    onsets[_NOISE_C0] = min(onsets[_NOISE_C0] + _FLOOR_RISE_NATS, c0 if c0 > _SILENT_C0 else np.inf)
    is_speech = is_voiced or c0 > onsets[_NOISE_C0] + _ONSET_NATS
    onsets[_FRAMES_SINCE_SPEECH] = 0.0 if is_speech else onsets[_FRAMES_SINCE_SPEECH] + 1
    return presence(onsets[_FRAMES_SINCE_SPEECH])


@helper
def predict_statistics(
    live: LiveGmm, heard: Float32, frame: int, is_clear: bool, register_offset: float
) -> None:
    """Predict those of `frame` and, with a better delta, the previous one's."""
    taken, first = live.taken, max(frame - 1, 0)
    if live.any_source:
        running.follow(heard[frame], is_clear, running.KEEP, live.sums)
        normalise_frame(live.normaliser, heard[frame], live.sums, register_offset, taken[frame])
    else:
        copy(heard[frame], taken[frame])
    inputs = live.inputs[: frame + 1 - first]
    stack_deltas(taken[: frame + 1], first, plain(1), inputs)
    regress(
        live.regressor, inputs, live.statistics[MEANS, first:], live.statistics[VARIANCES, first:]
    )


@helper
def generate_envelope(
    live: LiveGmm, heard_c0: float, frame: int, newest: int, out: Float32
) -> None:
    """The wanted envelope of `frame`, by parameter generation over the frames around it."""
    first = max(frame - PAST_FRAMES, 0)
    count = newest + 1 - first
    means = live.statistics[MEANS, first : newest + 1].reshape((count, 2, N_SHAPES))
    variances = live.statistics[VARIANCES, first : newest + 1].reshape((count, 2, N_SHAPES))
    generate(means, variances, plain(0), live.bands, live.trajectory)
    calibrate_frame(
        live.calibration, live.trajectory[frame - first], live.taken[frame], heard_c0, out
    )
