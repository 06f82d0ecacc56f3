"""Finding a steady pitch, which speech seldom has."""

from fastvc.arrays import Float32
from fastvc.kernels.jit import brief_kernel

HELD_FRAMES = 32  # 160 ms
HELD_RATIO = 1.007  # 12 cents, from the lowest of those frames to the highest


@brief_kernel
def has_held_note(f0_hz: Float32) -> bool:
    for start in range(f0_hz.size - HELD_FRAMES + 1):
        low = high = f0_hz[start]
        for hz in f0_hz[start : start + HELD_FRAMES]:
            low, high = min(low, hz), max(high, hz)
            if high >= low * HELD_RATIO:
                break
        else:
            return True
    return False
