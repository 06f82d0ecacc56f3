"""Converting one segment of audio: analysis, the two mappings, and resynthesis."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from fastvc.arrays import Float32
from fastvc.batch.mapping import stop_if_abandoned
from fastvc.conversion.controls import Controls
from fastvc.conversion.imposing import Piece, with_contour
from fastvc.conversion.pitch.contour import Contour, mean_log_f0
from fastvc.conversion.pitch.model import PitchModel
from fastvc.conversion.timbre.model import TimbreModel
from fastvc.dsp.envelope import log_powers, reliable_points, to_cepstra
from fastvc.dsp.filter import apply_changes
from fastvc.dsp.limiter import limit_peaks
from fastvc.dsp.mfcc import signal_mfcc
from fastvc.dsp.pitch import PitchSettings
from fastvc.dsp.resynthesis import repitch
from fastvc.dsp.segments import Segment, own_frames
from fastvc.dsp.signal import Signal
from fastvc.kernels.conversion.retune import move_pitch
from fastvc.kernels.conversion.timbre import STRIDE
from fastvc.kernels.spectra.envelope import PASS_OVER


@dataclass(frozen=True, eq=False)
class Renderer:
    settings: PitchSettings
    pitch: PitchModel
    timbre: TimbreModel | None
    controls: Controls

    def pieces(
        self,
        segments: Iterable[Segment],
        again: Callable[[], Iterable[Segment]],
        imposed_hz: Float32 | None = None,
    ) -> Iterator[Piece]:
        """Give each segment what it needs of the whole recording, which `again` reads anew."""
        own_mean = None
        for piece in with_contour(segments, imposed_hz):
            if self.pitch.needs_own_mean and piece.segment.is_first and not piece.segment.is_last:
                own_mean = mean_log_f0(map(self._own_f0, again()))
            yield piece._replace(own_mean=own_mean)

    def _own_f0(self, segment: Segment) -> Float32:
        stop_if_abandoned()
        return own_frames(self.settings.track(Signal(segment.audio, segment.rate))[0], segment)

    def _contour(self, signal: Signal) -> Contour:
        mfccs = signal_mfcc(signal) if self.pitch.needs_mfccs else None
        return Contour.of_audio(*self.settings.track(signal), mfccs)

    def predict_f0(self, piece: Piece) -> Float32:
        """The output's F0 in the segment's own frames."""
        contour = self._contour(Signal(piece.segment.audio, piece.segment.rate))
        return own_frames(self.target_pitch(contour, piece.f0_hz, piece.own_mean)[0], piece.segment)

    def target_pitch(
        self, contour: Contour, imposed_hz: Float32 | None = None, own_mean: float | None = None
    ) -> tuple[Float32, Float32 | None]:
        """F0 in Hz under the controls and, for any source, the speaker's own mean log F0."""
        log_f0, own_means = self.pitch.convert(contour, own_mean)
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

    def _changes(
        self,
        timbre: TimbreModel,
        signal: Signal,
        shifted: Signal,
        source_hz: Float32,
        target_hz: Float32,
        own_means: Float32 | None,
    ) -> Float32:
        """For every STRIDE-th frame, the filter that gives `shifted` the converted envelope."""
        f0_hz = source_hz[::STRIDE].copy()
        powers = log_powers(signal, f0_hz, STRIDE)
        n_points = reliable_points(powers, signal.rate, STRIDE)
        transform = timbre.transform(n_points)
        source = to_cepstra(powers, transform)
        # Changing the pitch has bent the envelope. Every other row is enough to tell how.
        changed_hz = np.where(target_hz != source_hz, target_hz, PASS_OVER)[:: 2 * STRIDE]
        bent = log_powers(shifted, changed_hz, 2 * STRIDE, out=powers[::2].copy())
        bend = to_cepstra(bent, transform) - source[::2]
        current = source.copy()
        current[::2] += bend
        current[1:-1:2] += 0.5 * (bend[:-1] + bend[1:])
        if own_means is not None:
            own_means = own_means[::STRIDE].copy()
            source = timbre.normalised(source, f0_hz, own_means, self.pitch.register.mean)
        finish = timbre.finish(n_points, signal.rate)
        return timbre.changes(finish, source, current, powers, f0_hz, self.controls.timbre_strength)

    def __call__(self, piece: Piece) -> Segment:
        stop_if_abandoned()
        (segment, imposed_hz, own_mean), controls = piece, self.controls
        timbre = self.timbre if controls.timbre_strength else None
        if timbre is None and not controls.pitch_strength and not controls.semitones:
            return segment._replace(audio=limit_peaks(segment.audio.copy(), segment.rate))
        signal = Signal(segment.audio, segment.rate)
        contour = self._contour(signal)
        target_hz, own_means = self.target_pitch(contour, imposed_hz, own_mean)
        padded = repitch(signal, contour.f0_hz, target_hz, controls.resynthesis, segment.is_first)
        if timbre is not None and contour.voiced.any():
            changes = self._changes(
                timbre, signal, signal.like(padded), contour.f0_hz, target_hz, own_means
            )
            padded = apply_changes(padded, signal.origin, signal.rate, changes, STRIDE)
        return segment._replace(audio=signal.finished(padded))
