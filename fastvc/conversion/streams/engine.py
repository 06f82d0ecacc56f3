"""Allocating everything that a stream's kernel needs."""

from collections.abc import Callable
from typing import Any

import numpy as np

from fastvc.arrays import aligned_zeros
from fastvc.audio import ANALYSIS_RATE, FRAME_RATE
from fastvc.conversion.rendering import Renderer
from fastvc.conversion.streams.timbre import new_live_content, new_live_filter, new_live_gmm
from fastvc.conversion.timbre.content.method import ContentTimbre
from fastvc.conversion.timbre.gmm.method import GmmTimbre
from fastvc.dsp.limiter import limiter_block
from fastvc.dsp.resynthesis import new_shifter
from fastvc.dsp.signal import Signal, analysis_resampler, margin
from fastvc.dsp.tracker import low_band_resampler, new_tracker
from fastvc.errors import InputError
from fastvc.kernels.conversion import prosody
from fastvc.kernels.pitch.tracker import LOW_BAND_HOP, LOW_BAND_RATE
from fastvc.kernels.streams import engine as kernels
from fastvc.kernels.streams.engine import LOW_BAND_REACH, N_FRAMES, Engine, samples_needed
from fastvc.kernels.streams.pitch import SOURCE_HZ, TARGET_HZ, LivePitch

LOWEST_LIVE_HZ = 62.5  # longer periods would need more delay
_UNREAD_S = 0.0005  # the fractional-delay filters read this far ahead at the lowest rate


def _latency(rate: int, lag_frames: int) -> int:
    """The most that the input can run ahead of the finished output."""
    frames = np.arange(FRAME_RATE)
    reach = low_band_resampler(rate).reach
    needed = np.array([samples_needed(int(frame) + 1, rate, reach) for frame in frames])
    return int((needed - 1 - (frames - lag_frames) * rate // FRAME_RATE).max()) + limiter_block(
        rate
    )


def _new_engine(renderer: Renderer, rate: int, delay_ms: float) -> Engine:
    lag_frames = int((delay_ms * rate / 1000 - _latency(rate, 0) - 1) * FRAME_RATE // rate)
    signal = Signal(np.zeros(N_FRAMES * rate // FRAME_RATE, np.float32), rate)
    signal.analysis = aligned_zeros(
        N_FRAMES * ANALYSIS_RATE // FRAME_RATE + 2 * margin(ANALYSIS_RATE)
    )
    contours = np.zeros((3, N_FRAMES), np.float32)
    lookahead_s = LOW_BAND_REACH / LOW_BAND_RATE + lag_frames / FRAME_RATE - _UNREAD_S
    model, settings = renderer.pitch, renderer.settings
    curve = model.causal.curve(model.register)
    shifter = new_shifter(signal, contours[SOURCE_HZ], contours[TARGET_HZ], lookahead_s * rate)
    shifter.out[:] = 0
    return Engine(
        lag_frames,
        _latency(rate, lag_frames),
        limiter_block(rate),
        counters=np.zeros(6, np.int64),
        controls=np.zeros((2, 3)),
        levels=np.array([1.0, 0.0, 0.0]),
        low_resampler=low_band_resampler(rate),
        analysis_resampler=analysis_resampler(rate),
        low_band=aligned_zeros(N_FRAMES * LOW_BAND_HOP + 2 * margin(LOW_BAND_RATE)),
        low_origin=margin(LOW_BAND_RATE),
        offsets=np.zeros_like(signal.padded),
        contours=contours,
        tracker=new_tracker(N_FRAMES, max(settings.f0_min_hz, LOWEST_LIVE_HZ), settings.f0_max_hz),
        pitch=LivePitch(
            model.register.mean,
            model.register.spread,
            model.any_source,
            model.method.keeps_intervals,
            curve.low,
            curve.bins_per_unit,
            curve.lines,
            model.causal.weights,
            work=aligned_zeros(3, prosody.ONE_SIDE),
            sums=np.zeros((2, 3)),
        ),
        shifter=shifter,
        out=np.zeros_like(signal.padded),
    )


def new_state(
    renderer: Renderer, rate: int, delay_ms: float
) -> tuple[Callable[..., None], tuple[Any, ...]]:
    """The kernel that converts a block, and its leading arguments, of which the engine is first."""
    engine, model = _new_engine(renderer, rate, delay_ms), renderer.timbre
    if model is None:
        return kernels.process_pitch, (engine,)
    # A subclass may predict something else, which these kernels would not follow.
    if type(model.method) is ContentTimbre:
        content = new_live_content(model.prepared.target)
        return kernels.process_content, (engine, new_live_filter(model, engine), content)
    if type(model.method) is GmmTimbre:
        gmm = new_live_gmm(model.prepared, engine)
        return kernels.process_gmm, (engine, new_live_filter(model, engine), gmm)
    raise InputError(
        f"the {model.method.name} timbre method cannot convert a stream; convert whole "
        "recordings with it, or train with the content or the gmm method"
    )
