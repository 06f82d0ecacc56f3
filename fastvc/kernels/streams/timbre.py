"""One frame of timbre conversion, for streams."""

from typing import NamedTuple

import numpy as np

from fastvc.arrays import Float32, Float64
from fastvc.audio import ANALYSIS_HOP
from fastvc.kernels.conversion import running
from fastvc.kernels.conversion.difference import FilterDesigner, compose_change, presence
from fastvc.kernels.conversion.headroom import PEAKS, follow_headroom
from fastvc.kernels.conversion.timbre import (
    N_CEPSTRA,
    N_SHAPES,
    Calibration,
    Normaliser,
    calibrate_frame,
    normalise_frame,
    stack_deltas,
)
from fastvc.kernels.jit import helper, plain
from fastvc.kernels.spectra.envelope import Analyser, analyse
from fastvc.kernels.stats.mlpg import generate
from fastvc.kernels.stats.regression import Regressor, regress
from fastvc.kernels.streams.band import Band, follow_band, to_cepstrum
from fastvc.kernels.streams.pitch import SOURCE_HZ, TARGET_HZ
from fastvc.kernels.waveform.filter import Filter

BEND_LAG_FRAMES = 4  # the window must have been rendered
_BEND_RATE = 0.2
_ONSET_NATS = 1.2  # 10 dB
_FLOOR_RISE_NATS = 0.005  # per frame
_SILENT_C0 = -13.0
PAST_FRAMES = 8  # the trajectory hardly depends on anything earlier
HEARD, NORMALISED = range(2)  # the cepstra
MEANS, VARIANCES = range(2)  # the statistics
_NOISE_C0, _FRAMES_SINCE_SPEECH = range(2)  # the onsets
_BEND, _BENT, _WANTED = range(3)  # the envelopes


class LiveTimbre(NamedTuple):
    analyser: Analyser
    band: Band
    normaliser: Normaliser
    regressor: Regressor
    calibration: Calibration
    designer: FilterDesigner
    filter_: Filter
    powers: Float32  # (1, points + 1)
    cepstra: Float32  # (2, frames, N_CEPSTRA): as heard, and as the mixture takes them
    statistics: Float64  # (2, frames, 2 * N_SHAPES): means and variances
    sums: Float64  # of an unknown speaker's cepstra
    onsets: Float64  # the noise floor of c0, and the frames since there was speech
    inputs: Float32  # (2, 2 * N_SHAPES)
    bands: Float64
    trajectory: Float64  # (window, N_SHAPES)
    shifted: Float32  # the audio after the pitch change, at the analysis rate
    envelopes: Float32  # (3, N_CEPSTRA): how that change bends them, a bent one, and a wanted one
    change: Float32  # (1, N_CEPSTRA)


@helper
def hear_frame(
    live: LiveTimbre,
    analysis: Float32,
    origin: int,
    frame: int,
    f0_hz: Float32,
    is_clear: bool,
    any_source: bool,
    register_offset: float,
) -> None:
    """Analyse `frame`, and predict its statistics and, with a better delta, the previous one's."""
    heard, taken = live.cepstra[HEARD], live.cepstra[NORMALISED if any_source else HEARD]
    analyse(
        live.analyser,
        analysis,
        origin + frame * ANALYSIS_HOP,
        plain(ANALYSIS_HOP),
        f0_hz[frame : frame + 1],
        live.powers,
    )
    powers, headroom, is_voiced = live.powers[0], live.designer.headroom, f0_hz[frame] > 0
    follow_headroom(headroom, powers, is_voiced, plain(1))
    peaks = headroom.levels[PEAKS]
    follow_band(live.band, live.analyser.points_hz, powers, peaks, is_voiced, live.designer.widths)
    to_cepstrum(live.band, powers, heard[frame])
    running.follow(heard[frame], is_clear, running.KEEP, live.sums)
    # A stream cannot see a vowel coming, so any sound well above the noise counts as speech too.
    level, onsets = heard[frame, 0], live.onsets
    onsets[_NOISE_C0] = min(
        onsets[_NOISE_C0] + _FLOOR_RISE_NATS, level if level > _SILENT_C0 else np.inf
    )
    onsets[_FRAMES_SINCE_SPEECH] = (
        0.0
        if is_voiced or level > onsets[_NOISE_C0] + _ONSET_NATS
        else onsets[_FRAMES_SINCE_SPEECH] + 1
    )
    if any_source:
        normalise_frame(live.normaliser, heard[frame], live.sums, register_offset, taken[frame])
    first = max(frame - 1, 0)
    inputs = live.inputs[: frame + 1 - first]
    stack_deltas(taken[: frame + 1], first, plain(1), inputs)
    regress(
        live.regressor, inputs, live.statistics[MEANS, first:], live.statistics[VARIANCES, first:]
    )


@helper
def measure_bend(live: LiveTimbre, origin: int, frame: int, target_hz: Float32) -> None:
    """Follow the difference that the pitch change made to `frame`, to correct later frames."""
    analyse(
        live.analyser,
        live.shifted,
        origin + frame * ANALYSIS_HOP,
        plain(ANALYSIS_HOP),
        target_hz[frame : frame + 1],
        live.powers,
    )
    to_cepstrum(live.band, live.powers[0], live.envelopes[_BENT])
    for i in range(N_CEPSTRA):
        live.envelopes[_BEND, i] += _BEND_RATE * (
            live.envelopes[_BENT, i] - live.cepstra[HEARD, frame, i] - live.envelopes[_BEND, i]
        )


@helper
def prepare_change(
    live: LiveTimbre, frame: int, newest: int, contours: Float32, any_source: bool, strength: float
) -> None:
    """Fill `change` for `frame`, by parameter generation over the frames around it."""
    frame = min(frame, newest)
    first = max(frame - PAST_FRAMES, 0)
    count = newest + 1 - first
    means = live.statistics[MEANS, first : newest + 1].reshape((count, 2, N_SHAPES))
    variances = live.statistics[VARIANCES, first : newest + 1].reshape((count, 2, N_SHAPES))
    generate(means, variances, plain(0), live.bands, live.trajectory)
    heard, taken = (
        live.cepstra[HEARD, frame],
        live.cepstra[NORMALISED if any_source else HEARD, frame],
    )
    for i in range(N_CEPSTRA):
        live.envelopes[_BENT, i] = heard[i] + (
            live.envelopes[_BEND, i] if contours[TARGET_HZ, frame] > 0 else 0.0
        )
    wanted = live.envelopes[_WANTED]
    calibrate_frame(live.calibration, live.trajectory[frame - first], taken, heard[0], wanted)
    amount = strength * presence(live.onsets[_FRAMES_SINCE_SPEECH])
    compose_change(
        live.designer,
        wanted,
        heard[0],
        live.envelopes[_BENT],
        amount,
        contours[SOURCE_HZ, frame] > 0,
        live.change[0],
    )
