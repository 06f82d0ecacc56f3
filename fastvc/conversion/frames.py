"""The value that passes between the stages of training and conversion."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np

from fastvc.arrays import Float32, Float64, Int64, Mask
from fastvc.content.encoder import CONTENT_STRIDE, CUE_STRIDE, Encoding
from fastvc.conversion.pitch.contour import Contour
from fastvc.dsp.envelope import N_POINTS, POINTS_HZ, log_total, to_log_powers
from fastvc.dsp.timing import TimeMap
from fastvc.kernels.conversion.timbre import SPEECH_REACH_FRAMES

_SPEECH_RANGE_DB = 30.0  # below the mean power
_ARRAYS = "f0_hz", "level_db", "envelope", "mfccs"  # in training, each has a row for each frame


class Measurement(NamedTuple):
    """What an envelope was fitted to, and how, so that a generator can measure its work alike."""

    log_powers: Float32  # (rows, points + 1)
    transform: Float32  # from those to mel-cepstra


def _empty() -> Float32:
    return np.zeros((0, 0), np.float32)


@dataclass(frozen=True, eq=False)
class Frames:
    """A stretch of speech, as it was heard or as it is wanted. Frame i is centred on i * 5 ms.

    Attributes:
        f0_hz: For each frame; 0 where unvoiced.
        level_db: For each frame.
        envelope: Mel-cepstra as from `mel_cepstra`, of every `stride`-th frame; as many as the
            timbre method's `n_cepstra`.
        stride: 1 in training, and 2 in conversion.
        n_points: The band: how many of the envelope's 80 mel-spaced points it covers.
        encoding: What the content encoder heard: always in training, and in conversion for a
            timbre method that `needs_content`.
        presence: In conversion with an encoding, a value for every 10 ms: 1 in speech and
            beside it, and 0 away from it.
        mfccs: For each frame, where frames are to be paired.
        register_offset: In conversion from any source, how far the speaker's mean log F0 around
            each frame lies above the target's. Otherwise None.
        measurement: In conversion, what the heard envelope was fitted to.
        time_map: Where among the heard frames each of these lies; None if they are the same.

    A matrix that was not asked for is empty.
    """

    f0_hz: Float32
    level_db: Float32
    envelope: Float32 = field(default_factory=_empty)
    stride: int = 1
    n_points: int = N_POINTS
    encoding: Encoding | None = None
    presence: Float32 = field(default_factory=_empty)
    mfccs: Float32 = field(default_factory=_empty)
    register_offset: Float64 | None = None
    measurement: Measurement | None = None
    time_map: TimeMap | None = None

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        """The frames of a recording's segments, end to end."""
        arrays: dict[str, Any] = {
            name: np.concatenate([getattr(part, name) for part in parts]) for name in _ARRAYS
        }
        if encodings := [part.encoding for part in parts if part.encoding]:
            arrays["encoding"] = Encoding(*map(np.concatenate, zip(*encodings, strict=True)))
        return replace(parts[0], n_points=max(part.n_points for part in parts), **arrays)

    def cut(self, is_kept: Mask) -> Self:
        """Training's frames without some stretches. `is_kept` has a value for every 20 ms."""
        frames = np.repeat(is_kept, CONTENT_STRIDE)[: self.f0_hz.size]

        def kept(rows: Float32, stride: int = 1) -> Float32:
            return rows[frames[::stride]] if rows.size else rows

        arrays: dict[str, Any] = {name: kept(getattr(self, name)) for name in _ARRAYS}
        return replace(self, encoding=self.encoding and self.encoding.mapped(kept), **arrays)

    @property
    def band_hz(self) -> float:
        """The highest frequency at which the envelope is known."""
        return float(POINTS_HZ[self.n_points - 1])

    @cached_property
    def voiced(self) -> Mask:
        """For each frame."""
        return self.f0_hz > 0

    @cached_property
    def _near_voice(self) -> Mask:
        counts = np.cumsum(np.pad(self.voiced, (SPEECH_REACH_FRAMES + 1, SPEECH_REACH_FRAMES)))
        return (counts[2 * SPEECH_REACH_FRAMES + 1 :] > counts[: self.voiced.size])[:: self.stride]

    @cached_property
    def relative_db(self) -> Float32:
        """The power of each row of the envelope, against the mean near voiced frames."""
        powers = np.exp(log_total(to_log_powers(self.envelope)))
        return 10 * np.log10(powers / powers[self._near_voice if self.voiced.any() else ...].mean())

    @cached_property
    def speech(self) -> Int64:
        """The rows of the envelope that are not pauses."""
        return np.flatnonzero(self._near_voice & (self.relative_db > -_SPEECH_RANGE_DB))

    def contour(self) -> Contour:
        """The frames as a pitch method sees them."""
        return Contour.of_audio(self.f0_hz, self.level_db, self.mfccs if self.mfccs.size else None)

    def retimed(self, time_map: TimeMap | None) -> "Frames":
        """What a generator reads of these frames, on the output's grid."""
        if time_map is None:
            return self

        def moved(rows: Float32, stride: int) -> Float32:
            return time_map.interpolated(rows, stride) if rows.size else rows

        measured = self.measurement
        return Frames(
            time_map.contour(self.f0_hz),
            moved(self.level_db, 1),
            moved(self.envelope, self.stride),
            self.stride,
            self.n_points,
            self.encoding and self.encoding.mapped(moved),
            moved(self.presence, CUE_STRIDE),
            measurement=measured
            and measured._replace(log_powers=moved(measured.log_powers, self.stride)),
            time_map=time_map,
        )
