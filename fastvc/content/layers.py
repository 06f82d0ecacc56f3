"""Laying out dense layers for the integer kernel."""

import numpy as np

from fastvc.arrays import Float32, Floats, Int8, aligned_empty, pad_columns
from fastvc.kernels.network.dense import STEPS_PER_UNIT, Layers
from fastvc.kernels.network.pairs import LANES

_MOST_STEPS = 127


def quantised(weights: Floats) -> tuple[Int8, Float32]:
    """Weights of shape (layers, inputs, outputs) as bytes, and each output's step."""
    scales = np.abs(weights).max(axis=1).clip(1e-12) / _MOST_STEPS
    return np.rint(weights / scales[:, None]).astype(np.int8), scales.astype(np.float32)


def packed(steps: Int8, scales: Floats, biases: Floats) -> Layers:
    """The inputs must be even in number. Outputs of zero fill up the last panel."""
    count, n_inputs, n_outputs = steps.shape
    steps = np.pad(steps, ((0, 0), (0, 0), (0, -n_outputs % LANES)))
    pairs = steps.reshape(count, n_inputs // 2, 2, -1, LANES).transpose(0, 3, 1, 4, 2)
    panels = aligned_empty(steps.size // 2).view(np.int16).reshape(pairs.shape)
    for k in range(2):  # NumPy is slow on a last axis of two
        panels[..., k] = pairs[..., k]
    return Layers(
        panels.reshape(count, -1, n_inputs * LANES),
        pad_columns(scales / STEPS_PER_UNIT, LANES),
        pad_columns(biases, LANES),
    )
