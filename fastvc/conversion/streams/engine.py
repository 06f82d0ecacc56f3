"""Allocating everything that a stream's kernel needs."""

from typing import Any

import numpy as np

from fastvc.arrays import aligned_zeros, pad_columns
from fastvc.audio import ANALYSIS_RATE, FRAME_RATE, MIN_RATE
from fastvc.conversion.generators.filtering import new_designer
from fastvc.conversion.rendering import Renderer
from fastvc.conversion.timbre.gmm.mapping import GmmMapping
from fastvc.conversion.timbre.gmm.method import GmmTimbre
from fastvc.conversion.timbre.model import TimbreModel
from fastvc.dsp import envelope
from fastvc.dsp.filter import new_filter
from fastvc.dsp.limiter import limiter_block
from fastvc.dsp.resynthesis import new_shifter
from fastvc.dsp.signal import Signal, analysis_resampler, margin
from fastvc.dsp.tracker import low_band_resampler, new_tracker
from fastvc.errors import InputError
from fastvc.kernels.conversion import prosody
from fastvc.kernels.conversion.timbre import N_CEPSTRA, N_SHAPES
from fastvc.kernels.pitch.tracker import LOW_BAND_HOP, LOW_BAND_RATE
from fastvc.kernels.stats import mlpg
from fastvc.kernels.streams.band import MUFFLED_STEP_POINTS, TELEPHONE_POINTS, Band
from fastvc.kernels.streams.engine import LOW_BAND_REACH, SLIDE_FRAME, Engine, samples_needed
from fastvc.kernels.streams.pitch import SOURCE_HZ, TARGET_HZ, LivePitch
from fastvc.kernels.streams.timbre import PAST_FRAMES, LiveTimbre

LOWEST_LIVE_HZ = 62.5  # longer periods would need more delay
_FRAMES = SLIDE_FRAME + 8
_HALF_WINDOW_S = 0.016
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
    signal = Signal(np.zeros(_FRAMES * rate // FRAME_RATE, np.float32), rate)
    signal.analysis = aligned_zeros(
        _FRAMES * ANALYSIS_RATE // FRAME_RATE + 2 * margin(ANALYSIS_RATE)
    )
    contours = np.zeros((3, _FRAMES), np.float32)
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
        low_band=aligned_zeros(_FRAMES * LOW_BAND_HOP + 2 * margin(LOW_BAND_RATE)),
        low_origin=margin(LOW_BAND_RATE),
        offsets=np.zeros_like(signal.padded),
        contours=contours,
        tracker=new_tracker(_FRAMES, max(settings.f0_min_hz, LOWEST_LIVE_HZ), settings.f0_max_hz),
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


def _new_live_timbre(model: TimbreModel, engine: Engine) -> LiveTimbre:
    if type(model.method) is not GmmTimbre:
        raise InputError(
            f"the {model.method.name} timbre method cannot convert a stream; convert whole "
            "recordings with it, or train with the gmm method"
        )
    mapping: GmmMapping = model.prepared
    rate, window = engine.shifter.rate, PAST_FRAMES + max(engine.lag_frames, 0) + 1
    full, narrow = map(envelope.points_below_nyquist, (rate, MIN_RATE))
    bands = full, narrow, *range(MUFFLED_STEP_POINTS, TELEPHONE_POINTS + 1, MUFFLED_STEP_POINTS)
    transforms = pad_columns(np.stack([model.transform(n_points) for n_points in bands]))
    designers = [new_designer(min(n_points, model.n_points), rate) for n_points in bands]
    widths = np.stack([designer.widths for designer in designers])
    return LiveTimbre(
        envelope.new_analyser(_HALF_WINDOW_S),
        Band(transforms, widths, np.array([-np.inf, -np.inf, 0, 0])),
        mapping.normaliser(),
        mapping.regression.regressor(2, sharpness=1),
        mapping.calibration,
        designers[0],
        new_filter(N_CEPSTRA, rate),
        powers=aligned_zeros(1, envelope.N_POINTS + 1),
        cepstra=aligned_zeros(2, _FRAMES, N_CEPSTRA),
        statistics=np.ones((2, _FRAMES, 2 * N_SHAPES)),
        sums=np.zeros(N_CEPSTRA + 2),
        inputs=aligned_zeros(2, 2 * N_SHAPES),
        bands=np.zeros(mlpg.bands_shape(window, N_SHAPES)),
        trajectory=np.zeros((window, N_SHAPES)),
        onsets=np.array([np.inf, 1e6]),
        shifted=np.zeros_like(engine.shifter.analysis),
        envelopes=aligned_zeros(3, N_CEPSTRA),
        change=aligned_zeros(1, N_CEPSTRA),
    )


def new_state(renderer: Renderer, rate: int, delay_ms: float) -> tuple[Any, ...]:
    """The leading arguments of `process_voice`, or without timbre of `process_pitch`."""
    engine = _new_engine(renderer, rate, delay_ms)
    return (engine, _new_live_timbre(renderer.timbre, engine)) if renderer.timbre else (engine,)
