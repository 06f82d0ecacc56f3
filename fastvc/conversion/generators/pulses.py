"""A new voice where the speech is voiced, and the input's own sound, filtered, where it is not.

New pulses carry nothing of the source's voice, room or noise. Recorded consonants sound more like
speech than made ones do, so noise is made only where the input has too little to filter.
"""

import numpy as np

from fastvc.arrays import Float32
from fastvc.conversion.frames import Frames
from fastvc.conversion.generators.filtering import shift_and_filter
from fastvc.dsp import envelope
from fastvc.dsp.filter import apply_changes
from fastvc.dsp.pulses import add_pulses
from fastvc.dsp.resynthesis import meeting_at_seam, repitch
from fastvc.dsp.signal import Signal
from fastvc.dsp.smoothing import each_frame, smoothed
from fastvc.kernels.conversion.headroom import SILENT_NATS

_MOST_GAIN_NATS = 5.0  # of power: 22 dB
_CHANGE_SPREAD_ROWS = 0.7  # so the input's quickest changes pass the filter
_LEAST_FILL = 0.01  # of the wanted power; less is not worth making
_MUTED = 1e-3


def _wanted_powers(heard: Frames, wanted: Frames, powers: Float32) -> Float32:
    """The wanted log powers at the envelope's points. Above the model's band, the input's."""
    wanted_powers = envelope.to_log_powers(wanted.envelope)
    band = slice(wanted.n_points)
    gains = envelope.log_total(powers[:, band]) - envelope.log_total(wanted_powers[:, band])
    wanted_powers += (gains + 2 * (wanted.envelope[:, 0] - heard.envelope[:, 0]))[:, None]
    wanted_powers[:, band.stop :] = powers[:, band.stop :]
    return wanted_powers


def pulse_and_filter(
    heard: Frames, wanted: Frames, signal: Signal, strength: float, is_first: bool
) -> Float32:
    if heard.measurement is None:  # the timbre stays, so the input's own pulses serve
        return shift_and_filter("psola", heard, wanted, signal, strength, is_first)
    padded, time_map, stride = signal.padded, wanted.time_map, wanted.stride
    if time_map is not None:
        padded = repitch(
            signal, heard.f0_hz, time_map.contour(heard.f0_hz), time_map, "psola", is_first
        )
    heard = heard.retimed(time_map)
    assert heard.measurement is not None
    powers = heard.measurement.log_powers[:, :-1]
    presence = heard.presence * (powers.max(axis=1) > SILENT_NATS)
    changes = (_wanted_powers(heard, wanted, powers) - powers) * (strength * presence[:, None])
    transform = envelope.cepstral_transform(wanted.envelope.shape[1])[:-1]

    # The first and last frame of a voiced stretch stay the input's, with their natural onset.
    voiced = wanted.voiced
    voicing = (np.convolve(voiced, np.ones(3))[1:-1:stride] == 3).astype(np.float32)
    filtering = envelope.to_cepstra(np.minimum(changes, _MOST_GAIN_NATS), transform)
    filtering = smoothed(filtering, _CHANGE_SPREAD_ROWS)
    filtering[:, 0] += np.log(np.maximum(1 - voicing, _MUTED))
    out = apply_changes(padded, signal.origin, signal.rate, filtering, stride)
    out[: signal.origin] = out[-signal.origin :] = 0

    powers = powers + changes
    if voicing.any():
        frames = np.flatnonzero(voiced)
        f0_hz = np.interp(np.arange(voiced.size), frames, wanted.f0_hz[frames]).astype(np.float32)
        f0_hz = f0_hz if is_first else meeting_at_seam(f0_hz, voiced, time_map)
        cepstra = envelope.to_cepstra(powers, transform)
        add_pulses(
            f0_hz, each_frame(voicing, stride, voiced.size), cepstra, stride, signal.rate, out
        )
    missing = np.maximum(1 - np.exp(_MOST_GAIN_NATS - changes), _LEAST_FILL)
    filling = (1 - voicing) * (missing.max(axis=1) > _LEAST_FILL)
    cepstra = envelope.to_cepstra(powers + np.log(missing), transform)
    add_pulses(None, each_frame(filling, stride, voiced.size), cepstra, stride, signal.rate, out)
    return out
