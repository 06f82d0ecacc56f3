"""Live conversion: the kernels of file conversion, advanced one frame at a time.

Work happens only when a frame's last input sample arrives, so the output does not depend on how
the input is cut into blocks. Buffers are plain arrays that slide back by exactly one second,
which keeps every position small and every rate's frame grid in step.

The parts that a stream lacks are None, and Numba leaves their branches out of its kernel.
"""

from typing import NamedTuple

import numpy as np

from fastvc.arrays import Float32, Float64, Int64
from fastvc.audio import ANALYSIS_HOP, ANALYSIS_RATE, FRAME_RATE, MAX_PEAK
from fastvc.kernels.jit import helper, inline, kernel
from fastvc.kernels.linear import copy
from fastvc.kernels.pitch.tracker import LOW_BAND_HOP, LOW_BAND_RATE, Tracker
from fastvc.kernels.streams.content import (
    HALF_FRAMES,
    ROW_FRAMES,
    LiveContent,
    decode_frame,
    encode_frame,
    smooth_envelope,
)
from fastvc.kernels.streams.filter import (
    BEND_LAG_FRAMES,
    WANTED,
    LiveFilter,
    hear_frame,
    measure_bend,
    prepare_change,
)
from fastvc.kernels.streams.gmm import LiveGmm, follow_onsets, generate_envelope, predict_statistics
from fastvc.kernels.streams.pitch import LivePitch, is_clear_voice, own_mean, step_pitch
from fastvc.kernels.waveform import psola
from fastvc.kernels.waveform.filter import filter_hops
from fastvc.kernels.waveform.limiter import limit
from fastvc.kernels.waveform.resample import Resampler, resample

WRITTEN, FRAME, NEXT_HOP, LIMITED, QUIET_FRAMES, BAD_BLOCKS = range(6)  # the counters
LOG_RATIO, PITCH_STRENGTH, TIMBRE_STRENGTH = range(3)  # the controls
ASKED, CURRENT = range(2)  # their rows
LIMITER_GAIN, MEAN, OFFSET = range(3)  # the levels
LOW_BAND_REACH = 72  # the low-band samples past a frame's centre that its correlation reads
_SLIDE_FRAME = FRAME_RATE + 40
N_FRAMES = _SLIDE_FRAME + 8  # that the buffers hold
_RESAMPLER_MARGIN = 24
_LEAST_OFFSET = 0.003
_GLIDE = 0.2  # per frame, so a control settles in about 50 ms


class Engine(NamedTuple):
    lag_frames: int  # how far the output runs behind the newest analysed frame
    latency: int
    limiter_block: int
    counters: Int64
    controls: Float64  # (2, 3): as asked for, and as they now are
    levels: Float64
    low_resampler: Resampler
    analysis_resampler: Resampler
    low_band: Float32
    low_origin: int
    offsets: Float32  # the DC that was taken from each sample
    contours: Float32
    tracker: Tracker
    pitch: LivePitch
    shifter: psola.Shifter
    out: Float32


@kernel
def samples_needed(frame: int, rate: int, reach: int) -> int:
    """The count of input samples with which `frame` can be analysed."""
    return (frame * LOW_BAND_HOP + LOW_BAND_REACH) * rate // LOW_BAND_RATE + reach + 1


@helper
def _extend(resampler: Resampler, shifter: psola.Shifter, frame: int, out: Float32) -> None:
    """Resample up to the reach of `frame`."""
    scale = resampler.rate_out // LOW_BAND_RATE
    stop = (frame * LOW_BAND_HOP + LOW_BAND_REACH) * scale + 1
    start = stop - LOW_BAND_HOP * scale if frame else 0
    resample(resampler, shifter.samples, shifter.origin, start, out[start:stop])


@helper
def _slide(values: np.ndarray, distance: int) -> None:
    later, emptied = values[distance:], values[values.size - distance :]
    for i in range(later.size):
        values[i] = later[i]
    for i in range(emptied.size):
        emptied[i] = 0


@helper
def _slide_rows(rows: np.ndarray, stride: int) -> None:
    """Slide a matrix that has a row for every `stride`-th frame."""
    _slide(rows.reshape(rows.size), FRAME_RATE // stride * rows.shape[1])


@helper
def _slide_back(engine: Engine) -> None:
    shifter, tracker, rate = engine.shifter, engine.tracker, engine.shifter.rate
    for samples in (shifter.samples, shifter.out, engine.offsets, engine.out):
        _slide(samples, rate)
    _slide(shifter.analysis, shifter.analysis_rate)
    for samples in (engine.low_band, tracker.hop_energies, tracker.inverse_norms):
        _slide(samples, LOW_BAND_RATE)
    for contour in engine.contours:
        _slide(contour, FRAME_RATE)
    for rows in (tracker.log_lags, tracker.came_from):
        _slide_rows(rows, 1)
    for position in range(psola.N_POSITIONS):
        shifter.state[position] -= rate
    engine.counters[WRITTEN] -= rate
    engine.counters[LIMITED] -= rate
    engine.counters[FRAME] -= FRAME_RATE
    engine.counters[NEXT_HOP] -= FRAME_RATE


@helper
def _slide_timbre(timbre: LiveFilter, gmm: LiveGmm | None, content: LiveContent | None) -> None:
    _slide(timbre.shifted, ANALYSIS_RATE)
    _slide_rows(timbre.heard, 1)
    if gmm is not None:
        _slide_rows(gmm.taken, 1)
        for side in range(2):
            _slide_rows(gmm.statistics[side], 1)
    if content is not None:
        _slide_rows(content.encoder.content, ROW_FRAMES)
        _slide_rows(content.encoder.cues, HALF_FRAMES)
        _slide_rows(content.decoder.envelopes, HALF_FRAMES)


@helper
def _follow_offset(engine: Engine) -> None:
    """Learn the DC offset from the latest samples, over the last second without a voice."""
    shifter, counters = engine.shifter, engine.counters
    stop, count = shifter.origin + counters[WRITTEN], shifter.rate // FRAME_RATE
    total = 0.0
    for sample in shifter.samples[stop - count : stop]:
        total += sample
    counters[QUIET_FRAMES] = min(counters[QUIET_FRAMES] + 1, FRAME_RATE)
    levels = engine.levels
    levels[MEAN] += (total / count + levels[OFFSET] - levels[MEAN]) / counters[QUIET_FRAMES] + 1e-30
    levels[OFFSET] = levels[MEAN] if abs(levels[MEAN]) > _LEAST_OFFSET else 0.0


@helper
def _listen_back(engine: Engine, timbre: LiveFilter, hop: int) -> None:
    """Analyse the audio after the pitch change, as far as it is rendered."""
    shifter, frame = engine.shifter, hop - BEND_LAG_FRAMES
    stop = hop * ANALYSIS_HOP - _RESAMPLER_MARGIN
    fresh = timbre.shifted[shifter.analysis_origin + stop - ANALYSIS_HOP :][:ANALYSIS_HOP]
    resample(engine.analysis_resampler, shifter.out, shifter.origin, stop - ANALYSIS_HOP, fresh)
    if frame > 0 and frame % 2 == 0 and shifter.target_hz[frame] > 0:
        measure_bend(timbre, shifter.analysis_origin, frame, shifter.target_hz)


@helper
def _step(
    engine: Engine, timbre: LiveFilter | None, gmm: LiveGmm | None, content: LiveContent | None
) -> None:
    shifter, counters, now = engine.shifter, engine.counters, engine.controls[CURRENT]
    frame, origin, rate = counters[FRAME], shifter.origin, shifter.rate
    for i, wanted in enumerate(engine.controls[ASKED]):
        now[i] = wanted if abs(wanted - now[i]) < 1e-4 else now[i] + _GLIDE * (wanted - now[i])
    _extend(engine.low_resampler, shifter, frame, engine.low_band[engine.low_origin :])
    _extend(engine.analysis_resampler, shifter, frame, shifter.analysis[shifter.analysis_origin :])
    speech = 1.0  # how much of the change applies; only the encoder can tell speech from music
    if content is not None:
        is_clear = is_clear_voice(engine.tracker, shifter.source_hz, max(frame - 1, 0))
        speech = encode_frame(
            content.encoder, shifter.analysis, shifter.analysis_origin, frame, is_clear
        )
    step_pitch(
        engine.pitch, engine.tracker, engine.low_band, engine.low_origin, frame,
        max(engine.lag_frames, 0) + 1, speech, now[PITCH_STRENGTH], now[LOG_RATIO], engine.contours,
    )  # fmt: skip
    f0_hz = shifter.source_hz
    if f0_hz[frame] == 0:
        _follow_offset(engine)
    if timbre is not None:
        hear_frame(timbre, shifter.analysis, shifter.analysis_origin, frame, f0_hz)
        if gmm is not None:
            speech = follow_onsets(gmm.onsets, timbre.heard[frame, 0], f0_hz[frame] > 0)
            is_clear = is_clear_voice(engine.tracker, f0_hz, frame)
            register_offset = own_mean(engine.pitch) - engine.pitch.mean
            predict_statistics(gmm, timbre.heard, frame, is_clear, register_offset)
        if content is not None:
            encoder = content.encoder
            decode_frame(content.decoder, encoder.content, encoder.cues, frame, engine.contours)
    for hop in range(counters[NEXT_HOP], frame - engine.lag_frames + 1):
        start, stop = origin + (hop - 1) * rate // FRAME_RATE, origin + hop * rate // FRAME_RATE
        psola.shift_pitch(shifter, stop - origin, frame + 1)
        if timbre is None:
            copy(shifter.out[start:stop], engine.out[start:])
        else:
            _listen_back(engine, timbre, hop)
            known, heard, wanted = min(hop, frame), timbre.heard, timbre.envelopes[WANTED]
            if gmm is not None:
                generate_envelope(gmm, heard[known, 0], known, frame, wanted)
            if content is not None:
                smooth_envelope(content.decoder, heard, known, frame, wanted)
            prepare_change(timbre, known, engine.contours, speech * now[TIMBRE_STRENGTH])
            filter_hops(timbre.filter_, shifter.out, origin, hop, timbre.change, engine.out)
        out, offsets = engine.out[start:stop], engine.offsets[start:stop]
        for i in range(out.size):
            out[i] += offsets[i]
        pending = engine.out[origin + counters[LIMITED] : stop]
        count = max(pending.size - engine.limiter_block, 0)
        engine.levels[LIMITER_GAIN] = limit(
            pending, count, engine.limiter_block, engine.levels[LIMITER_GAIN]
        )
        counters[LIMITED] += count
        counters[NEXT_HOP] = hop + 1
    counters[FRAME] = frame + 1
    if frame == _SLIDE_FRAME:
        _slide_back(engine)
        if timbre is not None:
            _slide_timbre(timbre, gmm, content)


@inline
def _process(
    engine: Engine,
    timbre: LiveFilter | None,
    gmm: LiveGmm | None,
    content: LiveContent | None,
    block: Float32,
    out: Float32,
) -> None:
    """Convert `block` into `out`, which may be the same array."""
    shifter, counters = engine.shifter, engine.counters
    usable = 0
    for i in range(block.size):
        usable += abs(block[i]) <= MAX_PEAK
    is_good = usable == block.size
    counters[BAD_BLOCKS] += not is_good
    done = 0
    while done < block.size:
        missing = (
            samples_needed(counters[FRAME], shifter.rate, engine.low_resampler.reach)
            - counters[WRITTEN]
        )
        piece = block[done : done + missing]
        start = shifter.origin + counters[WRITTEN]
        samples, offsets = shifter.samples[start:], engine.offsets[start:]
        offset = np.float32(engine.levels[OFFSET])
        for i in range(piece.size):
            samples[i] = piece[i] - offset if is_good else np.float32(0)
            offsets[i] = offset
        counters[WRITTEN] += piece.size
        if piece.size == missing:
            _step(engine, timbre, gmm, content)
        stop = shifter.origin + counters[WRITTEN] - engine.latency
        copy(engine.out[stop - piece.size : stop], out[done:])
        done += piece.size


@kernel
def process_pitch(engine: Engine, block: Float32, out: Float32) -> None:
    _process(engine, None, None, None, block, out)


@kernel
def process_gmm(
    engine: Engine, timbre: LiveFilter, gmm: LiveGmm, block: Float32, out: Float32
) -> None:
    _process(engine, timbre, gmm, None, block, out)


@kernel
def process_content(
    engine: Engine, timbre: LiveFilter, content: LiveContent, block: Float32, out: Float32
) -> None:
    _process(engine, timbre, None, content, block, out)
