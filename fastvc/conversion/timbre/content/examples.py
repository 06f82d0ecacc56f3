"""A speaker's frames, as a decoder learns them."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from fastvc.arrays import Float32, Mask, evenly
from fastvc.content.encoder import CONTENT_STRIDE, CUE_STRIDE
from fastvc.conversion.frames import Frames
from fastvc.conversion.hearing import presence_of
from fastvc.conversion.timbre.content.decoder import LEVEL_UNIT_NATS, describe
from fastvc.conversion.timbre.content.start import CEPSTRAL_UNIT, Traits
from fastvc.dsp import envelope

MAX_ROWS = 60_000  # twenty minutes
_QUIETEST_NATS, _LOUD_NATS = -12.0, -5.0  # of power, against the usual


def is_loud(outputs: Float32) -> Mask:
    return outputs[..., 0] > _LOUD_NATS / LEVEL_UNIT_NATS


def mean_shape(outputs: Float32) -> Float32:
    mean = outputs.mean(axis=0)
    mean[0] = 0
    return mean


def _rows_of(utterance: Frames, usual_hz: float) -> tuple[Float32, Float32]:
    assert utterance.encoding is not None
    outputs = utterance.envelope[:: CUE_STRIDE // utterance.stride].copy()
    levels = envelope.log_total(envelope.to_log_powers(outputs))
    presence = presence_of(utterance.encoding, utterance.f0_hz)
    usual = np.average(levels, weights=np.exp(levels / 2) * (presence + 1e-6))
    outputs[:, 0] = np.maximum(levels - usual, _QUIETEST_NATS) / LEVEL_UNIT_NATS
    rows = np.flatnonzero(presence[1::2] > 0.5)
    inputs = describe(utterance.encoding, utterance.f0_hz, usual_hz)
    return inputs[rows], np.stack([outputs[2 * rows], outputs[2 * rows + 1]], axis=1)


class Examples(NamedTuple):
    """The rows of speech, 20 ms each."""

    inputs: Float32
    outputs: Float32  # (rows, 2, cepstra), as `Decoder.decode` gives them
    usual_hz: float

    @classmethod
    def of(cls, utterances: Sequence[Frames]) -> Self:
        usual_hz = float(np.median(np.concatenate([u.f0_hz[u.voiced] for u in utterances])))
        rows = sum(u.f0_hz.size for u in utterances) // CONTENT_STRIDE
        kept = evenly(utterances, -(-len(utterances) * MAX_ROWS // rows))
        inputs, outputs = zip(*(_rows_of(u, usual_hz) for u in kept), strict=True)
        return cls(np.concatenate(inputs), np.concatenate(outputs), usual_hz)

    @property
    def is_loud(self) -> Mask:
        return is_loud(self.outputs[:, 0])

    def traits(self) -> Traits:
        return Traits(self.usual_hz, mean_shape(self.outputs[self.is_loud, 0]))

    def wanted(self) -> Float32:
        """The outputs as a perceptron learns them."""
        return (self.outputs - self.traits().mean).reshape(len(self.outputs), -1) / CEPSTRAL_UNIT
