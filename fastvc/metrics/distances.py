"""Distances between two readings of one sentence."""

import math
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from fastvc.arrays import Float32, Float64, Int64
from fastvc.audio import as_f0
from fastvc.dsp.envelope import SPACINGS_HZ, log_power_basis, mel_cepstra
from fastvc.dsp.pitch import track_pitch
from fastvc.errors import InputError
from fastvc.stats.checks import as_matrix
from fastvc.stats.dtw import dtw, pair_readings

ORDER = 24
_SPEECH_SHARE = 0.01  # frames within 20 dB of the mean power count as speech


def _paired_f0(first: ArrayLike, second: ArrayLike) -> tuple[Float32, Float32]:
    a, b = as_f0(first), as_f0(second)
    if a.size != b.size:
        raise InputError(
            f"the contours must be aligned, but have {a.size} and {b.size} frames; see `align`"
        )
    return a, b


def _voiced_in_both(first: ArrayLike, second: ArrayLike) -> tuple[Float64, Float64]:
    a, b = _paired_f0(first, second)
    both = (a > 0) & (b > 0)
    return a[both].astype(np.float64), b[both].astype(np.float64)


def f0_correlation(first: ArrayLike, second: ArrayLike) -> float:
    """Pearson's r of two aligned contours in Hz, over frames voiced in both; NaN if undefined."""
    a, b = _voiced_in_both(first, second)
    return float(np.corrcoef(a, b)[0, 1]) if a.size and np.ptp(a) and np.ptp(b) else math.nan


def f0_rmse_cents(first: ArrayLike, second: ArrayLike) -> float:
    """The RMS interval between two aligned contours, over frames voiced in both; NaN if none are.

    >>> f0_rmse_cents([100, 0, 200], [200, 150, 400])
    1200.0
    """
    a, b = _voiced_in_both(first, second)
    return 1200 * math.sqrt(np.mean(np.log2(a / b) ** 2)) if a.size else math.nan


def voicing_error(first: ArrayLike, second: ArrayLike) -> float:
    """The share of aligned frames that are voiced in one contour only."""
    a, b = _paired_f0(first, second)
    return float(np.mean((a > 0) != (b > 0))) if a.size else math.nan


def mcd(first: ArrayLike, second: ArrayLike) -> float:
    """Mel-cepstral distortion in dB after DTW: the mean of 10 / ln 10 * sqrt(2 |a - b|^2).

    Both have shape (frames, order + 1), as from `mel_cepstra`. c0 is left out.
    """
    a = as_matrix("first", first).astype(np.float64)
    b = as_matrix("second", second, columns=a.shape[1])
    i, j = dtw(a[:, 1:], b[:, 1:])
    return float(
        10 / math.log(10) * math.sqrt(2) * np.linalg.norm(a[i, 1:] - b[j, 1:], axis=1).mean()
    )


class Features(NamedTuple):
    """What the measures need of one recording."""

    f0_hz: Float32
    cepstra: Float32
    speech: Int64  # the frames that are not pauses

    @classmethod
    def of(cls, audio: ArrayLike, rate: int) -> Self:
        f0_hz = track_pitch(audio, rate)
        if not f0_hz.any():
            raise InputError("there is no voiced speech to score; is it silent or too short?")
        cepstra = mel_cepstra(audio, rate, order=ORDER, f0_hz=f0_hz)
        powers = np.exp(cepstra @ log_power_basis(ORDER + 1)) @ SPACINGS_HZ
        return cls(f0_hz, cepstra, np.flatnonzero(powers > _SPEECH_SHARE * powers.mean()))


def align(first: Features, second: Features) -> tuple[Int64, Int64]:
    """Pair the speech frames of two readings, by DTW on mel-cepstra less their means."""
    return pair_readings(first.cepstra[:, 1:], second.cepstra[:, 1:], (first.speech, second.speech))


class Scores(NamedTuple):
    f0_correlation: float
    f0_rmse_cents: float
    voicing_error: float
    mcd_db: float

    def formatted(self) -> dict[str, str]:
        """Headings and values, for people to read."""
        forms = {
            "F0 correlation": ".3f",
            "F0 RMSE (cents)": ".0f",
            "Voicing error": ".1%",
            "MCD (dB)": ".2f",
        }
        values = zip(forms.items(), self, strict=True)
        return {
            name: "n/a" if math.isnan(value) else format(value, form)
            for (name, form), value in values
        }


def compare(output: Features, target: Features, source: Features | None = None) -> Scores:
    """Score an output against the target's reading of the same sentence.

    With the `source` that the output came from, F0 frames are paired through the source's
    alignment, so that every system is scored on the same path.
    """
    i, j = align(source or output, target)
    contours = output.f0_hz.take(i, mode="clip"), target.f0_hz[j]
    distortion = mcd(output.cepstra[output.speech], target.cepstra[target.speech])
    return Scores(
        f0_correlation(*contours), f0_rmse_cents(*contours), voicing_error(*contours), distortion
    )
