"""Moving the input's pitch and timing, and then filtering it toward the wanted envelope."""

import numpy as np

from fastvc.arrays import Float32, aligned_empty, aligned_zeros
from fastvc.conversion.frames import Frames, Measurement
from fastvc.dsp import envelope
from fastvc.dsp.envelope import N_POINTS
from fastvc.dsp.filter import apply_changes
from fastvc.dsp.resynthesis import repitch
from fastvc.dsp.signal import Signal
from fastvc.kernels.conversion.difference import FilterDesigner, compose_changes
from fastvc.kernels.conversion.headroom import FLOORS, PEAKS, UNLIMITED_NATS, Headroom
from fastvc.kernels.conversion.timbre import STRIDE
from fastvc.kernels.spectra.envelope import PASS_OVER


def _new_headroom(rate: int) -> Headroom:
    levels, gains = aligned_zeros(3, N_POINTS), aligned_zeros(N_POINTS)
    levels[PEAKS], levels[FLOORS], gains[:] = -UNLIMITED_NATS, UNLIMITED_NATS, UNLIMITED_NATS
    edge = min(envelope.points_below_nyquist(rate), envelope.NEARLY_ALL_POINTS)
    return Headroom(levels, np.zeros(1, np.float32), edge, gains)


def new_designer(n_points: int, rate: int, n_cepstra: int) -> FilterDesigner:
    """It keeps the power of the band that `n_points` cover."""
    widths = envelope.SPACINGS_HZ * (np.arange(N_POINTS) < n_points)
    return FilterDesigner(
        envelope.point_basis(n_cepstra),
        widths.astype(np.float32),
        envelope.cepstral_transform(n_cepstra)[:-1],
        _new_headroom(rate),
        work=aligned_zeros(3, N_POINTS),
    )


def _bent(heard: Frames, measured: Measurement, shifted: Signal, target_hz: Float32) -> Float32:
    """The envelope as the change of pitch has left it. Every other row is enough to tell."""
    changed_hz = np.where(target_hz != heard.f0_hz, target_hz, PASS_OVER)[:: 2 * STRIDE]
    powers = envelope.log_powers(shifted, changed_hz, 2 * STRIDE, measured.log_powers[::2].copy())
    bend = envelope.to_cepstra(powers, measured.transform) - heard.envelope[::2]
    current = heard.envelope.copy()
    current[::2] += bend
    current[1:-1:2] += 0.5 * (bend[:-1] + bend[1:])
    return current


def shift_and_filter(
    resynthesis: str, heard: Frames, wanted: Frames, signal: Signal, strength: float, is_first: bool
) -> Float32:
    padded = repitch(signal, heard.f0_hz, wanted.f0_hz, wanted.time_map, resynthesis, is_first)
    heard = heard.retimed(wanted.time_map)
    if (measured := heard.measurement) is None:
        return padded
    changes = aligned_empty(*wanted.envelope.shape)
    compose_changes(
        new_designer(min(heard.n_points, wanted.n_points), signal.rate, changes.shape[1]),
        wanted.envelope,
        heard.envelope,
        _bent(heard, measured, signal.like(padded), wanted.f0_hz),
        measured.log_powers,
        heard.f0_hz[::STRIDE].copy(),
        strength * (heard.presence if heard.encoding else np.ones(len(changes), np.float32)),
        heard.encoding is None,
        changes,
    )
    return apply_changes(padded, signal.origin, signal.rate, changes, STRIDE)
