"""From contexts to the vocoder's parameters."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from fastvc.arrays import Float32, Float64, Floats, Int64, Mask, UInt8, evenly
from fastvc.audio import FRAME_RATE
from fastvc.dsp.envelope import SPACINGS_HZ, log_power_basis
from fastvc.dsp.pitch import limit_f0
from fastvc.stats.mlpg import solve_trajectory
from fastvc.stats.moments import Gaussians
from fastvc.synthesis.contexts import PHONE
from fastvc.synthesis.model import Model
from fastvc.synthesis.takes import N_CEPSTRA, N_STATES, Take

_OPENING_S, _COMMA_S, _CLOSING_S = 0.1, 0.2, 0.3
_BASIS = log_power_basis(N_CEPSTRA).astype(np.float32)
_USUAL_FRAMES = 300  # a short sentence's own variance says little, so this many usual ones join it
_MOST_GAIN = 2.5
GV = 1.0
KEEP_POWER = True
F0_GV = 1.0


class Parameters(NamedTuple):
    f0_hz: Float32
    cepstra: Floats
    aperiodicity_db: Floats
    is_spoken: Mask  # not in a pause


def _trajectory(states: Gaussians, durations: Int64) -> Float64:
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


def _log_powers(cepstra: Floats) -> Floats:
    return np.log(np.exp(np.minimum(cepstra @ _BASIS, 40)) @ SPACINGS_HZ.astype(np.float32) + 1e-30)


class GlobalVariance(NamedTuple):
    """Of each cepstrum and, last, of log F0, over a sentence (Toda and Tokuda, 2007)."""

    natural: Float64
    generated: Float64
    centre: Float64

    @classmethod
    def measure(cls, model: Model, takes: Sequence[Take]) -> Self:
        rows = []
        for take in evenly(takes, 50):
            made = likeliest(model, take.contexts, take.durations.ravel())
            is_voiced = take.voiced & (made.f0_hz > 0)
            pitch = take.values["pitch"][is_voiced, 0], np.log(made.f0_hz[is_voiced])
            spectra = take.values["spectrum"][made.is_spoken], made.cepstra[made.is_spoken]
            if is_voiced.sum() > 1:
                variances = (
                    np.r_[a.var(axis=0), b.var()] for a, b in zip(spectra, pitch, strict=True)
                )
                rows.append([*variances, np.r_[spectra[1].mean(axis=0), pitch[1].mean()]])
        natural, generated, _ = np.median(rows, axis=0) + 1e-9
        return cls(natural, generated, np.mean(rows, axis=0)[2])

    def _stretch(self, x: Floats, dims: slice, strength: float) -> Floats:
        """What to add to `x`, a sentence's spoken frames, to give it the natural variance."""
        share = len(x) / (len(x) + _USUAL_FRAMES)
        centre = share * x.mean(axis=0) + (1 - share) * self.centre[dims]
        variance = share * x.var(axis=0) + (1 - share) * self.generated[dims]
        gains = np.sqrt(self.natural[dims] / variance).clip(1 / _MOST_GAIN, _MOST_GAIN)
        return (x - centre.astype(np.float32)) * (strength * (gains - 1)).astype(np.float32)

    def restore(self, parameters: Parameters) -> None:
        """Averaging has flattened the trajectories. Stretch them again, in place."""
        f0_hz, cepstra, _, is_spoken = parameters
        if is_spoken.any():
            spoken = cepstra[is_spoken]
            before = _log_powers(spoken)
            spoken[:, 1:] += self._stretch(spoken[:, 1:], slice(1, -1), GV)
            if KEEP_POWER:
                spoken[:, 0] += (before - _log_powers(spoken)) / 2
            cepstra[is_spoken] = spoken
        if (is_voiced := f0_hz > 0).any():
            log_f0 = np.log(f0_hz[is_voiced, None])
            f0_hz[is_voiced] *= np.exp(self._stretch(log_f0, slice(-1, None), F0_GV))[:, 0]
