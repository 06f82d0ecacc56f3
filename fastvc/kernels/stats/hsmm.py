"""The best path through a left-to-right hidden semi-Markov model, and its segments' statistics."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastvc.arrays import Float32, Float64, Int64
from fastvc.kernels import simd
from fastvc.kernels.jit import helper, kernel
from fastvc.kernels.simd import load16, splat16, store

IMPOSSIBLE = -1e30
MEMORY = 8  # states whose scores are kept: a skip reaches back less far
_MAX_EXPLICIT_FRAMES = 64
ITEMS, FRAMES, WEIGHT = range(3)  # the first columns of a row of statistics
_TOTALS, _ENTRIES, _SKIPPED, _BEST, _CHOSEN = range(5)  # the rows of `work`


class Chain(NamedTuple):
    """A row for each state."""

    scales: Float32  # the density's exponent is -|x * scales + offsets|^2
    offsets: Float32
    constants: Float32  # (states, 2): for unvoiced and for voiced frames
    durations: Float64  # (states, 4): mean, precision, the cost of a frame more, that of entering
    skips: Int64  # a second state that may come before this one, or -1
    bounds: Int64  # (states, 2): the earliest start and the latest end


@helper
def _emit(chain: Chain, state: int, columns: Float32, limit: float, out: Float32) -> None:
    """Log densities. `columns` has a row for each dimension, and a last one for voicing."""
    first, stop = chain.bounds[state, 0], chain.bounds[state, 1]
    dims = chain.scales.shape[1]
    unvoiced, voiced = chain.constants[state, 0], chain.constants[state, 1]
    for t in range(first, stop, 32):
        a = b = splat16(0.0)
        for i in range(dims):
            scale, offset = chain.scales[state, i], chain.offsets[state, i]
            y, z = (
                load16(columns, (i, t)) * scale + offset,
                load16(columns, (i, t + 16)) * scale + offset,
            )
            a, b = a + y * y, b + z * z
        for half, squares in enumerate((a, b)):
            constant = unvoiced + load16(columns, (dims, t + 16 * half)) * (voiced - unvoiced)
            store(out, t - first + 16 * half, constant - simd.minimum(squares, limit))


@helper
def _enter(chain: Chain, state: int, scores: Float64, entries: Float64, skipped: Float64) -> None:
    first, stop = chain.bounds[state, 0], chain.bounds[state, 1]
    for i in range(entries.size):
        entries[i], skipped[i] = IMPOSSIBLE, 0.0
    if state == 0:
        entries[0] = 0.0
    for way, before in enumerate((state - 1, chain.skips[state])):
        if before < 0:
            continue
        for t in range(max(first, chain.bounds[before, 0]), min(stop, chain.bounds[before, 1]) + 1):
            score = scores[before % MEMORY, t] - chain.durations[state, 3]
            if score > entries[t - first]:
                entries[t - first], skipped[t - first] = score, way


@kernel
def best_durations(
    chain: Chain,
    columns: Float32,
    limit: float,
    emitted: Float32,
    work: Float64,
    scores: Float64,
    lengths: NDArray[np.int16],
    out: Int64,
) -> float:
    """Fill `out` with each state's frames, and return the path's log likelihood.

    Durations are Gaussian, with a straight tail, so that none is ruled out. `lengths` takes the
    best duration for each state and end, negative if the state was entered by its skip.
    """
    count, place = out.size, 0
    for state in range(count):
        first = chain.bounds[state, 0]
        width = chain.bounds[state, 1] - first + 1
        totals, entries, skipped = (
            work[_TOTALS, :width],
            work[_ENTRIES, :width],
            work[_SKIPPED, :width],
        )
        best, chosen = work[_BEST, :width], work[_CHOSEN, :width]
        _emit(chain, state, columns, limit, emitted)
        _enter(chain, state, scores, entries, skipped)
        total = 0.0
        for i in range(width):
            totals[i], entries[i], best[i], chosen[i] = total, entries[i] - total, IMPOSSIBLE, 0.0
            total += emitted[i]
        mean, precision, tail = (
            chain.durations[state, 0],
            chain.durations[state, 1],
            chain.durations[state, 2],
        )
        longest = int(min(mean + tail / precision + 1, _MAX_EXPLICIT_FRAMES, width - 1))
        for frames in range(1, longest + 1):
            cost = 0.5 * precision * (frames - mean) ** 2
            starts, ends, picks = entries[: width - frames], best[frames:], chosen[frames:]
            for i in range(starts.size):
                is_better = starts[i] - cost > ends[i]
                ends[i] = starts[i] - cost if is_better else ends[i]
                picks[i] = frames if is_better else picks[i]
        row, back = scores[state % MEMORY, first:], lengths[place : place + width]
        running, length = IMPOSSIBLE, 0
        for i in range(width):
            is_longer = running - tail > best[i]
            running = running - tail if is_longer else best[i]
            length = length + 1 if is_longer else int(chosen[i])
            row[i] = running + totals[i]
            back[i] = -length if skipped[i - length] else length
        place += width
    t = chain.bounds[count - 1, 1]
    total, wanted = scores[(count - 1) % MEMORY, t], count - 1
    for state in range(count - 1, -1, -1):
        place -= chain.bounds[state, 1] - chain.bounds[state, 0] + 1
        out[state] = 0
        if state == wanted and total > 0.5 * IMPOSSIBLE:
            length = lengths[place + t - chain.bounds[state, 0]]
            out[state], wanted = abs(length), chain.skips[state] if length < 0 else state - 1
            t -= out[state]
    return total


@kernel
def add_moments(x: Float32, weights: Float32, durations: Int64, rows: Int64, out: Float32) -> None:
    """Add each segment of `x` to its row: 1, frames, weight, 5 spare, weighted sums and squares."""
    dims, start = x.shape[1], 0
    for segment in range(durations.size):
        row = out[rows[segment]]
        sums, squares = row[8:], row[8 + (row.size - 8) // 2 :]
        row[ITEMS] += durations[segment] > 0
        row[FRAMES] += durations[segment]
        for t in range(start, start + durations[segment]):
            weight, frame = weights[t], x[t]
            row[WEIGHT] += weight
            for i in range(dims):
                sums[i] += weight * frame[i]
                squares[i] += weight * frame[i] * frame[i]
        start += durations[segment]
