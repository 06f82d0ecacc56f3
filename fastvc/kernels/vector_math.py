"""Elementary functions on vectors. Numba's own `exp`, `log` and `sin` stay scalar."""

import math

import numpy as np

from fastvc.kernels.jit import inline
from fastvc.kernels.simd import (
    Vector,
    exponent,
    maximum,
    minimum,
    nearest_whole,
    power_of_two,
    where_less,
)

LANES = np.arange(8, dtype=np.float32)
_LN2 = math.log(2)


@inline
def exp(x: Vector) -> Vector:
    """e^x to a relative 1e-5. The argument is clipped to ±80, which rules out denormals."""
    x = minimum(maximum(x, -80.0), 80.0)
    whole = nearest_whole(x * (1 / _LN2))
    r = x - whole * _LN2
    series = 1.0 + r * (1.0 + r * (1 / 2 + r * (1 / 6 + r * (1 / 24 + r * (1 / 120)))))
    return series * power_of_two(whole)


@inline
def log(x: Vector) -> Vector:
    """ln x of positive numbers, by the series of 2 artanh((m - 1) / (m + 1)) on the mantissa."""
    whole = exponent(x * math.sqrt(2))
    mantissa = x * power_of_two(0.0 - whole)
    z = (mantissa - 1.0) / (mantissa + 1.0)
    square = z * z
    return whole * _LN2 + z * (2.0 + square * (2 / 3 + square * (2 / 5 + square * (2 / 7))))


@inline
def cos_and_sin_turns(turns: Vector) -> tuple[Vector, Vector]:
    """cos and sin of 2 pi turns, to 2e-5, by minimax polynomials over one turn."""
    x = turns - nearest_whole(turns)
    s = x * x
    return (
        0.99999922
        + s
        * (-19.738983 + s * (64.928726 + s * (-85.272394 + s * (58.794022 + s * (-21.076753))))),
        x * (6.2830558 + s * (-41.331214 + s * (81.366811 + s * (-74.477976 + s * (32.781345))))),
    )


@inline
def hann(distance: Vector) -> Vector:
    """Half a Hann window: 1 at distance 0, and 0 from distance 1 on."""
    x = (0.5 - distance) * math.pi
    s = x * x
    sine = x * (1.0 + s * (-0.1666568 + s * (0.0083124 - s * 0.0001849)))
    return where_less(distance, 1.0, 0.5 + 0.5 * sine, 0.0)
