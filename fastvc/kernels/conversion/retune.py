"""Moving a contour to its new pitch."""

import math

from fastvc.arrays import Float32, Float64
from fastvc.kernels.jit import brief_kernel, inline
from fastvc.kernels.pitch.tracker import HIGHEST_HZ, LOWEST_HZ


@inline
def moved_hz(hz: float, log_ratio: float) -> float:
    return min(max(hz * math.exp(log_ratio), LOWEST_HZ), HIGHEST_HZ)


@brief_kernel
def move_pitch(
    f0_hz: Float32,
    log_f0: Float64,
    wanted: Float64,
    strength: float,
    log_ratio: float,
    out: Float32,
) -> None:
    """Take voiced frames by `strength` from `log_f0` toward `wanted`, and on by `log_ratio`."""
    for t in range(f0_hz.size):
        change = strength * (wanted[t] - log_f0[t]) + log_ratio
        out[t] = moved_hz(f0_hz[t], change) if f0_hz[t] > 0 else 0.0
