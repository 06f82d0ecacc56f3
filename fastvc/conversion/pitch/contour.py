"""An utterance as the pitch methods see it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from fastvc.arrays import Float32, Float64, Floats, Mask
from fastvc.audio import as_f0
from fastvc.errors import InputError
from fastvc.stats.checks import as_matrix, as_numbers, check_finite

N_FEATURES = 12  # that audio is given: as in the paper, MFCCs without energy
OUTLIER_NATS = 0.7  # an octave from the median: creak and tracking errors, not melody
MIN_SPREAD = 0.02  # a third of a semitone, so that a monotone source is not blown up


@dataclass(frozen=True, eq=False)
class Contour:
    """One utterance, on the 5 ms grid."""

    f0_hz: Float32  # 0 where unvoiced
    level_db: Float32 | None = None
    features: Floats | None = None  # (frames, dims), such as MFCCs, by which frames are paired

    @classmethod
    def checked(
        cls, f0_hz: ArrayLike, features: ArrayLike | None = None, level_db: ArrayLike | None = None
    ) -> Self:
        """Build one from a user's arrays. F0 is 0 or NaN where unvoiced."""
        f0 = as_f0(f0_hz)
        if features is not None:
            features = as_matrix("features", features, min_rows=0).astype(np.float64)
            if len(features) != f0.size:
                raise InputError(f"features has {len(features)} frames, but F0 has {f0.size}")
        if level_db is not None:
            level_db = as_numbers("level_db", level_db).astype(np.float32)
            check_finite("level_db", level_db)
            if level_db.shape != f0.shape:
                raise InputError(f"level_db has shape {level_db.shape}, but F0 has {f0.shape}")
        return cls(f0, level_db, features)

    @classmethod
    def of_audio(cls, f0_hz: Float32, level_db: Float32, mfccs: Float32 | None) -> Self:
        return cls(f0_hz, level_db, None if mfccs is None else mfccs[:, 1 : N_FEATURES + 1])

    @cached_property
    def voiced(self) -> Mask:
        return self.f0_hz > 0

    @cached_property
    def log_f0(self) -> Float64:
        """The natural log of F0 in Hz, and 0 where unvoiced."""
        return np.log(np.maximum(self.f0_hz, 1), dtype=np.float32).astype(np.float64)

    @cached_property
    def continuous_log_f0(self) -> Float64:
        """`log_f0`, with straight lines across unvoiced frames."""
        frames = np.flatnonzero(self.voiced)
        if not frames.size:
            return self.log_f0
        return np.interp(np.arange(self.f0_hz.size), frames, self.log_f0[frames])


def typical_log_f0(contours: Sequence[Contour]) -> Float64:
    """The voiced frames of a speaker that lie within an octave of the median."""
    values = np.concatenate([contour.log_f0[contour.voiced] for contour in contours])
    return values[np.abs(values - np.quantile(values, 0.5, method="lower")) < OUTLIER_NATS]


def mean_log_f0(contours_hz: Iterable[Float32]) -> float | None:
    """Over the voiced frames, if there are any, of contours that need not fit in memory."""
    total, count = 0.0, 0
    for f0_hz in contours_hz:
        total += float(Contour(f0_hz).log_f0.sum())
        count += int(np.count_nonzero(f0_hz))
    return total / count if count else None


class Register(NamedTuple):
    """The mean and the standard deviation of a speaker's log F0."""

    mean: float
    spread: float

    @classmethod
    def of(cls, contours: Sequence[Contour]) -> Self:
        values = typical_log_f0(contours)
        return cls(float(values.mean()), max(float(values.std()), MIN_SPREAD))

    def score(self, log_f0: Float64) -> Float64:
        return (log_f0 - self.mean) / self.spread

    def unscore(self, scores: Float64) -> Float64:
        return self.mean + self.spread * scores

    def is_typical(self, contour: Contour) -> Mask:
        return np.abs(contour.log_f0 - self.mean) < OUTLIER_NATS
