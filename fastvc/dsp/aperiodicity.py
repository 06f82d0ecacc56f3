"""How much of each band is noise."""

import numpy as np
from numpy.typing import ArrayLike

from fastvc.arrays import Float32, aligned_zeros
from fastvc.audio import ANALYSIS_RATE
from fastvc.dsp.pitch import analyse_frames
from fastvc.dsp.signal import Signal, margin
from fastvc.kernels.spectra.aperiodicity import N_BANDS, aperiodic_shares
from fastvc.kernels.spectra.envelope import SHORT_FFT
from fastvc.kernels.spectra.fft import empty_spectrum, plan_fft

BAND_CENTRES_HZ = (np.arange(N_BANDS) + 0.5) * ANALYSIS_RATE / 2 / N_BANDS


def signal_aperiodicity(signal: Signal, f0_hz: Float32) -> Float32:
    out = np.empty((f0_hz.size, N_BANDS), np.float32)
    spectra = aligned_zeros(2, *empty_spectrum(SHORT_FFT).shape)
    scratch = plan_fft(SHORT_FFT), aligned_zeros(2, SHORT_FFT), spectra
    aperiodic_shares(signal.analysis, margin(ANALYSIS_RATE), f0_hz, *scratch, out)
    return 10 * np.log10(out)


def band_aperiodicity(audio: ArrayLike, rate: int, *, f0_hz: ArrayLike | None = None) -> Float32:
    """The noise's share of the power in dB, every 5 ms, in eight bands of 1 kHz; 0 if unvoiced."""
    return analyse_frames(signal_aperiodicity, audio, rate, f0_hz)
