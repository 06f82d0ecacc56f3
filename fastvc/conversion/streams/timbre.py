"""Allocating a stream's filter, and the mapping of each timbre method that can stream."""

import numpy as np

from fastvc.arrays import aligned_zeros, pad_columns
from fastvc.audio import ANALYSIS_RATE, MIN_RATE
from fastvc.content import encoder
from fastvc.conversion.generators.filtering import new_designer
from fastvc.conversion.timbre.content import decoder
from fastvc.conversion.timbre.gmm.mapping import GmmMapping
from fastvc.conversion.timbre.model import TimbreModel
from fastvc.dsp import envelope, mfcc
from fastvc.dsp.filter import new_filter
from fastvc.kernels.conversion.timbre import N_CEPSTRA, N_SHAPES
from fastvc.kernels.network.decoder import N_CUES
from fastvc.kernels.network.encoder import N_MELS
from fastvc.kernels.spectra.fft import empty_spectrum, plan_fft
from fastvc.kernels.stats import mlpg
from fastvc.kernels.streams.band import MUFFLED_STEP_POINTS, TELEPHONE_POINTS, Band
from fastvc.kernels.streams.content import (
    HALF_FRAMES,
    REVISED_ROWS,
    ROW_FRAMES,
    LiveContent,
    LiveDecoder,
    LiveEncoder,
    MelBank,
)
from fastvc.kernels.streams.engine import N_FRAMES, Engine
from fastvc.kernels.streams.filter import LiveFilter
from fastvc.kernels.streams.gmm import PAST_FRAMES, LiveGmm

_HALF_WINDOW_S = 0.016
_LONG_AGO_FRAMES = 10**6
# The filter is smoothed most in the low cepstra, where the input's own changes carry the words.
_SMOOTHED_CEPSTRA, _SMOOTHING_FRAMES = (6, 16), (6.0, 1.0)


def new_live_filter(model: TimbreModel, engine: Engine) -> LiveFilter:
    rate, n_cepstra = engine.shifter.rate, model.method.n_cepstra
    full, narrow = map(envelope.points_below_nyquist, (rate, MIN_RATE))
    bands = full, narrow, *range(MUFFLED_STEP_POINTS, TELEPHONE_POINTS + 1, MUFFLED_STEP_POINTS)
    transforms = pad_columns(np.stack([model.transform(n_points) for n_points in bands]))
    designers = [new_designer(min(n_points, model.n_points), rate, n_cepstra) for n_points in bands]
    widths = np.stack([designer.widths for designer in designers])
    return LiveFilter(
        envelope.new_analyser(_HALF_WINDOW_S),
        Band(transforms, widths, np.array([-np.inf, -np.inf, 0, 0])),
        designers[0],
        new_filter(n_cepstra, rate),
        powers=aligned_zeros(1, envelope.N_POINTS + 1),
        heard=aligned_zeros(N_FRAMES, n_cepstra),
        shifted=np.zeros_like(engine.shifter.analysis),
        envelopes=aligned_zeros(3, n_cepstra),
        change=aligned_zeros(1, n_cepstra),
    )


def new_live_gmm(mapping: GmmMapping, engine: Engine) -> LiveGmm:
    window = PAST_FRAMES + max(engine.lag_frames, 0) + 1
    return LiveGmm(
        engine.pitch.any_source,
        mapping.normaliser(),
        mapping.regression.regressor(2, sharpness=1),
        mapping.calibration,
        taken=aligned_zeros(N_FRAMES, N_CEPSTRA),
        statistics=np.ones((2, N_FRAMES, 2 * N_SHAPES)),
        sums=np.zeros(N_CEPSTRA + 2),
        onsets=np.array([np.inf, _LONG_AGO_FRAMES]),
        inputs=aligned_zeros(2, 2 * N_SHAPES),
        bands=np.zeros(mlpg.bands_shape(window, N_SHAPES)),
        trajectory=np.zeros((window, N_SHAPES)),
    )


def _new_live_encoder() -> LiveEncoder:
    weights = encoder.encoder_weights(is_causal=True)
    reach_rows = int(-weights.offsets.min())
    return LiveEncoder(
        MelBank(
            mfcc.WINDOW,
            mfcc.PREEMPHASIS,
            plan_fft(mfcc.FFT_SIZE),
            *mfcc.triangles(N_MELS, ANALYSIS_RATE / 2),
            mfcc.POWER_FLOOR,
            frame=aligned_zeros(mfcc.FFT_SIZE),
            spectrum=empty_spectrum(mfcc.FFT_SIZE),
            powers=aligned_zeros(2, N_MELS),
        ),
        weights,
        encoder.new_state(2 ** reach_rows.bit_length(), is_ring=True),
        counters=np.array([0, _LONG_AGO_FRAMES], np.int64),
        voice_peak=aligned_zeros(1),
        out=aligned_zeros(1, weights.head.biases.shape[1]),
        content=aligned_zeros(N_FRAMES // ROW_FRAMES, encoder.N_CONTENT),
        cues=aligned_zeros(N_FRAMES // HALF_FRAMES, N_CUES),
    )


def new_live_content(trained: decoder.Decoder) -> LiveContent:
    n_inputs, n_hidden = decoder.WIDTHS[:2]
    spreads = np.interp(np.arange(decoder.N_CEPSTRA), _SMOOTHED_CEPSTRA, _SMOOTHING_FRAMES)
    distances = np.arange(3 * spreads.max())
    return LiveContent(
        _new_live_encoder(),
        LiveDecoder(
            trained.weights,
            trained.usual_hz,
            pad_columns(np.exp(np.maximum(-0.5 * (distances[:, None] / spreads) ** 2, -30))),
            envelopes=aligned_zeros(N_FRAMES // HALF_FRAMES, decoder.N_CEPSTRA),
            new_hz=aligned_zeros(N_FRAMES),
            inputs=aligned_zeros(REVISED_ROWS, n_inputs),
            hidden=aligned_zeros(REVISED_ROWS, n_hidden),
            steps=np.zeros(REVISED_ROWS * n_hidden, np.int16),
        ),
    )
