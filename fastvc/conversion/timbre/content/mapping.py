"""From what was heard to the target's envelope."""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from fastvc.arrays import Float32, pad_columns
from fastvc.conversion.frames import Frames
from fastvc.conversion.timbre.content.decoder import LEVEL_UNIT_NATS, N_CEPSTRA, Decoder
from fastvc.conversion.timbre.content.examples import is_loud, mean_shape
from fastvc.conversion.timbre.content.start import Traits, guessed_decoder
from fastvc.dsp import envelope
from fastvc.dsp.smoothing import smoothed

_N_DETAILS = 24  # the cepstra that details are taken from
_DETAIL_SPREAD_ROWS = 8.0  # what changes more slowly is the speaker or the microphone
_QUIET_NATS, _FADE_NATS = -8.0, 4.0  # of power: details fade in from this level on
_WARP_PER_NAT = 0.14  # higher voices come from shorter vocal tracts
_LOUDNESS_SPREAD_ROWS = 25.0
# The share of the source's details that is kept, and the cepstrum by which it has faded to none.
_KNOWN_DETAILS, _GUESSED_DETAILS = (0.8, 20), (0.85, 8)


@lru_cache(maxsize=64)
def _detail_transform(alpha: float, share: float, reach: int) -> Float32:
    """From the source's details to the target's cepstra. The level's is kept whole."""
    shares = share * np.clip(2 - 2 * np.arange(N_CEPSTRA) / reach, 0, 1)
    transform = envelope.warping_matrix(N_CEPSTRA, alpha)[:_N_DETAILS] * shares
    transform[:, 0] = transform[0] = 0
    transform[0, 0] = 1
    return pad_columns(transform)


class ContentMapping(NamedTuple):
    target: Decoder
    source: Decoder | None  # for any source, it is guessed from each stretch of audio

    def _guessed_source(self, heard: Frames, rows: Float32) -> Decoder:
        loud, voiced_hz = is_loud(rows) & (heard.presence > 0), heard.f0_hz[heard.voiced]
        usual_hz = float(np.median(voiced_hz)) if voiced_hz.size else self.target.usual_hz
        return guessed_decoder(
            Traits(usual_hz, mean_shape(heard.envelope[loud if loud.any() else ...]))
        )

    def _details(self, heard: Frames, heard_levels: Float32, rows: Float32) -> Float32:
        """How the source's envelope differs from their own decoder's, at the target's scale.

        That is what the encoder missed or misheard, and it holds little of the source's voice.
        """
        assert heard.encoding is not None
        source = self.source or self._guessed_source(heard, rows)
        expected = source.decode(heard.encoding, heard.f0_hz)[:, :_N_DETAILS]
        details = heard.envelope[:, :_N_DETAILS] - expected
        details[:, 0] = heard_levels / LEVEL_UNIT_NATS - expected[:, 0]
        loudness = ((rows[:, 0] * LEVEL_UNIT_NATS - _QUIET_NATS) / _FADE_NATS).clip(0, 1)
        weights = heard.presence * loudness + 1e-3
        slow = smoothed(details * weights[:, None], _DETAIL_SPREAD_ROWS)
        details -= slow / smoothed(weights, _DETAIL_SPREAD_ROWS)[:, None]
        details *= weights[:, None]
        alpha = round(_WARP_PER_NAT * math.log(source.usual_hz / self.target.usual_hz), 2)
        shares = _GUESSED_DETAILS if self.source is None else _KNOWN_DETAILS
        return envelope.to_cepstra(details, _detail_transform(alpha, *shares))

    def convert(self, heard: Frames, f0_hz: Float32) -> Float32:
        assert heard.encoding is not None and heard.measurement is not None
        heard_levels = envelope.log_total(heard.measurement.log_powers[:, :-1])
        rows = self.target.decode(heard.encoding, f0_hz)
        rows += self._details(heard, heard_levels, rows)
        # Each sound has the level that the target gives it, and each word the input's.
        levels, weights = rows[:, 0] * LEVEL_UNIT_NATS, heard.presence + 1e-3
        heard_power, power = (
            smoothed(np.exp(a) * weights, _LOUDNESS_SPREAD_ROWS) for a in (heard_levels, levels)
        )
        changes = levels + np.log(heard_power / power) - heard_levels
        rows[:, 0] = heard.envelope[:, 0] + 0.5 * changes
        return rows
