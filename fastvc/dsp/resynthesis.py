"""Giving audio another pitch contour."""

import numpy as np
from numpy.typing import ArrayLike

from fastvc.arrays import Float32, with_margins
from fastvc.audio import ANALYSIS_RATE, FRAME_RATE, as_f0, check_layout, check_rate, count_frames
from fastvc.dsp import world
from fastvc.dsp.pitch import PitchSettings, limit_f0
from fastvc.dsp.segments import CONTEXT_S, SEAM_REACH_S, Segment, assemble, first_frame, split_array
from fastvc.dsp.signal import Signal, margin
from fastvc.errors import check_choice
from fastvc.kernels.waveform import psola as kernels

RESYNTHESES = ("psola", "world")


def new_shifter(
    signal: Signal, source_hz: Float32, target_hz: Float32, lookahead: float
) -> kernels.Shifter:
    return kernels.Shifter(
        signal.padded,
        signal.origin,
        signal.rate,
        signal.analysis,
        margin(ANALYSIS_RATE),
        ANALYSIS_RATE,
        source_hz,
        target_hz,
        float(lookahead),
        state=np.zeros(kernels.STATE_SIZE),
        work=np.empty(kernels.WORK_SIZE, np.float32),
        out=with_margins(signal.size, signal.origin),
    )


def repitch(
    signal: Signal, source_hz: Float32, target_hz: Float32, resynthesis: str, is_first: bool
) -> Float32:
    """Give a segment's voiced frames the target's pitch. The result has the signal's margins."""
    is_changed = target_hz != source_hz
    if not is_first:
        # One extra cycle across the seam's reach: somewhere in it, the pulses of this segment
        # and the one before coincide, even in a held note.
        near_cut = np.abs(np.arange(target_hz.size) / FRAME_RATE - CONTEXT_S) < SEAM_REACH_S
        target_hz = target_hz + (near_cut & is_changed) * np.float32(0.5 / SEAM_REACH_S)
    if resynthesis == "world":
        return world.resynthesize(signal, source_hz, target_hz)
    shifter = new_shifter(signal, source_hz, target_hz * is_changed, lookahead=signal.rate)
    kernels.shift_pitch(shifter, signal.size, signal.n_frames)
    return shifter.out


def change_pitch(
    audio: ArrayLike, rate: int, f0_hz: ArrayLike, *, resynthesis: str = "psola"
) -> Float32:
    """Return the audio with the given pitch contour, at the same length and rate.

    `f0_hz` has a value every 5 ms, as from `track_pitch`. Frames where it is 0 or NaN, and frames
    that are unvoiced in the audio, stay as they are.
    """
    array, rate = check_layout(audio), check_rate(rate)
    wanted = as_f0(f0_hz, count_frames(len(array), rate))
    check_choice("resynthesis", resynthesis, RESYNTHESES)

    def run(index: int, segment: Segment) -> Segment:
        signal = Signal(segment.audio, rate)
        source_hz = PitchSettings().track(signal)[0]
        own = wanted[first_frame(index) :][: signal.n_frames]
        target_hz = limit_f0(np.where((own > 0) & (source_hz > 0), own, source_hz))
        return segment._replace(
            audio=signal.finished(
                repitch(signal, source_hz, target_hz, resynthesis, segment.is_first)
            )
        )

    return assemble(
        (run(*numbered) for numbered in enumerate(split_array(array, rate))), len(array)
    )
