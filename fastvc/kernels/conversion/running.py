"""Running means over voiced frames, by which an unknown speaker is normalised.

Time counts only while someone speaks, so silence and noise leave the means alone. A pause
weakens them, in case the next voice is another one. A row of sums holds the values' totals, then
their weight, then the number of unvoiced frames since the last voiced one.
"""

from fastvc.arrays import Float32, Float64
from fastvc.kernels.conversion.prosody import PAUSE_FRAMES
from fastvc.kernels.jit import helper, inline, kernel, plain

KEEP = 1 - 1 / 1200  # a memory of six seconds of voiced speech
_WEIGHT_AFTER_PAUSE = 150.0
_SPREAD_PRIOR_FRAMES = 400.0
_LARGEST_DEVIATION = 0.5  # in log F0, so that octave errors do not widen the spread
TOTAL, WEIGHT = range(2)  # in the sums of a single value
_LOG_F0, _SQUARES = range(2)  # what `normalise_pitch` sums


@helper
def follow(values: Float32, is_voiced: bool, keep: float, sums: Float64) -> None:
    """Take in one frame."""
    count = values.size
    sums[count + 1] = 0.0 if is_voiced else sums[count + 1] + 1
    if is_voiced:
        for i in range(count):
            sums[i] = keep * sums[i] + values[i]
        sums[count] = keep * sums[count] + 1
    elif sums[count + 1] == PAUSE_FRAMES and sums[count] > _WEIGHT_AFTER_PAUSE and keep < 1:
        share = _WEIGHT_AFTER_PAUSE / sums[count]
        for i in range(count + 1):
            sums[i] *= share


@kernel
def sum_both_ways(
    values: Float32, f0_hz: Float32, stride: int, sums: Float64, out: Float64
) -> None:
    """Add the running sums from the past and the future to `out`. `sums` is two rows of zeros.

    Each row of `values` stands for `stride` frames.
    """
    frames = f0_hz.size
    for side in range(2):
        for step in range(frames):
            t = frames - 1 - step if side else step
            for _ in range(stride):
                follow(values[t], f0_hz[t] > 0, KEEP, sums[side])
            for i in range(out.shape[1]):
                out[t, i] += sums[side, i]


@inline
def squared_deviation(log_f0: float, mean: float) -> float:
    return min(abs(log_f0 - mean), _LARGEST_DEVIATION) ** 2


@inline
def into_register(
    deviation: float, squares: float, weight: float, mean: float, spread: float
) -> float:
    """Give a deviation of log F0 this mean and spread. Brief speech is taken to have it."""
    variance = (squares + _SPREAD_PRIOR_FRAMES * spread**2) / (weight + _SPREAD_PRIOR_FRAMES)
    return mean + deviation * min(spread / variance**0.5, 1.5)


@kernel
def normalise_pitch(
    log_f0: Float32,
    f0_hz: Float32,
    mean: float,
    spread: float,
    sums: Float64,
    totals: Float64,
    squares: Float32,
    own_means: Float32,
    out: Float64,
) -> None:
    """Move an unknown speaker's log F0, a column, into a register. Scratch arrays start at zero."""
    sum_both_ways(log_f0, f0_hz, plain(1), sums[_LOG_F0], totals[_LOG_F0])
    for t in range(f0_hz.size):
        # The frame itself was summed from both sides.
        own = 1.0 if f0_hz[t] > 0 else 0.0
        weight = totals[_LOG_F0, t, WEIGHT] - own
        own_means[t] = (
            (totals[_LOG_F0, t, TOTAL] - own * log_f0[t, 0]) / weight if weight > 0.5 else mean
        )
        squares[t, 0] = squared_deviation(log_f0[t, 0], own_means[t])
    sum_both_ways(squares, f0_hz, plain(1), sums[_SQUARES], totals[_SQUARES])
    for t in range(f0_hz.size):
        total, weight = totals[_SQUARES, t, TOTAL], totals[_SQUARES, t, WEIGHT]
        out[t] = into_register(log_f0[t, 0] - own_means[t], total, weight, mean, spread)
