"""The `content` method's wanted envelope, from one row of the encoder and the decoder at a time.

Row i has two halves, which are centred on frames 4i and 4i + 2.
"""

from typing import NamedTuple

from fastvc.arrays import Float32, Int64
from fastvc.audio import ANALYSIS_HOP
from fastvc.kernels.conversion.difference import presence
from fastvc.kernels.jit import helper, inline, plain
from fastvc.kernels.linear import copy
from fastvc.kernels.network.decoder import N_CUES, SPEECH, Decoder, decode_rows, describe_rows
from fastvc.kernels.network.dense import Int16
from fastvc.kernels.network.encoder import (
    N_MELS,
    State,
    Weights,
    amplitude,
    encode_rows,
    hear_powers,
)
from fastvc.kernels.simd import load16, splat16, store
from fastvc.kernels.spectra.fft import Fft
from fastvc.kernels.spectra.mfcc import band_powers
from fastvc.kernels.streams.pitch import SOURCE_HZ, TARGET_HZ

HALF_FRAMES, ROW_FRAMES = 2, 4
# A mel window is shorter than the pitch tracker's, so the second half is known a frame early.
_READY_FRAME = 1  # within a row
REVISED_ROWS = 2  # the newest, and the one that has just got its neighbour
_ROWS, _FRAMES_SINCE_SPEECH = range(2)  # the counters
_PEAK_KEEP = 0.97  # for each row of clear voice: 13 dB a second
_MOST_PEAKS = (
    400.0  # the running mean's weight, in the voice's peaks; its own speech gives about 70
)


class MelBank(NamedTuple):
    """The arguments of `band_powers`."""

    window: Float32
    preemphasis: float
    fft: Fft
    bands: Int64
    weights: Float32
    power_floor: float
    frame: Float32
    spectrum: Float32
    powers: Float32  # (2, N_MELS): of a row's halves


class LiveEncoder(NamedTuple):
    mels: MelBank
    weights: Weights
    rings: State
    counters: Int64  # the rings' rows count on when the engine slides
    voice_peak: Float32  # (1,): the amplitude of recent clear voice
    out: Float32  # (1, outputs): the newest row's content, and then its halves' cues
    content: Float32  # (rows, features)
    cues: Float32  # (halves, N_CUES)


class LiveDecoder(NamedTuple):
    weights: Decoder
    usual_hz: float
    smoothing: Float32  # (distances, cepstra): the weights of the frames around the filtered one
    envelopes: Float32  # (halves, cepstra)
    # Scratch space.
    new_hz: Float32  # (frames,)
    inputs: Float32  # (REVISED_ROWS, inputs)
    hidden: Float32
    steps: Int16


class LiveContent(NamedTuple):
    encoder: LiveEncoder
    decoder: LiveDecoder


@inline
def _measure_row(mels: MelBank, analysis: Float32, first_centre: int) -> None:
    band_powers(
        analysis, first_centre - mels.window.size // 2, plain(HALF_FRAMES * ANALYSIS_HOP),
        mels.window, mels.preemphasis, mels.fft, mels.bands, mels.weights, mels.power_floor,
        mels.frame, mels.spectrum, mels.powers,
    )  # fmt: skip


@inline
def _forget_louder_sounds(live: LiveEncoder, newest: int) -> None:
    """Start the running mean again if a click or a louder talker outweighs the voice by far."""
    peak = max(live.voice_peak[0] * _PEAK_KEEP, amplitude(live.mels.powers[0]))
    live.voice_peak[0], sums = peak, live.rings.sums[newest & live.rings.mask]
    if sums[N_MELS] > _MOST_PEAKS * peak:
        share = peak / sums[N_MELS]
        for i in range(N_MELS + 1):
            sums[i] *= share


@helper
def encode_frame(
    live: LiveEncoder, analysis: Float32, origin: int, frame: int, is_clear_voice: bool
) -> float:
    """Encode the row that `frame` completes, if there is one. Return the presence of speech."""
    counters, row = live.counters, frame // ROW_FRAMES
    counters[_FRAMES_SINCE_SPEECH] += 1
    if frame % ROW_FRAMES == _READY_FRAME:
        number, n_features, both_ways = counters[_ROWS], live.content.shape[1], bool(plain(0))
        _measure_row(live.mels, analysis, origin + row * ROW_FRAMES * ANALYSIS_HOP)
        if is_clear_voice and number:
            _forget_louder_sounds(live, 2 * number - 1)
        hear_powers(live.rings, live.mels.powers, 2 * number, both_ways)
        encode_rows(live.weights, live.rings, number, number + 1, live.out)
        counters[_ROWS] = number + 1
        copy(live.out[0, :n_features], live.content[row])
        for half in range(2):
            start, cues = n_features + half * N_CUES, live.cues[2 * row + half]
            copy(live.out[0, start : start + N_CUES], cues)
            if cues[SPEECH] > 0:
                counters[_FRAMES_SINCE_SPEECH] = 0
    return presence(counters[_FRAMES_SINCE_SPEECH])


@helper
def decode_frame(
    live: LiveDecoder, content: Float32, cues: Float32, frame: int, contours: Float32
) -> None:
    """Decode the row that `frame` completes, if there is one, and the row before it again."""
    if frame % ROW_FRAMES != _READY_FRAME:
        return
    stop = frame // ROW_FRAMES + 1
    first, new_hz = max(stop - REVISED_ROWS, 0), live.new_hz[: frame + 1]
    for t in range(first * ROW_FRAMES, frame + 1):
        new_hz[t] = contours[TARGET_HZ, t] if contours[TARGET_HZ, t] > 0 else contours[SOURCE_HZ, t]
    inputs = live.inputs[: stop - first]
    describe_rows(content[:stop], cues, new_hz, live.usual_hz, first, inputs)
    out = live.envelopes[2 * first : 2 * stop].reshape((len(inputs), 2 * live.envelopes.shape[1]))
    decode_rows(live.weights, inputs, live.hidden, live.steps, out)


@helper
def smooth_envelope(
    live: LiveDecoder, heard: Float32, frame: int, newest: int, out: Float32
) -> None:
    """The wanted envelope of `frame`, from what is heard and decoded by frame `newest`.

    Its difference from the heard one is smoothed, so the input's quickest changes pass the filter.
    A frame between two halves takes their mean, and past the last half, that one holds.
    """
    last, reach = max((newest - _READY_FRAME) // ROW_FRAMES * 2 + 1, 0), len(live.smoothing) - 1
    for i in range(0, out.size, 16):
        change = total = splat16(0.0)
        for t in range(max(frame - reach, 0), min(frame + reach, newest) + 1):
            before = load16(live.envelopes, (min(t // HALF_FRAMES, last), i))
            after = load16(live.envelopes, (min((t + 1) // HALF_FRAMES, last), i))
            weights = load16(live.smoothing, (abs(t - frame), i))
            change += weights * (0.5 * (before + after) - load16(heard, (t, i)))
            total += weights
        store(out, i, load16(heard, (frame, i)) + change / total)
    out[0] = heard[frame, 0]  # in place of the decoder's level, so that the frame keeps its power
