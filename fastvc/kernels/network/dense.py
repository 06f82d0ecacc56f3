"""A dense layer with 8-bit weights and 16-bit inputs."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastvc.arrays import Float32
from fastvc.kernels.jit import helper
from fastvc.kernels.linear import TILE_ROWS, consecutive_rows
from fastvc.kernels.network.pairs import LANES, add_pairs, as_floats, zero_sums
from fastvc.kernels.simd import VectorType, loader, store

Int16 = NDArray[np.int16]
STEPS_PER_UNIT = 256  # so inputs reach ±128
MOST_INPUTS = 512  # more could overflow a 32-bit sum
_MOST_STEPS = 32767
_load = loader(VectorType(LANES))


class Layers(NamedTuple):
    """Layers of one shape."""

    panels: Int16  # (layers, outputs / LANES, inputs * LANES): two inputs' weights in each lane
    scales: Float32  # (layers, outputs)
    biases: Float32


@helper
def apply_layer(
    layers: Layers, index: int, inputs: Float32, is_rectified: bool, steps: Int16, out: Float32
) -> None:
    """out = inputs @ weights + biases, perhaps after a ReLU. `steps` has room for the inputs."""
    count, width = inputs.shape
    least = np.float32(0 if is_rectified else -_MOST_STEPS)
    values = inputs.reshape(inputs.size)
    for i in range(values.size):
        value = min(max(values[i] * np.float32(STEPS_PER_UNIT), least), np.float32(_MOST_STEPS))
        steps[i] = np.int32(np.rint(value))
    for column in range(0, out.shape[1], LANES):
        panel = layers.panels[index, column // LANES]
        scales, biases = (
            _load(layers.scales, (index, column)),
            _load(layers.biases, (index, column)),
        )
        for first in range(0, count, TILE_ROWS):
            r0, r1, r2, r3, r4, r5 = consecutive_rows(first, count)
            s0 = s1 = s2 = s3 = s4 = s5 = zero_sums()
            for k in range(0, width, 2):
                s0 = add_pairs(s0, panel, k * LANES, steps, r0 * width + k)
                s1 = add_pairs(s1, panel, k * LANES, steps, r1 * width + k)
                s2 = add_pairs(s2, panel, k * LANES, steps, r2 * width + k)
                s3 = add_pairs(s3, panel, k * LANES, steps, r3 * width + k)
                s4 = add_pairs(s4, panel, k * LANES, steps, r4 * width + k)
                s5 = add_pairs(s5, panel, k * LANES, steps, r5 * width + k)
            store(out, (r0, column), as_floats(s0) * scales + biases)
            store(out, (r1, column), as_floats(s1) * scales + biases)
            store(out, (r2, column), as_floats(s2) * scales + biases)
            store(out, (r3, column), as_floats(s3) * scales + biases)
            store(out, (r4, column), as_floats(s4) * scales + biases)
            store(out, (r5, column), as_floats(s5) * scales + biases)
