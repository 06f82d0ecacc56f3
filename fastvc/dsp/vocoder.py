"""Speech at 16 kHz from F0, mel-cepstra and band aperiodicity."""

from functools import cache

import numpy as np

from fastvc.arrays import Float32, Floats, aligned_zeros, pad_columns
from fastvc.audio import ANALYSIS_HOP, ANALYSIS_RATE
from fastvc.dsp.aperiodicity import BAND_CENTRES_HZ
from fastvc.dsp.envelope import ALPHA
from fastvc.dsp.filter import apply_changes
from fastvc.dsp.limiter import limit_peaks
from fastvc.dsp.signal import margin
from fastvc.kernels.waveform import mlsa
from fastvc.kernels.waveform.excitation import excite

FILTERS = "fft", "mlsa"
_RESPONSE_S = 0.025  # formants ring for longer than the differences that conversion filters by
_TAPS, _FRACTIONS = 48, 32
_NOISE_SAMPLES = 400 * ANALYSIS_HOP
_RUMBLE_HZ = 40, 100  # noise fades in between these


def _band_gains(size: int) -> tuple[Floats, Floats]:
    """Triangles that sum to one, over the bins of a transform, and the bins' frequencies."""
    hz = np.fft.rfftfreq(size, 1 / ANALYSIS_RATE)
    return np.array([np.interp(hz, BAND_CENTRES_HZ, row) for row in np.eye(8)]), hz


@cache
def _tables() -> tuple[Float32, Float32]:
    gains, hz = _band_gains(8 * _TAPS)
    delays = _TAPS // 2 - (np.arange(_FRACTIONS) + 0.5) / _FRACTIONS
    shifts = np.exp(-2j * np.pi * np.outer(delays, hz / ANALYSIS_RATE))
    pulses = np.fft.irfft(gains * shifts[:, None])[..., :_TAPS] * np.hanning(_TAPS + 1)[:-1] ** 0.5
    gains, hz = _band_gains(_NOISE_SAMPLES)
    white = np.fft.rfft(np.random.default_rng(0).standard_normal(_NOISE_SAMPLES))
    noises = np.fft.irfft(gains * white * np.interp(hz, _RUMBLE_HZ, (0, 1)))
    return pad_columns(pulses), pad_columns(noises)


def excitation(f0_hz: Float32, aperiodicity_db: Floats) -> Float32:
    """Pulses and noise of unit power, with margins."""
    noisy = 10 ** (np.minimum(aperiodicity_db, 0, dtype=np.float32) / 10)
    noisy[f0_hz == 0] = 1
    origin = margin(ANALYSIS_RATE)
    out = np.zeros(f0_hz.size * ANALYSIS_HOP + 2 * origin, np.float32)
    excite(f0_hz, np.sqrt(1 - noisy), np.sqrt(noisy), *_tables(), origin, out)
    return out


def mlsa_filter(samples: Floats, cepstra: Floats) -> Float32:
    """Filter by mel-cepstra, of which row i holds at sample i * ANALYSIS_HOP."""
    count = cepstra.shape[1]
    steps = np.subtract.outer(np.arange(count), np.arange(count))
    coefficients = (cepstra @ np.tril((-ALPHA) ** np.abs(steps))).astype(np.float32)
    out, delays = samples.astype(np.float32), aligned_zeros(2, count, 16)
    mlsa.mlsa_filter(coefficients, ALPHA, ANALYSIS_HOP, np.empty(count, np.float32), delays, out)
    return out


def vocode(f0_hz: Float32, cepstra: Floats, aperiodicity_db: Floats, filter: str) -> Float32:
    source, origin = excitation(f0_hz, aperiodicity_db), margin(ANALYSIS_RATE)
    span = slice(origin, origin + (f0_hz.size - 1) * ANALYSIS_HOP)
    if filter == "mlsa":
        return limit_peaks(mlsa_filter(source[span], cepstra), ANALYSIS_RATE)
    cepstra = np.ascontiguousarray(cepstra, np.float32)
    audio = apply_changes(source, origin, ANALYSIS_RATE, cepstra, response_s=_RESPONSE_S)
    return limit_peaks(audio[span], ANALYSIS_RATE)
