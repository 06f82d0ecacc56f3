"""One step of AdamW (Loshchilov and Hutter, 2019)."""

import numpy as np

from fastvc.arrays import Float32
from fastvc.kernels.jit import kernel

MEAN_KEEP, SQUARE_KEEP = 0.9, 0.99
_TINY = np.float32(1e-8)  # also keeps the moments of unused weights out of denormals


@kernel
def adam_step(
    values: Float32,
    gradients: Float32,
    means: Float32,
    squares: Float32,
    step: int,
    rate: float,
    decay: float,
) -> None:
    """`step` counts from 1."""
    gain = np.float32(rate * np.sqrt(1 - SQUARE_KEEP**step) / (1 - MEAN_KEEP**step))
    kept = np.float32(1 - rate * decay)
    for i in range(values.size):
        gradient = gradients[i] + _TINY * _TINY
        means[i] += np.float32(1 - MEAN_KEEP) * (gradient - means[i])
        squares[i] += np.float32(1 - SQUARE_KEEP) * (
            gradient * gradient + _TINY * _TINY - squares[i]
        )
        values[i] = kept * values[i] - gain * means[i] / (np.sqrt(squares[i]) + _TINY)
