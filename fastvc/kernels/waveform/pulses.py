"""A voice made of pulses: each is a glottal pulse and a breath, through a minimum-phase filter."""

from typing import NamedTuple

from fastvc.arrays import Float32, Float64
from fastvc.audio import FRAME_RATE
from fastvc.kernels import simd
from fastvc.kernels.jit import brief_kernel, inline, kernel
from fastvc.kernels.linear import TILE_ROWS, multiply_rows
from fastvc.kernels.simd import load8, store
from fastvc.kernels.spectra.fft import Fft, inverse_real_fft
from fastvc.kernels.vector_math import LANES, cos_and_sin_turns, exp

FRAME, HZ, GAIN, N_COLUMNS = range(4)  # of a list of pulses; the time is in frames
PERIODIC, NOISY = range(2)
_GLOTTAL_Q = 1.2
_LOWEST_GLOTTAL_HZ = 120.0  # a slower opening would not fit before the pulse
_FULL_FROM = 0.9  # of F0; below it, the spectrum falls to nothing at 0 Hz
_HASH = 2654435761  # Knuth's multiplier


class Pulser(NamedTuple):
    rate: int
    lead: int  # the samples of a response that come before its pulse
    basis: Float32  # as a `Filter` has it
    shares: Float32  # (2, bins): the amplitudes of the periodic and the noisy part
    breath: Float32  # (2, many bins): any stretch of it is the spectrum of a burst of noise
    fft: Fft
    cepstra: Float32  # (TILE_ROWS, cepstra)
    log_responses: Float32
    spectrum: Float32
    response: Float32


@brief_kernel
def place_pulses(f0_hz: Float32, gains: Float32, out: Float64) -> int:
    """List a pulse for each period in which the gain is not zero, and return their count.

    Both arrays have a value for each frame. A run of pulses starts with its gain.
    """
    count, phase = 0, 0.5
    for frame in range(f0_hz.size - 1):
        if gains[frame] == 0 and gains[frame + 1] == 0:
            phase = 0.5
            continue
        turns = 0.5 * (f0_hz[frame] + f0_hz[frame + 1]) / FRAME_RATE
        phase += turns
        while phase >= 1:
            phase -= 1
            share = 1 - phase / turns
            out[count, FRAME] = frame + share
            out[count, HZ] = f0_hz[frame] + share * (f0_hz[frame + 1] - f0_hz[frame])
            out[count, GAIN] = gains[frame] + share * (gains[frame + 1] - gains[frame])
            count += 1
    return count


@inline
def _shape_pulse(pulser: Pulser, log_response: Float32, hz: float, delay: float, at: int) -> None:
    """Fill the spectrum of a pulse that is `delay` samples late, with the breath from `at` on."""
    size, spectrum, shares = pulser.fft.size, pulser.spectrum, pulser.shares
    bin_hz, width = pulser.rate / size, spectrum.shape[1]
    for k in range(0, shares.shape[1], 8):
        bins = load8(LANES, 0) + k
        low_cut = simd.minimum(bins * (bin_hz / (_FULL_FROM * hz)), 1.0)
        # The folds open slowly before they close: an all-pass that runs backwards in time.
        ratio = bins * (bin_hz / max(hz, _LOWEST_GLOTTAL_HZ))
        a, b = 1.0 - ratio * ratio, ratio * (1 / _GLOTTAL_Q)
        periodic = load8(shares, (PERIODIC, k)) / (a * a + b * b)
        noisy = load8(shares, (NOISY, k)) * low_cut
        re = (b * b - a * a) * periodic + load8(pulser.breath, (0, at + k)) * noisy
        im = a * b * -2.0 * periodic + load8(pulser.breath, (1, at + k)) * noisy
        gain = exp(load8(log_response, width + k)) * low_cut
        cosine, sine = cos_and_sin_turns(load8(log_response, k) - bins * (delay / size))
        store(spectrum, (0, k), gain * (re * cosine - im * sine))
        store(spectrum, (1, k), gain * (re * sine + im * cosine))
    spectrum[1, size // 2] = 0.0


@kernel
def add_pulses(
    pulser: Pulser, pulses: Float64, cepstra: Float32, stride: int, origin: int, out: Float32
) -> None:
    """`cepstra` has a row for every `stride`-th frame. Time zero is `out[origin]`."""
    last, places = len(cepstra) - 1, pulser.breath.shape[1] - pulser.shares.shape[1]
    for first in range(0, len(pulses), TILE_ROWS):
        batch = pulses[first : first + TILE_ROWS]
        for n in range(len(batch)):
            row = int(batch[n, FRAME] / stride)
            share = batch[n, FRAME] / stride - row
            for i in range(0, cepstra.shape[1], 8):
                before, after = load8(cepstra, (row, i)), load8(cepstra, (min(row + 1, last), i))
                store(pulser.cepstra, (n, i), before + (after - before) * share)
        multiply_rows(pulser.cepstra, pulser.basis, pulser.log_responses)
        for n in range(len(batch)):
            position, hz = batch[n, FRAME] * pulser.rate / FRAME_RATE, batch[n, HZ]
            at = (int(batch[n, FRAME] * 8) ** 2 * _HASH >> 12) % places
            delay = pulser.lead + position % 1
            _shape_pulse(pulser, pulser.log_responses[n], hz, delay, at)
            inverse_real_fft(pulser.fft, pulser.spectrum, pulser.response)
            start, gain = origin + int(position) - pulser.lead, batch[n, GAIN] / hz**0.5
            for i in range(0, pulser.fft.size, 8):
                store(out, start + i, load8(out, start + i) + load8(pulser.response, i) * gain)
