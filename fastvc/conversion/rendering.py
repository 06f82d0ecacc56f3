"""Converting one segment of audio: analysis, the two mappings, and resynthesis."""

from dataclasses import dataclass

import numpy as np

from fastvc.arrays import Float32
from fastvc.batch.mapping import stop_if_abandoned
from fastvc.conversion.controls import Controls
from fastvc.conversion.imposing import Piece
from fastvc.conversion.pitch.contour import Contour
from fastvc.conversion.pitch.model import PitchModel
from fastvc.conversion.timbre.model import TimbreModel
from fastvc.dsp.envelope import occupied_points, signal_cepstra
from fastvc.dsp.filter import apply_changes
from fastvc.dsp.limiter import limit_peaks
from fastvc.dsp.pitch import PitchSettings, limit_f0
from fastvc.dsp.resynthesis import repitch
from fastvc.dsp.segments import Segment
from fastvc.dsp.signal import Signal


def _bend(shifted: Signal, f0_hz: Float32, cepstra: Float32, transform: Float32) -> Float32:
    """How changing the pitch has bent the envelope. Every other frame is enough to tell."""
    bend = np.zeros_like(cepstra)
    bend[::2] = signal_cepstra(shifted, f0_hz, transform, stride=2) - cepstra[::2]
    bend[1:-1:2] = 0.5 * (bend[:-2:2] + bend[2::2])
    return bend


@dataclass(frozen=True, eq=False)
class Renderer:
    settings: PitchSettings
    pitch: PitchModel
    timbre: TimbreModel | None
    controls: Controls

    def target_pitch(
        self, contour: Contour, imposed_hz: Float32 | None = None
    ) -> tuple[Float32, Float32 | None]:
        """F0 in Hz under the controls and, for any source, the speaker's own mean log F0."""
        log_f0, own_means = self.pitch.convert(contour)
        if imposed_hz is not None:
            log_f0 = Contour(imposed_hz).log_f0
        log_ratios = (
            self.controls.pitch_strength * (log_f0 - contour.log_f0) + self.controls.log_ratio
        )
        return limit_f0(
            contour.f0_hz * np.exp(np.minimum(np.maximum(log_ratios, -4), 4))
        ), own_means

    def __call__(self, piece: Piece) -> Segment:
        stop_if_abandoned()
        (segment, imposed_hz), controls = piece, self.controls
        timbre = self.timbre if controls.timbre_strength else None
        if timbre is None and not controls.pitch_strength and not controls.semitones:
            return segment._replace(audio=limit_peaks(segment.audio.copy(), segment.rate))
        signal = Signal(segment.audio, segment.rate)
        contour = Contour(*self.settings.track(signal))
        target_hz, own_means = self.target_pitch(contour, imposed_hz)
        padded = repitch(signal, contour.f0_hz, target_hz, controls.resynthesis, segment.is_first)
        if timbre is not None and contour.voiced.any():
            n_points = occupied_points(signal, contour.f0_hz)
            transform = timbre.transform(n_points)
            source = signal_cepstra(signal, contour.f0_hz, transform)
            current = source + _bend(signal.like(padded), target_hz, source, transform)
            if own_means is not None:
                source = timbre.normalised(
                    source, contour.f0_hz, own_means, self.pitch.register.mean
                )
            changes = timbre.changes(
                source, current, contour.f0_hz, controls.timbre_strength, n_points
            )
            padded = apply_changes(padded, signal.origin, signal.rate, changes)
        return segment._replace(audio=signal.finished(padded))
