"""A stream's filter, from the envelope that it hears to the one that a timbre method wants."""

from typing import NamedTuple

from fastvc.arrays import Float32
from fastvc.audio import ANALYSIS_HOP
from fastvc.kernels.conversion.difference import FilterDesigner, compose_change
from fastvc.kernels.conversion.headroom import PEAKS, follow_headroom
from fastvc.kernels.jit import helper, inline, plain
from fastvc.kernels.spectra.envelope import Analyser, analyse
from fastvc.kernels.streams.band import Band, follow_band, to_cepstrum
from fastvc.kernels.streams.pitch import SOURCE_HZ, TARGET_HZ
from fastvc.kernels.waveform.filter import Filter

BEND_LAG_FRAMES = 4  # the window must have been rendered
_BEND_RATE = 0.2
_BEND, _BENT, WANTED = range(3)  # the envelopes


class LiveFilter(NamedTuple):
    analyser: Analyser
    band: Band
    designer: FilterDesigner
    filter_: Filter
    powers: Float32  # (1, points + 1)
    heard: Float32  # (frames, cepstra)
    shifted: Float32  # the audio after the pitch change, at the analysis rate
    envelopes: Float32  # (3, cepstra): how that change bends them, a bent one, and a wanted one
    change: Float32  # (1, cepstra)


@inline
def _measure(live: LiveFilter, samples: Float32, origin: int, frame: int, f0_hz: Float32) -> None:
    centre, hop = origin + frame * ANALYSIS_HOP, plain(ANALYSIS_HOP)
    analyse(live.analyser, samples, centre, hop, f0_hz[frame : frame + 1], live.powers)


@helper
def hear_frame(
    live: LiveFilter, analysis: Float32, origin: int, frame: int, f0_hz: Float32
) -> None:
    """Add the envelope of `frame` to `heard`, and follow the sound's band and headroom."""
    _measure(live, analysis, origin, frame, f0_hz)
    powers, headroom, is_voiced = live.powers[0], live.designer.headroom, f0_hz[frame] > 0
    follow_headroom(headroom, powers, is_voiced, plain(1))
    peaks = headroom.levels[PEAKS]
    follow_band(live.band, live.analyser.points_hz, powers, peaks, is_voiced, live.designer.widths)
    to_cepstrum(live.band, powers, live.heard[frame])


@helper
def measure_bend(live: LiveFilter, origin: int, frame: int, target_hz: Float32) -> None:
    """Follow the difference that the pitch change made to `frame`, to correct later frames."""
    _measure(live, live.shifted, origin, frame, target_hz)
    bend, bent, heard = live.envelopes[_BEND], live.envelopes[_BENT], live.heard[frame]
    to_cepstrum(live.band, live.powers[0], bent)
    for i in range(bend.size):
        bend[i] += _BEND_RATE * (bent[i] - heard[i] - bend[i])


@helper
def prepare_change(live: LiveFilter, frame: int, contours: Float32, amount: float) -> None:
    """Fill `change` with what takes `frame` by `amount` toward the wanted envelope."""
    bend, bent, heard = live.envelopes[_BEND], live.envelopes[_BENT], live.heard[frame]
    is_voiced, is_shifted = contours[SOURCE_HZ, frame] > 0, contours[TARGET_HZ, frame] > 0
    for i in range(bend.size):
        bent[i] = heard[i] + (bend[i] if is_shifted else 0.0)
    wanted = live.envelopes[WANTED]
    compose_change(live.designer, wanted, heard[0], bent, amount, is_voiced, live.change[0])
