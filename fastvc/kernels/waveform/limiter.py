"""A look-ahead limiter that leaves audio within full scale exactly as it is."""

from fastvc.arrays import Float32
from fastvc.kernels.jit import brief_kernel, inline
from fastvc.kernels.simd import absolute, less_bits, load16, maximum

_CEILING = 0.99
_RECOVERY_PER_BLOCK = 1.004  # about 70 dB/s with blocks of 0.5 ms


@inline
def _count_within(samples: Float32) -> int:
    """How many samples come before the first that passes full scale."""
    count = 0
    while count + 32 <= samples.size:
        peaks = maximum(absolute(load16(samples, count)), absolute(load16(samples, count + 16)))
        if less_bits(1.0, peaks):
            break
        count += 32
    while count < samples.size and abs(samples[count]) <= 1:
        count += 1
    return count


@inline
def _safe_gain(samples: Float32) -> float:
    peak = 1.0
    for i in range(samples.size):
        peak = max(peak, abs(samples[i]))
    return _CEILING / peak if peak > 1 else 1.0


@brief_kernel
def limit(samples: Float32, count: int, block: int, gain: float) -> float:
    """Limit `samples[:count]` in place, looking up to `block` samples past each block.

    The gain moves in straight lines from `gain`, or from what the first block needs if that is
    less. Returns the gain at the end.
    """
    start = 0
    while start < count:
        if gain == 1:
            start += max(_count_within(samples[start:]) // block - 1, 0) * block
            if start >= count:
                break
        stop = min(start + block, count)
        here = samples[start:stop]
        safe = _safe_gain(here)
        gain = min(gain, safe)
        final = min(gain * _RECOVERY_PER_BLOCK, safe, _safe_gain(samples[stop : stop + block]))
        if gain < 1 or final < 1:
            for i in range(here.size):
                here[i] *= gain + (final - gain) * i / here.size
        start, gain = stop, final
    return gain
