"""Polyphase resampling with a fixed, known reach, for the analysis signals."""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from fastvc.arrays import Float32, pad_columns
from fastvc.kernels.jit import kernel
from fastvc.kernels.linear import dot
from fastvc.kernels.simd import lane_sum, load8, splat8

_MAX_PHASES = 1024  # odd rates take the nearest phase below, under 0.001 samples off


class Resampler(NamedTuple):
    taps: Float32  # (phases, taps)
    reach: int  # input samples that are read on either side of an output's position
    rate_in: int
    rate_out: int


@lru_cache(maxsize=32)
def design_resampler(rate_in: int, rate_out: int, cutoff_hz: float, reach_s: float) -> Resampler:
    """A Kaiser-windowed sinc of zero phase, 6 dB down at `cutoff_hz`."""
    phases = min(rate_out // math.gcd(rate_in, rate_out), _MAX_PHASES)
    reach = math.ceil(reach_s * rate_in)
    offsets = np.arange(1 - reach, reach + 1) - np.arange(phases)[:, None] / phases
    window = np.i0(6 * np.sqrt(np.maximum(1 - (offsets / (reach_s * rate_in)) ** 2, 0))) - 1
    taps = np.sinc(2 * min(cutoff_hz / rate_in, 0.5) * offsets) * window
    return Resampler(pad_columns(taps / taps.sum(1, keepdims=True), 8), reach, rate_in, rate_out)


@kernel
def resample(resampler: Resampler, samples: Float32, origin: int, first: int, out: Float32) -> None:
    """Fill `out` with output samples `first`, `first + 1`, ...; time zero is `samples[origin]`."""
    taps, reach, rate_in, rate_out = resampler
    phases, count = taps.shape
    whole_step, step = divmod(rate_in, rate_out)
    position, remainder = divmod(first * rate_in, rate_out)
    position += origin + 1 - reach
    if step == 0:
        # Four outputs share each load of the taps.
        for i in range(0, out.size - 3, 4):
            a = b = c = d = splat8(0.0)
            for k in range(count // 8):
                weights, at = load8(taps, (0, 8 * k)), position + i * whole_step + 8 * k
                a += weights * load8(samples, at)
                b += weights * load8(samples, at + whole_step)
                c += weights * load8(samples, at + 2 * whole_step)
                d += weights * load8(samples, at + 3 * whole_step)
            out[i], out[i + 1], out[i + 2], out[i + 3] = (
                lane_sum(a),
                lane_sum(b),
                lane_sum(c),
                lane_sum(d),
            )
        done = out.size - out.size % 4
        out, position = out[done:], position + done * whole_step
    phase_scale = phases / rate_out
    for i in range(out.size):
        out[i] = dot(taps[int((remainder + 0.01) * phase_scale)], 0, samples, position, count)
        remainder += step
        carry = remainder >= rate_out
        remainder -= rate_out * carry
        position += whole_step + carry
