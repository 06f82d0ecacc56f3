"""A target's decoder: from a row of content, and the new pitch, to two frames of their envelope."""

import math
from typing import NamedTuple

from fastvc.arrays import Float32
from fastvc.kernels.jit import brief_kernel, kernel, plain
from fastvc.kernels.linear import copy
from fastvc.kernels.network.dense import Int16, Layers, apply_layer

N_MASKS = 16
# A row of the encoder's cues holds the masks' log odds, and then these.
LEVEL, PITCH, VOICING, SPEECH, N_CUES = range(N_MASKS, N_MASKS + 5)
N_OWN, N_BESIDE = 96, 32  # the features that are read of the row itself, and of either neighbour
N_HEARD = N_OWN + 2 * N_BESIDE
N_INPUTS = N_HEARD + 8
_UNITS_PER_NAT, _MOST_PITCH_UNITS = 4.0, 3.0


class Decoder(NamedTuple):
    first: Layers
    second: Layers
    last: Layers


@brief_kernel
def describe_rows(
    content: Float32, cues: Float32, f0_hz: Float32, usual_hz: float, first: int, out: Float32
) -> None:
    """Fill `out` with the inputs of the rows from `first` on. An array's last value holds."""
    for index in range(out.shape[0]):
        row, inputs = first + index, out[index]
        copy(content[row, :N_OWN], inputs)
        copy(content[max(row - 1, 0), :N_BESIDE], inputs[N_OWN:])
        copy(content[min(row + 1, len(content) - 1), :N_BESIDE], inputs[N_OWN + N_BESIDE :])
        for half in range(2):
            cue = cues[min(2 * row + half, len(cues) - 1)]
            hz, at = f0_hz[min(4 * row + 2 * half, f0_hz.size - 1)], N_HEARD + 4 * half
            height = _UNITS_PER_NAT * math.log(hz / usual_hz) if hz > 0 else 0.0
            inputs[at] = min(max(height, -_MOST_PITCH_UNITS), _MOST_PITCH_UNITS)
            inputs[at + 1] = 1.0 if hz > 0 else -1.0
            inputs[at + 2] = math.tanh(0.5 * cue[VOICING])
            inputs[at + 3] = cue[LEVEL]


@kernel
def decode_rows(
    decoder: Decoder, inputs: Float32, hidden: Float32, steps: Int16, out: Float32
) -> None:
    """`hidden` and `steps` are scratch space, for any number of rows at once."""
    for start in range(0, len(inputs), len(hidden)):
        rows, only, as_is, rectified = (
            inputs[start : start + len(hidden)],
            plain(0),
            start < 0,
            start >= 0,
        )
        values = hidden[: len(rows)]
        apply_layer(decoder.first, only, rows, as_is, steps, values)
        apply_layer(decoder.second, only, values, rectified, steps, values)
        apply_layer(decoder.last, only, values, rectified, steps, out[start:])
