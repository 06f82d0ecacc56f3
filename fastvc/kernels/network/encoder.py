"""The content encoder: residual blocks that each mix five rows in time, and then their channels.

Both steps take a range, so a file is one call of each, and a stream is one call for each frame.
"""

import math
from typing import NamedTuple

from fastvc.arrays import Float32, Int64
from fastvc.kernels import simd
from fastvc.kernels.jit import inline, kernel, plain
from fastvc.kernels.network.dense import Int16, Layers, apply_layer
from fastvc.kernels.simd import lane_sum, load16, splat16, store
from fastvc.kernels.vector_math import log

N_MELS = 80
STACKED_FRAMES = 4  # of 10 ms: a row's own two, and the two before
N_INPUTS = (STACKED_FRAMES + 1) * N_MELS
KEEP = 1 - 1 / 200  # the running mean's memory is two seconds
NATS_PER_UNIT, MEAN_NATS_PER_UNIT, MOST_UNITS = 3, 6, 4
NORM_FLOOR = 1e-5


class Weights(NamedTuple):
    stem: Layers
    taps: Float32  # (blocks, taps, width)
    offsets: Int64  # (blocks, taps): the rows that they read, from a row's own
    ups: Layers
    downs: Layers
    head: Layers


class State(NamedTuple):
    """Row i of an array is kept at `i & mask`, so a stream's arrays are rings."""

    mask: int
    logs: Float32  # (frames, N_MELS): log powers
    sums: (
        Float32  # (frames, N_MELS + 16): the weighted sums of the logs around each, and the weight
    )
    residuals: Float32  # (2 or more, rows, width): each block's input; a file needs only the last
    # Scratch space, for as many rows as are worked on at once.
    inputs: Float32
    mixed: Float32
    hidden: Float32
    steps: Int16


@kernel
def hear_powers(state: State, powers: Float32, first: int, both_ways: bool) -> None:
    """Take in frames of mel powers. The running mean weighs each by its amplitude."""
    logs, sums, mask = state.logs, state.sums, state.mask
    later = state.inputs[0]
    for row in range(powers.shape[0]):
        here, before = (first + row) & mask, max(first + row - 1, 0) & mask
        weight, keep = amplitude(powers[row]), KEEP if first + row else 0.0
        for band in range(0, N_MELS, 16):
            value = log(load16(powers, (row, band)))
            store(logs, (here, band), value)
            store(sums, (here, band), load16(sums, (before, band)) * keep + value * weight)
        sums[here, N_MELS] = sums[before, N_MELS] * keep + weight
    later_weight = 0.0
    for band in range(0, N_MELS, 16):
        store(later, band, splat16(0.0))
    for row in range(powers.shape[0] - 1 if both_ways else -1, -1, -1):
        here, weight = (first + row) & mask, amplitude(powers[row])
        for band in range(0, N_MELS, 16):
            store(sums, (here, band), load16(sums, (here, band)) + load16(later, band))
            store(later, band, (load16(later, band) + load16(logs, (here, band)) * weight) * KEEP)
        sums[here, N_MELS] += later_weight
        later_weight = (later_weight + weight) * KEEP


@inline
def amplitude(powers: Float32) -> float:
    total = splat16(0.0)
    for band in range(0, N_MELS, 16):
        total += load16(powers, band)
    return math.sqrt(lane_sum(total))


@inline
def _stack_frames(state: State, row: int, out: Float32) -> None:
    """Four frames less their running mean, and then the shape of that mean."""
    total = splat16(0.0)
    for slot in range(STACKED_FRAMES):
        frame = 2 * row + 2 - STACKED_FRAMES + slot
        at, gain, total = max(frame, 0) & state.mask, (frame >= 0) / NATS_PER_UNIT, splat16(0.0)
        for band in range(0, N_MELS, 16):
            mean = load16(state.sums, (at, band)) * (1 / state.sums[at, N_MELS])
            value = (load16(state.logs, (at, band)) - mean) * gain
            store(
                out,
                slot * N_MELS + band,
                simd.minimum(simd.maximum(value, -MOST_UNITS), MOST_UNITS),
            )
            store(out, STACKED_FRAMES * N_MELS + band, mean)
            total += mean
    for i in range(STACKED_FRAMES * N_MELS, N_INPUTS, 16):
        store(out, i, (load16(out, i) - lane_sum(total) / N_MELS) * (1 / MEAN_NATS_PER_UNIT))


@inline
def _normalise(values: Float32, out: Float32) -> None:
    squares = splat16(0.0)
    for i in range(0, values.size, 16):
        squares += load16(values, i) * load16(values, i)
    scale = 1 / math.sqrt(lane_sum(squares) / values.size + NORM_FLOOR)
    for i in range(0, values.size, 16):
        store(out, i, load16(values, i) * scale)


@inline
def _mix_rows(
    taps: Float32, offsets: Int64, rows: Float32, row: int, stop: int, mask: int, out: Float32
) -> None:
    for i in range(0, out.size, 16):
        store(out, i, splat16(0.0))
    for tap in range(offsets.size):
        if 0 <= row + offsets[tap] < stop:
            other = rows[(row + offsets[tap]) & mask]
            for i in range(0, out.size, 16):
                store(out, i, load16(out, i) + load16(other, i) * load16(taps, (tap, i)))
    _normalise(out, out)


@kernel
def encode_rows(weights: Weights, state: State, first: int, stop: int, out: Float32) -> None:
    """Fill `out` with rows `first` to `stop`, the last that are known. Row i needs frame 2i + 1."""
    residuals, mask, steps, at_once = state.residuals, state.mask, state.steps, len(state.mixed)
    n_blocks, only, as_is, rectified = len(weights.taps), plain(0), first < 0, first >= 0
    for start in range(first, stop, at_once):
        inputs = state.inputs[: stop - start]
        for row in range(len(inputs)):
            _stack_frames(state, start + row, inputs[row])
        apply_layer(weights.stem, only, inputs, as_is, steps, residuals[0, start & mask :])
    for block in range(n_blocks):
        rows, sums = residuals[block % len(residuals)], residuals[(block + 1) % len(residuals)]
        for start in range(first, stop, at_once):
            mixed, hidden = state.mixed[: stop - start], state.hidden[: stop - start]
            for row in range(len(mixed)):
                taps, offsets = weights.taps[block], weights.offsets[block]
                _mix_rows(taps, offsets, rows, start + row, stop, mask, mixed[row])
            apply_layer(weights.ups, block, mixed, as_is, steps, hidden)
            apply_layer(weights.downs, block, hidden, rectified, steps, mixed)
            for row in range(len(mixed)):
                at = (start + row) & mask
                for i in range(0, mixed.shape[1], 16):
                    store(sums, (at, i), load16(rows, (at, i)) + load16(mixed, (row, i)))
    rows = residuals[n_blocks % len(residuals)]
    for start in range(first, stop, at_once):
        mixed = state.mixed[: stop - start]
        for row in range(len(mixed)):
            _normalise(rows[(start + row) & mask], mixed[row])
        apply_layer(weights.head, only, mixed, as_is, steps, out[start - first :])
