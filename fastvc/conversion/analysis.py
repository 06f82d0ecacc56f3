"""Extracting what training needs from recordings."""

from dataclasses import dataclass, replace

from fastvc.conversion.frames import Frames
from fastvc.conversion.hearing import encode_evenly
from fastvc.conversion.timbre.method import TimbreMethod
from fastvc.dsp.envelope import cepstra_in_band
from fastvc.dsp.mfcc import signal_mfcc
from fastvc.dsp.pitch import PitchSettings
from fastvc.dsp.segments import Segment, own_frames
from fastvc.dsp.signal import Signal
from fastvc.io.recordings import Recording


@dataclass(frozen=True)
class Analysis:
    settings: PitchSettings
    with_mfccs: bool = False
    timbre: TimbreMethod | None = None
    with_encoding: bool = False

    def __call__(self, recording: Recording) -> list[Frames]:
        """The frames of each segment of the recording."""
        return [self._analyse(segment) for segment in recording.segments()]

    def _analyse(self, segment: Segment) -> Frames:
        signal = Signal(segment.audio, segment.rate)
        f0_hz, level_db = self.settings.track(signal)
        frames = Frames(own_frames(f0_hz, segment), own_frames(level_db, segment))
        if self.with_mfccs:
            frames = replace(frames, mfccs=own_frames(signal_mfcc(signal), segment))
        if self.with_encoding:
            own = encode_evenly(signal, f0_hz, level_db).mapped(
                lambda rows, stride: own_frames(rows, segment, stride)
            )
            frames = replace(frames, encoding=own)
        if self.timbre is None:
            return frames
        envelope, n_points = cepstra_in_band(signal, f0_hz, self.timbre.n_cepstra)
        return replace(
            frames,
            envelope=own_frames(envelope, segment),
            n_points=n_points,
        )
