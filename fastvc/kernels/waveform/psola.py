"""Pitch-synchronous overlap-add, rendered from one output pulse to the next.

Source marks follow the waveform by cross-correlation, one period apart. Output marks are one
target period apart, and each takes the grain of the nearest source mark, delayed by a fraction
of a sample where needed. Unvoiced sound is copied, with a jump whenever it has strayed from the
time map. Positions are in samples of the audio's rate.
"""

import math
from typing import NamedTuple

import numpy as np

from fastvc.arrays import Float32, Float64, pad_columns
from fastvc.audio import FRAME_RATE
from fastvc.kernels import simd
from fastvc.kernels.jit import inline, kernel
from fastvc.kernels.linear import copy
from fastvc.kernels.simd import Vector, lane_sum, load8, load16, splat8, splat16, store, where_less
from fastvc.kernels.vector_math import LANES, cos_and_sin_turns, hann

# The state's first four entries are positions.
OUTPUT_MARK, GRAIN_MARK, OLDER_MARK, NEWER_MARK, IS_VOICED, GAIN, POWER_IN, POWER_OUT = range(8)
COPY_LEAD = 8  # the whole samples by which unvoiced sound is read ahead of the output
N_POSITIONS, STATE_SIZE = 4, 9
WORK_SIZE = 2048
_TAPS, _PHASES = 10, 32
_MATCH_PERIODS = 1.5  # the length of waveform that is matched
_SEARCH_SHARE = 0.12  # of a period, on either side of the tracker's estimate
_LEVEL_TIME_S = 0.02
_MOST_STRAY_S, _MOST_OVERSHOOT_S, _JUMP_FADE_S = 0.004, 0.008, 0.003


def _delay_filters() -> Float32:
    offsets = np.arange(1 - _TAPS // 2, _TAPS // 2 + 1) - np.arange(_PHASES)[:, None] / _PHASES
    taps = np.sinc(offsets) * np.i0(3.5 * np.sqrt(1 - (2 * offsets / _TAPS) ** 2))
    return pad_columns(taps / taps.sum(axis=1, keepdims=True))


_DELAY_FILTERS = _delay_filters()


class Shifter(NamedTuple):
    samples: Float32
    origin: int  # the index of time zero in `samples` and in `out`
    rate: int
    analysis: Float32  # the same audio, at the rate at which marks are found
    analysis_origin: int
    analysis_rate: int
    source_hz: Float32
    target_hz: Float32  # in the output's frames; zero where the audio is to be copied
    leads: Float64  # the time map: in each of those frames, the input's position less the output's
    lookahead: float  # how far past an output mark the input is known
    state: Float64
    work: Float32
    out: Float32


@inline
def _hz_at(contour: Float32, position: float, rate: int, frames: int) -> float:
    """Interpolate between voiced frames. Beside an unvoiced frame, take the voiced one."""
    frames = min(frames, contour.size)
    frame = min(max(position * FRAME_RATE / rate, 0.0), frames - 1.0)
    before, after = contour[int(frame)], contour[min(int(frame) + 1, frames - 1)]
    if before > 0 and after > 0:
        return before + (frame - int(frame)) * (after - before)
    return max(before, after)


@inline
def _lead_at(shifter: Shifter, position: float) -> float:
    """How far the input is ahead at this position of the output. The last lead holds for good."""
    leads, last = shifter.leads, shifter.leads.size - 1
    if not last:
        return leads[0]
    frame = min(max(position * FRAME_RATE / shifter.rate, 0.0), last)
    before, after = leads[int(frame)], leads[min(int(frame) + 1, last)]
    return before + (frame - int(frame)) * (after - before)


@inline
def _match_period(x: Float32, mark: float, period: float, work: Float32) -> tuple[float, float]:
    """The period at which the waveform around `mark` recurs, and where its energy lies.

    The second value is positive when the energy peaks after the mark, and at most 1.
    """
    half = 0.5 * _MATCH_PERIODS * period
    start, count = int(mark - half), int(2 * half) // 8 * 8 + 8
    energy = lean = splat8(1e-20)
    for i in range(0, count, 8):
        time = load8(LANES, 0) + (start + i - mark)
        sample = load8(x, start + i)
        tapered = sample * hann(simd.absolute(time) * (1 / half))
        store(work, 128 + i, tapered)
        energy += tapered * sample
        lean += tapered * sample * cos_and_sin_turns(time * (1 / period))[1]
    radius = min(int(_SEARCH_SHARE * period) + 2, 47)
    shortest = int(period + 0.5) - radius
    for lag in range(0, 2 * radius + 1, 16):
        a = b = c = d = splat16(0.0)
        for eight in range(count // 8):  # every other sample is enough
            i, at = 128 + 8 * eight, start + shortest + lag + 8 * eight
            a += load16(x, at) * work[i]
            b += load16(x, at + 2) * work[i + 2]
            c += load16(x, at + 4) * work[i + 4]
            d += load16(x, at + 6) * work[i + 6]
        store(work, lag, (a + b) + (c + d))
    best, best_score = 0, 0.0
    for lag in range(1, 2 * radius, 8):
        here, offset = load8(work, lag), (load8(LANES, 0) + (lag - radius)) * (1 / radius)
        sides = simd.maximum(load8(work, lag - 1), load8(work, lag + 1))
        scores = where_less(sides, here, here * (1.0 - 0.3 * offset * offset), 0.0)
        scores = where_less(offset, 0.99, scores, 0.0)
        score = simd.lane_max(scores)
        lane = simd.lowest_bit(~simd.less_bits(scores, score))
        best, best_score = (lag + lane, score) if score > best_score else (best, best_score)
    if best:
        left, middle, right = work[best - 1], work[best], work[best + 1]
        period = shortest + best + 0.5 * (right - left) / (2 * middle - left - right)
    return period, lane_sum(lean) / lane_sum(energy)


@inline
def _choose_grain(shifter: Shifter, mark: float, step: float, frames: int) -> tuple[float, float]:
    """Follow the source's marks up to `mark`; return it, adjusted, and its grain's centre."""
    state, scale = shifter.state, shifter.analysis_rate / shifter.rate
    lead = _lead_at(shifter, mark)
    horizon = state[OUTPUT_MARK] + lead + shifter.lookahead
    while True:
        newest = state[NEWER_MARK]
        hz = _hz_at(
            shifter.source_hz, newest + 0.5 * (newest - state[OLDER_MARK]), shifter.rate, frames
        )
        period = shifter.rate / hz if hz > 0 else newest - state[OLDER_MARK]
        if newest + 0.5 * period > mark + lead or newest + period > horizon:
            return mark, newest
        pull = 0.0
        if newest + 1.5 * period < horizon:
            position = shifter.analysis_origin + newest * scale
            matched, lean = _match_period(shifter.analysis, position, period * scale, shifter.work)
            # Moving both marks toward the pulse centres the window, and leaves the pitch alone.
            pull = 0.25 * lean * min(period, step)
            period = min(max(matched / scale, shifter.rate / 1500), shifter.rate / 40)
        state[OLDER_MARK], state[NEWER_MARK] = newest + pull, newest + period + pull
        mark = max(mark + pull, state[OUTPUT_MARK] + 0.5 * step)


@inline
def _delayed(x: Float32, index: int, taps: Float32) -> Vector:
    a = b = splat8(0.0)
    for k in range(_TAPS // 2):
        a += load8(x, index + 2 * k) * taps[2 * k]
        b += load8(x, index + 2 * k + 1) * taps[2 * k + 1]
    return a + b


@inline
def _join(shifter: Shifter, mark: float, grain: float, width: float, final_gain: float) -> None:
    """Fade the last grain out and the one for `mark` in, over the samples between the marks."""
    state, x = shifter.state, shifter.samples
    last_mark, lead = state[OUTPUT_MARK], _lead_at(shifter, state[OUTPUT_MARK])
    old_shift, old_phase = divmod(round((state[GRAIN_MARK] - last_mark) * _PHASES), _PHASES)
    new_shift, new_phase = divmod(round((grain - mark) * _PHASES), _PHASES)
    old_taps, new_taps = _DELAY_FILTERS[old_phase], _DELAY_FILTERS[new_phase]
    fall_width = max(min(width, last_mark + lead + shifter.lookahead - state[GRAIN_MARK]), 1.0)
    length, slope = mark - last_mark, (final_gain - state[GAIN]) / (mark - last_mark)
    unknown = int(max(length - shifter.lookahead, 0.0))
    energy_in = energy_out = splat8(0.0)
    for n in range(math.ceil(last_mark), math.ceil(mark), 8):
        at = shifter.origin + n + 1 - _TAPS // 2
        since = load8(LANES, 0) + (n - last_mark)
        y = _delayed(x, at + old_shift, old_taps) * hann(since * (1 / fall_width))
        y += _delayed(x, at + new_shift, new_taps) * hann((length - since) * (1 / width))
        store(shifter.out, shifter.origin + n, y * (state[GAIN] + slope * since))
        original = load8(x, shifter.origin + n + int(lead) - unknown)
        energy_in += where_less(since, length, original * original, 0.0)
        energy_out += where_less(since, length, y * y, 0.0)
    keep = math.exp(-length / (_LEVEL_TIME_S * shifter.rate))
    state[POWER_IN] = keep * state[POWER_IN] + lane_sum(energy_in)
    state[POWER_OUT] = keep * state[POWER_OUT] + lane_sum(energy_out)
    state[OUTPUT_MARK], state[GRAIN_MARK], state[GAIN] = mark, grain, final_gain


@inline
def _scatter(position: int) -> float:
    """A number from 0 to 1 that looks random."""
    mixed = position * 2654435761 % (1 << 32)
    return (mixed ^ mixed >> 15) * 1103515245 % (1 << 32) / (1 << 32)


@inline
def _jump(shifter: Shifter, start: int, stray: float) -> None:
    """Fade to unvoiced sound from past the time map. Jumps of one length would make it buzz."""
    state, x, count = shifter.state, shifter.samples, int(_JUMP_FADE_S * shifter.rate)
    overshoot = math.copysign(_scatter(start) * _MOST_OVERSHOOT_S * shifter.rate, stray)
    at, lead = shifter.origin + start, round(state[COPY_LEAD] + stray + overshoot)
    old, new, out = x[at + int(state[COPY_LEAD]) :], x[at + lead :], shifter.out[at:]
    product, energy = 0.0, 1e-30
    for i in range(count):
        product += 2 * old[i] * new[i]
        energy += old[i] ** 2 + new[i] ** 2
    unlikeness = 1 - max(product / energy, 0.0)
    for i in range(count):
        share = (i + 0.5) / count
        power = 1 - 2 * share * (1 - share) * unlikeness  # unlike sounds dip in a plain fade
        out[i] = (old[i] + share * (new[i] - old[i])) / math.sqrt(power)
    state[OUTPUT_MARK], state[COPY_LEAD] = start + count, lead


@inline
def _copy_or_begin(shifter: Shifter, frames: int) -> None:
    """Copy a frame of unvoiced sound, or copy up to the first pulse of a voiced stretch."""
    state, x, rate = shifter.state, shifter.samples, shifter.rate
    start, copy_lead = math.ceil(state[OUTPUT_MARK]), int(state[COPY_LEAD])
    origin = shifter.origin + copy_lead
    frame = start * FRAME_RATE // rate + 1
    stop = -(-frame * rate // FRAME_RATE)
    source_frame = frame + round(_lead_at(shifter, stop) * FRAME_RATE / rate)
    source_hz = shifter.source_hz[min(source_frame, frames - 1, shifter.source_hz.size - 1)]
    stray = _lead_at(shifter, start) - copy_lead
    if source_hz > 0 and shifter.target_hz[min(frame, frames - 1, shifter.target_hz.size - 1)] > 0:
        period = rate / source_hz
        stop = start + 1
        for n in range(stop, start + int(min(period, 0.5 * shifter.lookahead)) + 1):
            stop = n if abs(x[origin + n]) > abs(x[origin + stop]) else stop
        pulse = stop + copy_lead
        state[GRAIN_MARK], state[OLDER_MARK], state[NEWER_MARK] = pulse, pulse - period, pulse
        state[IS_VOICED], state[GAIN], state[POWER_IN], state[POWER_OUT] = 1, 1, 0, 0
    elif abs(stray) > _MOST_STRAY_S * rate:
        _jump(shifter, start, stray)
        return
    copy(x[origin + start : origin + stop], shifter.out[shifter.origin + start :])
    state[OUTPUT_MARK] = stop


@kernel
def shift_pitch(shifter: Shifter, until: int, frames: int) -> None:
    """Render at least up to sample `until`, from at most `frames` frames of each contour."""
    state, rate = shifter.state, shifter.rate
    while state[OUTPUT_MARK] < until:
        if not state[IS_VOICED]:
            _copy_or_begin(shifter, frames)
            continue
        last_mark, period = state[OUTPUT_MARK], state[NEWER_MARK] - state[OLDER_MARK]
        hz = _hz_at(shifter.target_hz, last_mark, rate, frames)
        if hz > 0:
            hz = _hz_at(shifter.target_hz, last_mark + 0.5 * rate / hz, rate, frames)
        if hz > 0:
            mark, grain = _choose_grain(shifter, last_mark + rate / hz, rate / hz, frames)
            # Gaps and overlaps between grains change the level; this restores it.
            gain = math.sqrt((state[POWER_IN] + 1e-12) / (state[POWER_OUT] + 1e-12))
            _join(shifter, mark, grain, min(period, mark - last_mark), min(max(gain, 0.6), 2.0))
        else:
            mark = last_mark + min(period, 0.5 * shifter.lookahead)
            state[COPY_LEAD] = round(_lead_at(shifter, mark))
            _join(shifter, mark, mark + state[COPY_LEAD], mark - last_mark, 1.0)
            state[IS_VOICED] = 0
