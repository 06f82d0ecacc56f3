"""The shipped decoder of many speakers. Told a few traits, it is a first guess at anyone's own.

`recipes/encoder/start.py` trains it.
"""

import math
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from fastvc.arrays import Float32, pad_columns
from fastvc.content import encoder
from fastvc.conversion.timbre.content.decoder import Decoder, packed_weights
from fastvc.kernels.network import decoder as kernels
from fastvc.stats.perceptron import Perceptron

FILE = Path(__file__).with_name(f"start-{encoder.VERSION}.npz")
N_TRAITS = 24
CEPSTRAL_UNIT = 0.2  # a perceptron learns outputs less the speaker's mean, in these units


class Traits(NamedTuple):
    usual_hz: float
    mean: Float32  # of the loud frames' cepstra, with 0 for c0

    def as_inputs(self) -> Float32:
        inputs = self.mean[:N_TRAITS].copy()
        inputs[0] = math.log(self.usual_hz / encoder.USUAL_PITCH_HZ)
        return inputs


@cache
def _stored() -> Perceptron:
    with np.load(FILE) as arrays:
        return [array.astype(np.float32) for array in arrays.values()]


def _first_biases(traits: Traits) -> Float32:
    first = _stored()[0]
    return first[-1] + np.einsum("i,ij->j", traits.as_inputs(), first[kernels.N_INPUTS : -1])


def starting_layers(traits: Traits) -> Perceptron:
    first, *later = _stored()
    return [np.vstack([first[: kernels.N_INPUTS], _first_biases(traits)]), *later]


@cache
def _shared_weights() -> kernels.Decoder:
    first, second, last = starting_layers(Traits(encoder.USUAL_PITCH_HZ, np.zeros(N_TRAITS, "f")))
    return packed_weights([first, second, last * CEPSTRAL_UNIT])


def guessed_decoder(traits: Traits) -> Decoder:
    """For a speaker of whom nothing more is known. Its outputs lack their mean."""
    weights = _shared_weights()
    first = weights.first._replace(biases=pad_columns(_first_biases(traits)[None]))
    return Decoder(weights._replace(first=first), traits.usual_hz)
