"""From contexts to the vocoder's parameters."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from fastvc.arrays import Float32, Float64, Floats, Int64, Mask, UInt8, evenly
from fastvc.audio import FRAME_RATE
from fastvc.dsp.pitch import limit_f0
from fastvc.stats.mlpg import solve_trajectory
from fastvc.stats.moments import StateGaussians
from fastvc.synthesis.contexts import PHONE
from fastvc.synthesis.model import Model
from fastvc.synthesis.takes import N_STATES, Take, speech_frames

_OPENING_S, _COMMA_S, _CLOSING_S = 0.1, 0.2, 0.3
_USUAL_FRAMES = 300  # a short sentence's own variance says little, so this many usual ones join it
_MOST_GAIN = 4.0


class Parameters(NamedTuple):
    f0_hz: Float32
    cepstra: Floats
    aperiodicity_db: Floats
    is_spoken: Mask  # not in a pause


def _trajectory(states: StateGaussians, durations: Int64) -> Float64:
    means, variances = (
        array.astype(np.float64).reshape(durations.size, 3, -1).repeat(durations, axis=0)
        for array in states[:2]
    )
    return solve_trajectory(means, variances)


def state_durations(model: Model, contexts: UInt8, speed: float) -> Int64:
    """Rounding errors are carried on. Pauses have set lengths: a corpus's own are arbitrary."""
    frames = np.maximum(model["duration"].predict(contexts).means, 0.5)
    pauses = np.flatnonzero(contexts[:, PHONE] == 0)
    pauses_s = np.r_[_OPENING_S, [_COMMA_S] * (pauses.size - 2), _CLOSING_S]
    frames[pauses] = np.minimum(frames[pauses], 3)
    frames[pauses, N_STATES // 2] += FRAME_RATE * pauses_s - frames[pauses].sum(axis=1)
    return np.diff(np.rint(np.cumsum(frames) / speed).astype(np.int64), prepend=0)


def likeliest(model: Model, contexts: UInt8, durations: Int64) -> Parameters:
    """Maximum-likelihood parameter generation."""
    pitch = model["pitch"].predict(contexts)
    is_spoken = (contexts[:, PHONE] > 0).repeat(N_STATES)
    is_voiced = is_spoken & (pitch.presence > 0.5)
    pitch.variances[~is_voiced, 0] *= 100  # the contour passes through these, unheard
    f0_hz = np.exp(_trajectory(pitch, durations)[:, 0].clip(0, 9)) * is_voiced.repeat(durations)
    cepstra, aperiodicity_db = (
        _trajectory(model[name].predict(contexts), durations).astype(np.float32)
        for name in ("spectrum", "aperiodicity")
    )
    return Parameters(limit_f0(f0_hz), cepstra, aperiodicity_db, is_spoken.repeat(durations))


class GlobalVariance(NamedTuple):
    """Of each cepstrum and, last, of log F0, over a sentence (Toda and Tokuda, 2007)."""

    natural: Float64
    generated: Float64
    centre: Float64  # the generated cepstra's mean, and the speaker's median log F0

    @classmethod
    def measure(cls, model: Model, takes: Sequence[Take]) -> Self:
        variances, means = [], []
        for take in evenly(takes, 50):
            made = likeliest(model, take.contexts, take.durations.ravel())
            is_voiced = take.voiced & (made.f0_hz > 0)
            pitch = take.values["pitch"][is_voiced, 0], np.log(made.f0_hz[is_voiced])
            spectra = take.values["spectrum"][made.is_spoken], made.cepstra[made.is_spoken]
            means.append(spectra[1].mean(axis=0))
            variances.append(
                [
                    np.r_[cepstra.var(axis=0), log_f0.var() if log_f0.size else 0]
                    for cepstra, log_f0 in zip(spectra, pitch, strict=True)
                ]
            )
        natural, generated = np.median(variances, axis=0).astype(np.float64) + 1e-9
        centre = np.r_[np.mean(means, axis=0), np.median(speech_frames(takes, "pitch"))]
        return cls(natural, generated, centre.astype(np.float64))

    def _gains(self, x: Floats, dims: slice) -> tuple[Float32, float]:
        """Also how far the sentence's own statistics count."""
        share = len(x) / (len(x) + _USUAL_FRAMES)
        variance = share * x.var(axis=0) + (1 - share) * self.generated[dims]
        gains = np.sqrt(self.natural[dims] / variance).clip(1 / _MOST_GAIN, _MOST_GAIN)
        return gains.astype(np.float32), share

    def restore(self, parameters: Parameters) -> None:
        """Averaging has flattened the trajectories. Give them their variance again, in place."""
        f0_hz, cepstra, _, is_spoken = parameters
        if is_spoken.any():
            x = cepstra[is_spoken, 1:]
            gains, share = self._gains(x, slice(1, -1))
            centre = share * x.mean(axis=0) + (1 - share) * self.centre[1:-1].astype(np.float32)
            cepstra[is_spoken, 1:] = x * gains + centre * (1 - gains)
        if (is_voiced := f0_hz > 0).any():
            # A reader who halts starts many phrases high, so the model alone would speak too low.
            x = np.log(f0_hz[is_voiced])
            x = self.centre[-1] + (x - np.median(x)) * self._gains(x, slice(-1, None))[0]
            f0_hz[is_voiced] = limit_f0(np.exp(x.clip(0, 9)))
