"""Candidate periods: peaks of the normalised cross-correlation of the low band."""

import math

import numpy as np

from fastvc.arrays import Float32
from fastvc.kernels import simd
from fastvc.kernels.jit import helper, inline
from fastvc.kernels.pitch.tracker import (
    ABSENT,
    BASS,
    BASS_LAGS,
    BLOCK_FRAMES,
    CORRELATION,
    COST,
    FIRST_LAG,
    LAG,
    LEFT,
    LEVEL,
    LOPSIDED,
    LOW_BAND_HOP,
    LOW_BAND_RATE,
    MIDDLE,
    RIGHT,
    RUMBLE_DELAYS,
    STATES,
    SUSTAINED,
    WHOLE_LAG,
    WINDOW_HOPS,
    Tracker,
)
from fastvc.kernels.simd import Vector, load8, load16, splat8, store, where_less
from fastvc.kernels.vector_math import LANES

_SILENT_ENERGY = 1e-10  # of a window; far below one step of 16-bit audio
_DB = 10 / math.log(10)
_WARM_UP_HOPS = 5  # before frame 0: the rest of its window, and the longest lag's reach
_LEAST_PEAK = 0.2  # lower maxima of the correlation never win
_MASK_LAGS = 56  # the whole vectors whose comparisons fit the bits of a positive int64
_NO_LAG = 1.0  # below every range
# At a lag of 2 ms, only a near sine below 65 Hz correlates as highly as a sine of 65 Hz.
_HUM_HZ, _HUM_PROBE_LAG = 65.5, 8
_HUM_CORRELATION = math.cos(2 * math.pi * _HUM_HZ * _HUM_PROBE_LAG / LOW_BAND_RATE)
_HUM_LAG = LOW_BAND_RATE / _HUM_HZ
# Multiples of a period are about as high as it is, and within these must not displace it.
_TIED_HEIGHT, _CLEARLY_HIGHER = 0.01, 0.05
_RINGING_WEIGHT = 0.6  # of the height that the correlation loses between short and long lags


@helper
def remove_rumble(tracker: Tracker, samples: Float32, origin: int, first: int, stop: int) -> None:
    """Filter, in place, the samples that these frames are the first to read."""
    matrix, state = tracker.rumble_filter, tracker.rumble_state
    unread = origin + 2 * LOW_BAND_HOP + tracker.hop_sums.shape[2] + 1  # by frame 0
    for hop in range(first if first else -_WARM_UP_HOPS, stop):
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
def _extend_energies(tracker: Tracker, samples: Float32, last: int) -> None:
    """Fill in the energies and norms of the three vectors up to `last`, which cover a hop."""
    energies, first = tracker.hop_energies, last + 1 - 3 * 8
    a = b = c = splat8(0.0)
    for n in range(first - LOW_BAND_HOP + 1, first + 1):
        x, y, z = load8(samples, n), load8(samples, n + 8), load8(samples, n + 16)
        a, b, c = a + x * x, b + y * y, c + z * z
    for i, latest in ((first, a), (first + 8, b), (first + 16, c)):
        store(energies, i, latest)
    for i in range(first, last, 8):
        window = load8(energies, i) + load8(energies, i - LOW_BAND_HOP)
        window += load8(energies, i - 2 * LOW_BAND_HOP) + load8(energies, i - 3 * LOW_BAND_HOP)
        store(tracker.inverse_norms, i, 1.0 / simd.sqrt(window + _SILENT_ENERGY))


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
    # Of the step between lags; the bounds are the top of the band, and short of dividing by 0.
    cosine = simd.minimum(simd.maximum((left + right) / (2.0 * middle), -0.6), 0.999)
    slope = 0.5 * (right - left)
    height = simd.sqrt(middle * middle + slope * slope / (1.0 - cosine * cosine))
    offset = slope / (2.0 * middle - left - right)
    # A cubic in the parabola's offset stands in for the cosine's arctangent.
    bend = (1.0 - cosine) / (4.5 + 1.5 * cosine)
    return simd.minimum(height, 1.0), offset + offset * bend * (1.0 - 4.0 * offset * offset)


@inline
def _gather_peaks(correlation: Float32, peaks: Float32) -> int:
    """List the local maxima as columns: the three values around each, and its lag."""
    count, lags = 0, correlation.size - 16
    for block in range(0, lags, _MASK_LAGS):
        bits = 0
        for i in range(block, min(block + _MASK_LAGS, lags), 8):
            sides = simd.maximum(load8(correlation, i), load8(correlation, i + 2))
            least = simd.maximum(sides, _LEAST_PEAK)
            bits |= simd.less_bits(least, load8(correlation, i + 1)) << (i - block)
        while bits:
            at, slot = block + simd.lowest_bit(bits), np.uint64(count)
            bits &= bits - 1
            around = correlation[np.uint64(at) :]
            peaks[LEFT, slot], peaks[MIDDLE, slot] = around[0], around[1]
            peaks[RIGHT, slot], peaks[WHOLE_LAG, slot] = around[2], at + FIRST_LAG + 1
            count += 1
    return count


@inline
def _measure_peaks(tracker: Tracker, row: int, frame: int) -> None:
    """Find the cost and the exact lag of each local maximum, and how periodic the frame is."""
    correlation, peaks = tracker.correlation[row], tracker.peaks[row]
    count, best, best_long = tracker.peak_counts[row], splat8(0.0), splat8(0.0)
    # A bare low sine is hum, or the notches ringing after a thump. Voices have harmonics.
    is_hum = correlation[_HUM_PROBE_LAG - FIRST_LAG] > _HUM_CORRELATION
    max_lag = min(tracker.max_lag, _HUM_LAG) if is_hum else tracker.max_lag
    for i in range(0, max(count, 1), 8):
        height, offset = _fit_peaks(
            load8(peaks, (LEFT, i)), load8(peaks, (MIDDLE, i)), load8(peaks, (RIGHT, i))
        )
        lag = load8(peaks, (WHOLE_LAG, i)) + offset
        lag = where_less(lag, max_lag, lag, _NO_LAG)
        lag = where_less(load8(LANES, 0), count - i, lag, _NO_LAG)
        height = where_less(tracker.min_lag, lag, height, -ABSENT)
        best = simd.maximum(best, height)
        best_long = simd.maximum(best_long, where_less(tracker.long_lag, lag, height, 0.0))
        store(peaks, (COST, i + 1), 0.0 - height)  # column 0 is the unvoiced state's
        store(peaks, (LAG, i + 1), lag)
    # A true period holds at its multiples. A formant that noise excites rings, and dies away.
    highest, highest_long = simd.lane_max(best), simd.lane_max(best_long)
    ringing = np.float32(_RINGING_WEIGHT) * (highest - highest_long)
    tracker.cues[frame, CORRELATION] = highest
    tracker.cues[frame, SUSTAINED] = max(highest_long - ringing, np.float32(0))


@inline
def _measure_power(tracker: Tracker, row: int, frame: int, end: int) -> None:
    """Find the level of the window that ends at `end`, its slope in time, and its bass."""
    energies, cues, weights = tracker.hop_energies, tracker.cues[frame], tracker.bass_weights
    silence = np.float32(_SILENT_ENERGY)
    before = energies[end - 3 * LOW_BAND_HOP] + energies[end - 2 * LOW_BAND_HOP] + silence
    after = energies[end - LOW_BAND_HOP] + energies[end] + silence
    cues[LEVEL], cues[LOPSIDED] = _DB * np.log(before + after), _DB * np.log(after / before)
    products = load16(tracker.correlation, (row, 0)) * load16(weights, 0)
    cues[BASS] = simd.lane_sum(products) + weights[BASS_LAGS]


@inline
def _keep_best(tracker: Tracker, row: int, frame: int) -> None:
    """Make the highest peaks the frame's voiced states."""
    count, costs, lags = tracker.peak_counts[row], tracker.peaks[row, COST], tracker.peaks[row, LAG]
    for extra in range(STATES, count + 1):  # a clearly higher peak displaces the lowest
        slot = 1
        for other in range(2, STATES):
            slot = other if costs[other] > costs[slot] - _TIED_HEIGHT else slot
        if costs[extra] < costs[slot] - _CLEARLY_HIGHER:
            costs[slot], lags[slot] = costs[extra], lags[extra]
    store(tracker.state_costs, (frame, 0), load8(costs, 0))
    store(tracker.log_lags, (frame, 0), load8(lags, 0))


@helper
def find_candidates(tracker: Tracker, samples: Float32, origin: int, first: int, stop: int) -> None:
    """Correlate around each frame. Frame 0 is centred on `samples[origin]`."""
    hop_sums, norms = tracker.hop_sums, tracker.inverse_norms
    lead = 2 * LOW_BAND_HOP - 1  # from a frame's centre to the end of its window
    # Each stage takes a block of frames, so that none waits for values it has only just stored.
    for start in range(first, stop, BLOCK_FRAMES):
        rows, earliest = min(BLOCK_FRAMES, stop - start), start if start else -_WARM_UP_HOPS
        for frame in range(earliest, start + rows):
            end = origin + frame * LOW_BAND_HOP + lead
            _extend_energies(tracker, samples, end + hop_sums.shape[2] + 1)
        for frame in range(earliest, start + rows):
            end = origin + frame * LOW_BAND_HOP + lead
            _sum_hop(samples, end + 1 - LOW_BAND_HOP, hop_sums[frame % WINDOW_HOPS])
            _normalise(hop_sums, norms, end, tracker.correlation[max(frame - start, 0)])
        for row in range(rows):
            tracker.peak_counts[row] = _gather_peaks(tracker.correlation[row], tracker.peaks[row])
        for row in range(rows):
            _measure_peaks(tracker, row, start + row)
            _measure_power(tracker, row, start + row, origin + (start + row) * LOW_BAND_HOP + lead)
        for row in range(rows):
            _keep_best(tracker, row, start + row)
