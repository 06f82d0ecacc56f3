"""A speaker's decoder, and what it reads and writes."""

from typing import NamedTuple, Self

import numpy as np

from fastvc.arrays import Float32, aligned_empty
from fastvc.content.encoder import Encoding
from fastvc.content.layers import packed, quantised
from fastvc.errors import ModelFileError
from fastvc.io.model_file import Arrays, bounded, shaped
from fastvc.kernels.network import decoder as kernels
from fastvc.kernels.network.decoder import N_INPUTS
from fastvc.kernels.pitch.tracker import HIGHEST_HZ, LOWEST_HZ
from fastvc.stats.perceptron import Perceptron

N_CEPSTRA = 64  # new pulses have no formants but these, so they need more than a filter does
WIDTHS = N_INPUTS, 256, 256, 2 * N_CEPSTRA
LEVEL_UNIT_NATS = 4.0  # in place of c0, a decoder gives a frame's log power against the usual
_ROWS_AT_ONCE = 192
_MOST_WEIGHT = 1e3


def describe(encoding: Encoding, f0_hz: Float32, usual_hz: float) -> Float32:
    """A decoder's inputs, a row for every 20 ms."""
    inputs = np.empty((len(encoding.content), N_INPUTS), np.float32)
    content, cues, f0_hz = map(np.ascontiguousarray, (*encoding, f0_hz))
    kernels.describe_rows(content, cues, f0_hz, usual_hz, 0, inputs)
    return inputs


def as_arrays(layers: Perceptron, usual_hz: float) -> Arrays:
    arrays = {f"layer_{n}": layer.astype(np.float32) for n, layer in enumerate(layers)}
    return arrays | {"usual_hz": np.array(usual_hz)}


def packed_weights(layers: Perceptron) -> kernels.Decoder:
    return kernels.Decoder(*(packed(*quantised(layer[None, :-1]), layer[-1:]) for layer in layers))


class Decoder(NamedTuple):
    weights: kernels.Decoder
    usual_hz: float  # the speaker's median F0

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        layers = [
            bounded(arrays, f"layer_{n}", _MOST_WEIGHT, WIDTHS[n] + 1, width).astype(np.float32)
            for n, width in enumerate(WIDTHS[1:])
        ]
        if not LOWEST_HZ <= (usual_hz := float(shaped(arrays, "usual_hz"))) <= HIGHEST_HZ:
            raise ModelFileError("its usual pitch is out of range")
        return cls(packed_weights(layers), usual_hz)

    def decode(self, encoding: Encoding, f0_hz: Float32) -> Float32:
        """A row for every 10 ms: the level, and then mel-cepstra from c1 on."""
        inputs = describe(encoding, f0_hz, self.usual_hz)
        hidden = aligned_empty(min(len(inputs), _ROWS_AT_ONCE), WIDTHS[1])
        out = aligned_empty(len(inputs), WIDTHS[-1])
        kernels.decode_rows(self.weights, inputs, hidden, np.empty(hidden.size, np.int16), out)
        return out.reshape(-1, N_CEPSTRA)[: len(encoding.cues)]
