"""Noise of fastvc's own making, added to mel spectra, where it costs no transform."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from fastvc.arrays import Float32
from fastvc.audio import ANALYSIS_RATE
from fastvc.dsp.mfcc import mel_powers
from fastvc.dsp.signal import Signal
from fastvc.verification.speech import FRAMES_PER_S, STRIDE, SpeechPiece, centres_hz, power_weights

LOOP_FRAMES = 10 * FRAMES_PER_S
_TALKERS = 16
_SNR_DB = 0.0, 25.0
_FALLS_DB_PER_OCTAVE = (0.0, 0.0), (-1.0, 3.0), (3.0, 9.0)  # babble, hiss, rumble
_RIPPLE_DB = 4.0


class Noises(NamedTuple):
    """Two loops of mel powers, which are coloured at random on each use."""

    babble: Float32
    hiss: Float32

    @classmethod
    def made_from(cls, pieces: Sequence[SpeechPiece], rng: np.random.Generator) -> Self:
        n_mels = pieces[0].powers.shape[1]
        white = rng.standard_normal(11 * ANALYSIS_RATE, np.float32)
        hiss = mel_powers(Signal(white, ANALYSIS_RATE), n_mels, STRIDE)[50 : 50 + LOOP_FRAMES]
        babble = np.zeros_like(hiss)
        for _ in range(_TALKERS):
            turns = [pieces[n].powers for n in rng.integers(len(pieces), size=4)]
            talk = np.concatenate([turn / (turn @ power_weights(n_mels)).mean() for turn in turns])
            babble += np.resize(np.roll(talk, rng.integers(len(talk)), axis=0), babble.shape)
        # Waves that add up interfere, so their power fluctuates as that of hiss does.
        return cls(babble * hiss / hiss.mean(axis=0), hiss)

    def added_to(self, powers: Float32, rng: np.random.Generator) -> Float32:
        frames, n_mels = powers.shape
        kind = rng.integers(len(_FALLS_DB_PER_OCTAVE))
        loop = self.hiss if kind else self.babble
        orders = np.arange(1, 5)
        ripples = np.cos(np.outer(orders, np.linspace(0, np.pi, n_mels)))
        colour_db = rng.normal(0, _RIPPLE_DB / orders) @ ripples
        colour_db -= rng.uniform(*_FALLS_DB_PER_OCTAVE[kind]) * np.log2(centres_hz(n_mels) / 1000)
        noise = loop.take(rng.integers(len(loop)) + np.arange(frames), axis=0, mode="wrap")
        noise *= (10 ** (colour_db / 10)).astype(np.float32)
        weights = power_weights(n_mels)
        noise *= (powers @ weights).sum() / (noise @ weights).sum()
        return powers + noise * 10 ** (-rng.uniform(*_SNR_DB) / 10)
