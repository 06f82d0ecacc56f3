"""Extracting what training needs from recordings."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from fastvc.arrays import Float32
from fastvc.conversion.pitch.contour import Contour
from fastvc.conversion.timbre.frames import Spectra
from fastvc.dsp.envelope import cepstra_in_band
from fastvc.dsp.mfcc import signal_mfcc
from fastvc.dsp.pitch import PitchSettings
from fastvc.dsp.segments import Segment, own_frames
from fastvc.dsp.signal import Signal
from fastvc.io.recordings import Recording
from fastvc.kernels.conversion.timbre import N_CEPSTRA


class Utterance(NamedTuple):
    """Frame by frame. What was not asked for has no columns."""

    f0_hz: Float32
    level_db: Float32
    mfccs: Float32
    cepstra: Float32
    n_points: int

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        f0_hz, level_db, mfccs, cepstra = (
            np.concatenate([part[n] for part in parts]) for n in range(4)
        )
        return cls(f0_hz, level_db, mfccs, cepstra, max(part.n_points for part in parts))

    def contour(self) -> Contour:
        return Contour.of_audio(self.f0_hz, self.level_db, self.mfccs if self.mfccs.size else None)

    def spectra(self) -> Spectra:
        return Spectra(self.cepstra, self.f0_hz > 0, self.n_points)


@dataclass(frozen=True)
class Analysis:
    settings: PitchSettings
    with_mfccs: bool
    with_cepstra: bool

    def __call__(self, recording: Recording) -> list[Utterance]:
        """One utterance for each segment of the recording."""
        return [self._analyse(segment) for segment in recording.segments()]

    def _analyse(self, segment: Segment) -> Utterance:
        signal = Signal(segment.audio, segment.rate)
        f0_hz, level_db = self.settings.track(signal)
        cepstra, n_points = np.zeros((f0_hz.size, 0), np.float32), 0
        mfccs = signal_mfcc(signal) if self.with_mfccs else cepstra
        if self.with_cepstra:
            cepstra, n_points = cepstra_in_band(signal, f0_hz, N_CEPSTRA)
        f0_hz, level_db, mfccs, cepstra = (
            own_frames(a, segment) for a in (f0_hz, level_db, mfccs, cepstra)
        )
        return Utterance(f0_hz, level_db, mfccs, cepstra, n_points)
