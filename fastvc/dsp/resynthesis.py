"""Giving audio another pitch contour and another timing."""

from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from fastvc.arrays import Float32, Mask, with_margins
from fastvc.audio import ANALYSIS_RATE, FRAME_RATE, as_f0, check_layout, check_rate, count_frames
from fastvc.dsp import world
from fastvc.dsp.pitch import PitchSettings, limit_f0
from fastvc.dsp.segments import (
    CONTEXT_S,
    SEAM_REACH_S,
    Segment,
    assemble,
    count_output,
    join_audio,
    map_segments,
    split_array,
)
from fastvc.dsp.signal import Signal, margin
from fastvc.dsp.timing import TimeMap, check_speed
from fastvc.errors import check_choice
from fastvc.kernels.waveform import psola as kernels

RESYNTHESES = ("psola", "world")


def new_shifter(
    signal: Signal,
    source_hz: Float32,
    target_hz: Float32,
    lookahead: float,
    time_map: TimeMap | None = None,
) -> kernels.Shifter:
    leads, size = np.zeros(1), signal.size
    if time_map is not None:
        frames, size = time_map
        leads = (frames - np.arange(frames.size)) * (signal.rate / FRAME_RATE)
    return kernels.Shifter(
        signal.padded,
        signal.origin,
        signal.rate,
        signal.analysis,
        margin(ANALYSIS_RATE),
        ANALYSIS_RATE,
        source_hz,
        target_hz,
        leads,
        float(lookahead),
        state=np.zeros(kernels.STATE_SIZE),
        work=np.empty(kernels.WORK_SIZE, np.float32),
        out=with_margins(size, signal.origin),
    )


def meeting_at_seam(f0_hz: Float32, is_changed: Mask, time_map: TimeMap | None) -> Float32:
    """The contour of a later segment, with one extra cycle across the seam's reach.

    Somewhere in it, this segment's pulses and the last one's then coincide, even in a held note.
    """
    cut = CONTEXT_S * FRAME_RATE
    if time_map is not None:
        cut = int(np.searchsorted(time_map.source_frames, cut))
    near_cut = np.abs(np.arange(f0_hz.size) - cut) < SEAM_REACH_S * FRAME_RATE
    return np.where(near_cut & is_changed, f0_hz + 0.5 / SEAM_REACH_S, f0_hz)


def repitch(
    signal: Signal,
    source_hz: Float32,
    target_hz: Float32,
    time_map: TimeMap | None,
    resynthesis: str,
    is_first: bool,
) -> Float32:
    """Give a segment the map's timing and, in the output's frames, the target's pitch.

    The result has the signal's margins.
    """
    # With a time map, whole periods must be repeated or dropped, even at the same pitch.
    is_changed = target_hz != source_hz if time_map is None else target_hz > 0
    if not is_first:
        target_hz = meeting_at_seam(target_hz, is_changed, time_map)
    if resynthesis == "world":
        return world.resynthesize(signal, source_hz, target_hz, time_map)
    shifter = new_shifter(signal, source_hz, target_hz * is_changed, signal.rate, time_map)
    n_samples = shifter.out.size - 2 * signal.origin
    kernels.shift_pitch(shifter, n_samples, max(source_hz.size, target_hz.size))
    return shifter.out


def change_pitch(
    audio: ArrayLike,
    rate: int,
    f0_hz: ArrayLike | None = None,
    *,
    speed: float = 1.0,
    resynthesis: str = "psola",
) -> Float32:
    """Return the audio with the given pitch contour and speed, at the same rate.

    `f0_hz` has a value for every 5 ms of the input, as from `track_pitch`. Without it, where it is
    0 or NaN, and where the audio is unvoiced, the pitch stays as it is. `speed` runs from 0.5 to 2,
    and gives `round(len(audio) / speed)` samples.
    """
    array, rate, speed = check_layout(audio), check_rate(rate), check_speed(speed)
    wanted = None if f0_hz is None else as_f0(f0_hz, count_frames(len(array), rate))
    check_choice("resynthesis", resynthesis, RESYNTHESES)

    def work(segment: Segment) -> Float32:
        signal = Signal(segment.audio, rate)
        source_hz = PitchSettings().track(signal)[0]
        own = source_hz if wanted is None else wanted[segment.first_frame :][: signal.n_frames]
        target_hz = limit_f0(np.where((own > 0) & (source_hz > 0), own, source_hz))
        if time_map := TimeMap.at_speed(segment, speed):
            target_hz = time_map.contour(target_hz)
        return signal.finished(
            repitch(signal, source_hz, target_hz, time_map, resynthesis, segment.is_first)
        )

    blocks = map_segments(work, split_array(array, rate), partial(join_audio, speed=speed))
    return assemble(blocks, count_output(len(array), speed))
