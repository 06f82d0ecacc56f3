"""Measuring noise and echo, and taking them out of the envelope by the encoder's masks."""

from dataclasses import replace
from typing import NamedTuple, Self

import numpy as np

from fastvc.content.encoder import CONTENT_STRIDE, CUE_STRIDE
from fastvc.conversion.frames import Frames
from fastvc.conversion.screening.sounds import row_encoding, sounding_rows, spoken_rows
from fastvc.dsp.envelope import POINTS_HZ, cepstral_transform, log_power_basis
from fastvc.dsp.mfcc import band_corners_hz
from fastvc.kernels.conversion.timbre import N_CEPSTRA
from fastvc.kernels.network.decoder import N_MASKS
from fastvc.kernels.network.encoder import N_MELS

_BANDS_HZ = band_corners_hz(N_MELS)[1:-1].reshape(N_MASKS, -1).mean(axis=1)
_TO_BANDS = log_power_basis(N_CEPSTRA, _BANDS_HZ)
_TO_POINTS = np.array([np.interp(POINTS_HZ, _BANDS_HZ, band) for band in np.eye(N_MASKS)])
_LOUDNESS_POWER = 0.3
_FLOOR_QUANTILE, _FLOOR_TO_MEAN = 0.1, 2.0
_MOST_NOISE, _MOST_LOST = 0.04, 0.22  # shares of a clean recording
_ECHO_IN_PAUSES = 0.18
_LEAST_MASK = 0.1
_STRENGTH = 1.25  # masks are averages over what may be, and so too mild


class Damage(NamedTuple):
    """Shares of the voiced speech's power, averaged over bands and frames by their loudness."""

    lost: float  # all that is not the voice's direct sound
    noise: float  # what is also there in the pauses

    @classmethod
    def of(cls, frames: Frames) -> Self:
        rows = spoken_rows(frames) & frames.voiced[::CONTENT_STRIDE]
        if not rows.any():
            return cls(0.0, 0.0)
        bands = frames.band_hz > _BANDS_HZ
        powers = np.exp(frames.envelope[::CONTENT_STRIDE, :N_CEPSTRA] @ _TO_BANDS[:, bands])
        # The quietest frames of a tightly trimmed recording are speech, so a pause must agree.
        pauses = ~sounding_rows(frames)
        in_pauses = np.median(powers[pauses], axis=0) if pauses.any() else 0
        floor = np.minimum(np.quantile(powers, _FLOOR_QUANTILE, axis=0), in_pauses)
        powers = powers[rows]
        lost = 1 - row_encoding(frames).masks[rows][:, bands] ** 2
        noise = np.minimum(_FLOOR_TO_MEAN * floor / powers, lost)
        return cls(*(float(np.average(x, weights=powers**_LOUDNESS_POWER)) for x in (lost, noise)))

    @property
    def is_noisy(self) -> bool:
        """Echo fills the pauses too, but takes far more than they explain."""
        return self.noise > max(_MOST_NOISE, _ECHO_IN_PAUSES * self.lost)

    @property
    def is_echoing(self) -> bool:
        """Much is lost that the pauses do not explain. Steady noise hides half of itself."""
        return self.lost - 2 * self.noise * self.is_noisy > _MOST_LOST


def cleaned(frames: Frames) -> Frames:
    """With the envelope of the voice's direct sound."""
    assert frames.encoding is not None
    width = frames.envelope.shape[1]
    transform = _TO_POINTS @ cepstral_transform(width, frames.n_points)[:-1, :width]
    log_gains = 2 * _STRENGTH * np.log(np.maximum(frames.encoding.masks, _LEAST_MASK))
    changes = np.repeat((log_gains @ transform).astype(np.float32), CUE_STRIDE, axis=0)
    changes[:-1] = 0.5 * (changes[:-1] + changes[1:])  # every other frame lies between two masks
    return replace(frames, envelope=frames.envelope + changes[: len(frames.envelope)])
