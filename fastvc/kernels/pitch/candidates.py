"""Candidate periods: peaks of the normalised cross-correlation of the low band."""

import math

import numpy as np

from fastvc.arrays import Float32
from fastvc.kernels import simd
from fastvc.kernels.jit import helper, inline
from fastvc.kernels.pitch.tracker import (
    ABSENT,
    BLOCK_FRAMES,
    CORRELATION,
    FIRST_LAG,
    LEVEL,
    LOPSIDED,
    LOW_BAND_HOP,
    RUMBLE_DELAYS,
    STATES,
    WINDOW_HOPS,
    Tracker,
)
from fastvc.kernels.simd import Vector, load8, load16, splat8, store, where_less
from fastvc.kernels.vector_math import LANES

_SILENT_ENERGY = 1e-10  # of a window; far below one step of 16-bit audio
_DB = 10 / math.log(10)


@helper
def remove_rumble(tracker: Tracker, samples: Float32, origin: int, first: int, stop: int) -> None:
    """Filter, in place, the samples that these frames are the first to read."""
    matrix, state = tracker.rumble_filter, tracker.rumble_state
    unread = origin + 2 * LOW_BAND_HOP + tracker.hop_sums.shape[2] + 1  # by frame 0
    for hop in range(first if first else -5, stop):
        block = samples[unread + (hop - 1) * LOW_BAND_HOP :]
        # The offset keeps states and squares out of the slow denormal range.
        head = tail = simd.splat16(1e-12)
        for k in range(LOW_BAND_HOP):
            head += load16(matrix, (k, 0)) * block[k]
            tail += load16(matrix, (k, 16)) * block[k]
        for k in range(LOW_BAND_HOP, LOW_BAND_HOP + RUMBLE_DELAYS):
            head += load16(matrix, (k, 0)) * state[k - 16]
            tail += load16(matrix, (k, 16)) * state[k - 16]
        store(block, 0, head)
        store(state, 0, tail)
        for k in range(16, LOW_BAND_HOP):
            block[k] = state[k - 16]


@inline
def _sum_hop(samples: Float32, start: int, sums: Float32) -> None:
    """Sum x[n - j] x[n + j] and x[n - j] x[n + j + 1] over a hop, so all lags share one centre."""
    for j in range(0, sums.shape[1], 8):
        even = odd = next_even = next_odd = splat8(0.0)
        late = load8(samples, start + j + 1)
        for pair in range(LOW_BAND_HOP // 2):
            n = start + 2 * pair
            early = simd.reverse(load8(samples, n - j - 8))
            next_early = simd.reverse(load8(samples, n - j - 7))
            later, latest = load8(samples, n + j + 2), load8(samples, n + j + 3)
            even, odd = even + early * late, odd + early * later
            next_even, next_odd = next_even + next_early * later, next_odd + next_early * latest
            late = latest
        store(sums, (0, j), even + next_even)
        store(sums, (1, j), odd + next_odd)


@inline
def _extend_energies(samples: Float32, last: int, energies: Float32) -> None:
    """Fill both rows of `energies` for the 24 samples up to `last`, which cover a hop."""
    first = last - 23
    a = b = c = splat8(0.0)
    for n in range(first - LOW_BAND_HOP + 1, first + 1):
        x, y, z = load8(samples, n), load8(samples, n + 8), load8(samples, n + 16)
        a, b, c = a + x * x, b + y * y, c + z * z
    for i, latest in ((first, a), (first + 8, b), (first + 16, c)):
        store(energies, (0, i), latest)
    for i in range(first, last, 8):
        window = load8(energies, (0, i)) + load8(energies, (0, i - LOW_BAND_HOP))
        window += load8(energies, (0, i - 2 * LOW_BAND_HOP)) + load8(
            energies, (0, i - 3 * LOW_BAND_HOP)
        )
        store(energies, (1, i), 1.0 / simd.sqrt(window + _SILENT_ENERGY))


@inline
def _window_sum(hop_sums: Float32, row: int, j: int) -> Vector:
    first = load8(hop_sums, (0, row, j)) + load8(hop_sums, (1, row, j))
    return first + load8(hop_sums, (2, row, j)) + load8(hop_sums, (3, row, j))


@inline
def _normalise(hop_sums: Float32, scales: Float32, end: int, correlation: Float32) -> None:
    """Fill in the normalised correlation from FIRST_LAG up, for the window that ends at `end`."""
    for j in range(0, hop_sums.shape[2], 8):
        before = simd.reverse(load8(scales, end - j - 8))
        even = _window_sum(hop_sums, 0, j) * before * load8(scales, end + j + 1)
        odd = _window_sum(hop_sums, 1, j) * before * load8(scales, end + j + 2)
        store(correlation, 2 * j, simd.zip_low(even, odd))
        store(correlation, 2 * j + 8, simd.zip_high(even, odd))


@inline
def _fit_peaks(left: Vector, middle: Vector, right: Vector) -> tuple[Vector, Vector]:
    """The height and offset of a cosine through three points. A parabola fails high voices."""
    cosine = simd.minimum(simd.maximum((left + right) / (2.0 * middle), -0.6), 0.999)
    slope = 0.5 * (right - left)
    height = simd.sqrt(middle * middle + slope * slope / (1.0 - cosine * cosine))
    offset = slope / (2.0 * middle - left - right)
    bend = (1.0 - cosine) / (4.5 + 1.5 * cosine)
    return simd.minimum(height, 1.0), offset + offset * bend * (1.0 - 4.0 * offset * offset)


@inline
def _gather_peaks(correlation: Float32, peaks: Float32) -> int:
    """List the local maxima as columns: the three values around each, and its lag."""
    count, lags = 0, correlation.size - 16
    for block in range(0, lags, 56):
        bits = 0
        for i in range(block, min(block + 56, lags), 8):
            sides = simd.maximum(load8(correlation, i), load8(correlation, i + 2))
            bits |= simd.less_bits(simd.maximum(sides, 0.2), load8(correlation, i + 1)) << (
                i - block
            )
        while bits:
            at, slot = block + simd.lowest_bit(bits), np.uint64(count)
            bits &= bits - 1
            around = correlation[np.uint64(at) :]
            peaks[0, slot], peaks[1, slot], peaks[2, slot] = around[0], around[1], around[2]
            peaks[3, slot] = at + FIRST_LAG + 1
            count += 1
    return count


@inline
def _measure_peaks(tracker: Tracker, row: int, frame: int) -> None:
    """Find the cost and the exact lag of each local maximum."""
    correlation, peaks = tracker.correlation[row], tracker.peaks[row]
    count, best = tracker.peak_counts[row], splat8(0.0)
    # A bare sine below 65 Hz is hum, or the notches ringing after a thump. Voices have harmonics.
    max_lag = min(tracker.max_lag, 61.0) if correlation[8 - FIRST_LAG] > 0.68 else tracker.max_lag
    for i in range(0, max(count, 1), 8):
        height, offset = _fit_peaks(
            load8(peaks, (0, i)), load8(peaks, (1, i)), load8(peaks, (2, i))
        )
        lag = load8(peaks, (3, i)) + offset
        lag = where_less(load8(LANES, 0), count - i, where_less(lag, max_lag, lag, 1.0), 1.0)
        height = where_less(tracker.min_lag, lag, height, -ABSENT)
        best = simd.maximum(best, height)
        store(peaks, (4, i + 1), 0.0 - height)
        store(peaks, (5, i + 1), lag)
    tracker.levels[frame, CORRELATION] = simd.lane_max(best)


@inline
def _keep_best(tracker: Tracker, row: int, frame: int) -> None:
    """Make the highest peaks the frame's voiced states."""
    count, costs, lags = tracker.peak_counts[row], tracker.peaks[row, 4], tracker.peaks[row, 5]
    for extra in range(STATES, count + 1):  # a clearly higher peak displaces the lowest
        slot = 1
        for other in range(2, STATES):
            slot = other if costs[other] > costs[slot] - 0.01 else slot
        if costs[extra] < costs[slot] - 0.05:
            costs[slot], lags[slot] = costs[extra], lags[extra]
    store(tracker.state_costs, (frame, 0), load8(costs, 0))
    store(tracker.log_lags, (frame, 0), load8(lags, 0))


@helper
def find_candidates(tracker: Tracker, samples: Float32, origin: int, first: int, stop: int) -> None:
    """Correlate around each frame. Frame 0 is centred on `samples[origin]`."""
    hop_sums, energies = tracker.hop_sums, tracker.energies
    lead = 2 * LOW_BAND_HOP - 1  # from a frame's centre to the end of its window
    # Each stage takes a block of frames, so that none waits for values it has only just stored.
    for start in range(first, stop, BLOCK_FRAMES):
        rows, earliest = min(BLOCK_FRAMES, stop - start), start if start else -5
        for frame in range(earliest, start + rows):
            _extend_energies(
                samples, origin + frame * LOW_BAND_HOP + lead + hop_sums.shape[2] + 1, energies
            )
        for frame in range(earliest, start + rows):
            end = origin + frame * LOW_BAND_HOP + lead
            _sum_hop(samples, end + 1 - LOW_BAND_HOP, hop_sums[frame % WINDOW_HOPS])
            _normalise(hop_sums, energies[1], end, tracker.correlation[max(frame - start, 0)])
        for row in range(rows):
            tracker.peak_counts[row] = _gather_peaks(tracker.correlation[row], tracker.peaks[row])
        for row in range(rows):
            _measure_peaks(tracker, row, start + row)
            end, levels = origin + (start + row) * LOW_BAND_HOP + lead, tracker.levels[start + row]
            before = (
                energies[0, end - 3 * LOW_BAND_HOP]
                + energies[0, end - 2 * LOW_BAND_HOP]
                + np.float32(_SILENT_ENERGY)
            )
            after = energies[0, end - LOW_BAND_HOP] + energies[0, end] + np.float32(_SILENT_ENERGY)
            levels[LEVEL], levels[LOPSIDED] = (
                _DB * np.log(before + after),
                _DB * np.log(after / before),
            )
        for row in range(rows):
            _keep_best(tracker, row, start + row)
