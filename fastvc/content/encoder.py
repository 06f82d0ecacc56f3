"""Running the shipped encoder. `recipes/encoder/` trains it."""

from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from fastvc.arrays import Float32, aligned_empty, aligned_zeros, pad_columns
from fastvc.content.layers import packed
from fastvc.dsp.mfcc import mel_powers
from fastvc.dsp.signal import Signal
from fastvc.kernels.network import encoder as kernels
from fastvc.kernels.network.decoder import LEVEL, N_CUES, N_MASKS, PITCH, SPEECH, VOICING
from fastvc.kernels.network.encoder import N_MELS

VERSION = 1
N_CONTENT = 128
CUE_STRIDE, CONTENT_STRIDE = 2, 4  # frames: 10 ms and 20 ms
LEVEL_UNIT_DB, USUAL_PITCH_HZ = 15.0, 170.0
_ROWS_AT_ONCE = 192  # their scratch space stays in the processor's cache
_CLICK_CUES, _CLICK_HEADROOM = 15, 30.0  # nothing stays over 15 dB above the loudest 150 ms


def chance(log_odds: Float32) -> Float32:
    return 0.5 + 0.5 * np.tanh(0.5 * log_odds)


class Encoding(NamedTuple):
    """What the encoder heard. Each property has a row for every 10 ms."""

    content: Float32  # (rows, 128), every 20 ms: what is said
    cues: Float32  # every 10 ms: what the properties read

    def mapped(self, change: Callable[[Float32, int], Float32]) -> "Encoding":
        """With `change(rows, stride)` applied to both matrices, to cut or to retime them."""
        return Encoding(change(self.content, CONTENT_STRIDE), change(self.cues, CUE_STRIDE))

    @property
    def speech(self) -> Float32:
        """The chance that someone speaks, whispers or sings."""
        return chance(self.cues[:, SPEECH])

    @property
    def voicing(self) -> Float32:
        """The chance that the speech is voiced."""
        return chance(self.cues[:, VOICING])

    @property
    def pitch_hz(self) -> Float32:
        """A rough F0, which noise, echo and a missing fundamental do not mislead."""
        return USUAL_PITCH_HZ * np.exp2(self.cues[:, PITCH].clip(-2, 3))

    @property
    def level_db(self) -> Float32:
        """The voice's own level, without noise or echo, against its usual level."""
        return LEVEL_UNIT_DB * (self.cues[:, LEVEL] - 1)

    @property
    def masks(self) -> Float32:
        """The share of the amplitude that is the voice's direct sound, in 16 mel-spaced bands."""
        return chance(self.cues[:, :N_MASKS])


def weights_file(version: int) -> Path:
    return Path(__file__).with_name(f"encoder-{version}.npz")


@cache
def _stored_weights() -> tuple[kernels.Weights, kernels.Weights]:
    with np.load(weights_file(VERSION)) as arrays:
        stem, ups, downs, head = (
            packed(*(arrays[f"{name}_{part}"] for part in ("steps", "scales", "biases")))
            for name in ("stem", "ups", "downs", "head")
        )
        taps, dilations = arrays["taps"], arrays["dilations"].astype(np.int64)
    places = np.arange(taps.shape[2])
    centred, causal = (
        np.outer(dilations, places - last) for last in (places.size // 2, places[-1])
    )
    return (
        kernels.Weights(stem, pad_columns(taps[0]), centred, ups, downs, head),
        kernels.Weights(stem, pad_columns(taps[1]), causal, ups, downs, head),
    )


def encoder_weights(is_causal: bool) -> kernels.Weights:
    """The causal form, for streams, has taps of its own that only look back."""
    return _stored_weights()[is_causal]


def new_state(n_rows: int, is_ring: bool) -> kernels.State:
    """For a file of `n_rows` or, a row at a time, for a stream. A ring's size is a power of two."""
    weights, at_once = encoder_weights(is_ring), 1 if is_ring else min(n_rows, _ROWS_AT_ONCE)
    n_blocks, _, width = weights.taps.shape
    n_hidden, n_frames = weights.ups.biases.shape[1], n_rows if is_ring else 2 * n_rows
    return kernels.State(
        n_rows - 1 if is_ring else -1,
        logs=aligned_empty(n_frames, N_MELS),
        sums=aligned_zeros(n_frames, N_MELS + 16),
        residuals=aligned_empty(n_blocks + 1 if is_ring else 2, n_rows, width),
        inputs=aligned_empty(at_once, kernels.N_INPUTS),
        mixed=aligned_empty(at_once, width),
        hidden=aligned_empty(at_once, n_hidden),
        steps=np.empty(at_once * n_hidden, np.int16),
    )


def encode(signal: Signal, gains: Float32 | None = None, is_causal: bool = False) -> Encoding:
    """`gains` scale the power of each 10 ms. With `is_causal`, it hears as a stream does."""
    powers = mel_powers(signal, N_MELS, CUE_STRIDE)
    if gains is not None:
        powers *= gains[:, None]
    n_cues, n_rows = len(powers), -(-len(powers) // 2)
    weights, state = encoder_weights(is_causal), new_state(n_rows, is_ring=False)
    if not is_causal and n_cues > _CLICK_CUES:  # beside a loud click, speech passes for background
        totals = powers.sum(axis=1, keepdims=True)
        powers *= np.minimum(_CLICK_HEADROOM * np.sort(totals, axis=0)[-_CLICK_CUES] / totals, 1)
    kernels.hear_powers(
        state, np.concatenate([powers, powers[-1:]])[: 2 * n_rows], 0, not is_causal
    )
    out = aligned_empty(n_rows, weights.head.biases.shape[1])
    kernels.encode_rows(weights, state, 0, n_rows, out)
    cues = out[:, N_CONTENT : N_CONTENT + 2 * N_CUES].reshape(-1, N_CUES)
    return Encoding(out[:, :N_CONTENT].copy(), cues[:n_cues])
