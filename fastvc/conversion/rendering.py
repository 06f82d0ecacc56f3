"""The pipeline, one segment at a time: analysis, the mappings, and a generator."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain
from typing import Self

import numpy as np

from fastvc.arrays import Float32
from fastvc.batch.mapping import stop_if_abandoned
from fastvc.conversion.controls import Controls
from fastvc.conversion.frames import Frames
from fastvc.conversion.generators import GENERATORS
from fastvc.conversion.hearing import hear
from fastvc.conversion.imposing import bridged, part_for
from fastvc.conversion.pitch.contour import Contour, mean_log_f0
from fastvc.conversion.pitch.model import PitchModel
from fastvc.conversion.timbre.model import TimbreModel
from fastvc.dsp.limiter import limit_peaks
from fastvc.dsp.mfcc import signal_mfcc
from fastvc.dsp.pitch import PitchSettings
from fastvc.dsp.segments import Segment, Spread, join_audio, join_frames, map_segments
from fastvc.dsp.signal import Signal
from fastvc.dsp.timing import TimeMap
from fastvc.kernels.conversion.retune import move_pitch

Reread = Callable[[], Iterable[Segment]]  # the same recording, from its start


@dataclass(frozen=True, eq=False)
class Renderer:
    settings: PitchSettings
    pitch: PitchModel
    timbre: TimbreModel | None
    controls: Controls
    # What each segment needs of the whole recording:
    imposed_hz: Float32 | None = None  # with no gaps; None leaves the pitch to the model
    own_mean: float | None = None  # its mean log F0, where a method needs it

    def audio(
        self,
        segments: Iterator[Segment],
        again: Reread,
        imposed_hz: Float32 | None = None,
        spread: Spread = map,
    ) -> Iterator[Float32]:
        """A converted recording, block by block."""
        render, segments = self._informed(segments, again)
        if imposed_hz is not None:
            render = replace(render, imposed_hz=bridged(imposed_hz))
        join = partial(join_audio, speed=self.controls.speed)
        return map_segments(render, segments, join, spread)

    def contour(self, segments: Iterator[Segment], again: Reread) -> Iterator[Float32]:
        """A recording's new F0, block by block."""
        render, segments = self._informed(segments, again)
        return map_segments(render._predict_f0, segments, join_frames)

    def _informed(
        self, segments: Iterator[Segment], again: Reread
    ) -> tuple[Self, Iterator[Segment]]:
        if not self.pitch.needs_own_mean:
            return self, segments
        first, own_mean = next(segments), None
        if not first.is_last:
            own_mean = mean_log_f0(map_segments(self._track, again(), join_frames))
        return replace(self, own_mean=own_mean), chain([first], segments)

    def _track(self, segment: Segment) -> Float32:
        stop_if_abandoned()
        return self._hear_pitch(Signal(segment.audio, segment.rate)).f0_hz

    def _hear_pitch(self, signal: Signal) -> Frames:
        timbre = self.timbre if self.controls.timbre_strength else None
        frames = hear(signal, self.settings, timbre is not None and timbre.method.needs_content)
        return replace(frames, mfccs=signal_mfcc(signal)) if self.pitch.needs_mfccs else frames

    def _predict_f0(self, segment: Segment) -> Float32:
        return self.target_pitch(self._hear_pitch(Signal(segment.audio, segment.rate)).contour())[0]

    def target_pitch(
        self, contour: Contour, imposed_hz: Float32 | None = None
    ) -> tuple[Float32, Float32 | None]:
        """F0 in Hz under the controls and, for any source, the speaker's own mean log F0."""
        log_f0, own_means = self.pitch.convert(contour, self.own_mean)
        if imposed_hz is not None:
            log_f0 = Contour(imposed_hz).log_f0
        target_hz, controls = np.empty_like(contour.f0_hz), self.controls
        move_pitch(
            contour.f0_hz,
            contour.log_f0,
            log_f0,
            controls.pitch_strength,
            controls.log_ratio,
            target_hz,
        )
        return target_hz, own_means

    def __call__(self, segment: Segment) -> Float32:
        stop_if_abandoned()
        controls = self.controls
        imposed_hz = None if self.imposed_hz is None else part_for(segment, self.imposed_hz)
        timbre = self.timbre if controls.timbre_strength else None
        time_map = TimeMap.at_speed(segment, controls.speed)
        if not (timbre or time_map or controls.pitch_strength or controls.semitones):
            return limit_peaks(segment.audio.copy(), segment.rate)
        signal = Signal(segment.audio, segment.rate)
        heard = self._hear_pitch(signal)
        target_hz, own_means = self.target_pitch(heard.contour(), imposed_hz)
        if own_means is not None:
            offset = np.subtract(own_means, self.pitch.register.mean, dtype=np.float64)
            heard = replace(heard, register_offset=offset)
        if timbre and (heard.presence if heard.encoding else heard.f0_hz).any():
            heard = timbre.hear(signal, heard)
            wanted = timbre.convert(heard, target_hz)
        else:
            wanted = Frames(target_hz, heard.level_db)
        generate, strength = GENERATORS[controls.resynthesis or "psola"], controls.timbre_strength
        return signal.finished(
            generate(heard, wanted.retimed(time_map), signal, strength, segment.is_first)
        )
