"""The mel log spectrum approximation filter (Imai, 1983): exp F(z), by a Pade approximant.

The approximant runs F several times in a chain. Each link takes the last sample of the one before,
so the links are independent within a sample, and take one lane of a vector each.
"""

import math

import numpy as np

from fastvc.arrays import Float32
from fastvc.kernels.jit import inline, kernel
from fastvc.kernels.simd import lane_sum, load8, store

_LINKS = 8
_PADE = np.array(
    [math.comb(_LINKS, n) / math.perm(2 * _LINKS, n) for n in range(1, _LINKS + 1)], np.float32
)
_FEEDBACK = (_PADE * (-1) ** np.arange(_LINKS)).astype(np.float32)


@inline
def _step(x: float, b: Float32, is_first: bool, alpha: float, delays: Float32) -> float:
    """One sample through exp F, where F has b[1] alone, or else all the later coefficients."""
    old = load8(delays, (1, 0))
    new = load8(delays, (0, 0)) * (1 - alpha * alpha) + old * alpha
    store(delays, (1, 0), new)
    total = new * (b[1] if is_first else 0.0)
    for m in range(2, 2 if is_first else b.size):
        older = load8(delays, (m, 0))
        new = (old + older * alpha) - new * alpha
        store(delays, (m, 0), new)
        total, old = total + new * b[m], older
    x += lane_sum(total * load8(_FEEDBACK, 0))
    store(delays, (0, 1), total)
    delays[0, 0] = x
    return x + lane_sum(total * load8(_PADE, 0))


@kernel
def mlsa_filter(
    coefficients: Float32, alpha: float, hop: int, b: Float32, delays: Float32, samples: Float32
) -> None:
    """Filter in place, gliding from row to row. `delays` is (2, coefficients, 16) of zeros."""
    last = coefficients.shape[0] - 1
    for n in range(samples.size):
        row = min(n // hop, last)
        here, there = coefficients[row], coefficients[min(row + 1, last)]
        share = np.float32((n - row * hop) / hop)
        for m in range(b.size):
            b[m] = here[m] + (there[m] - here[m]) * share
        x = samples[n] * np.exp(b[0]) + np.float32(1e-20)  # keeps the delays out of denormals
        samples[n] = _step(_step(x, b, True, alpha, delays[0]), b, False, alpha, delays[1])
