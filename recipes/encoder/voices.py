"""Other voices from one clip: other sizes and pitches, whispers and song."""

from typing import NamedTuple

import numpy as np
import soxr

import fastvc
from fastvc.dsp.vocoder import vocode

RATE, FRAME_SAMPLES = 16_000, 80


class Voice(NamedTuple):
    audio: np.ndarray
    frames: np.ndarray  # every 5 ms, the clip's frame that is being said
    f0_hz: np.ndarray


def _repitched(voice, rng):
    usual_hz = np.median(voice.f0_hz[voice.f0_hz > 0])
    ratio = np.clip(np.exp(rng.uniform(np.log(75), np.log(330))) / usual_hz, 0.55, 1.9)
    f0_hz = np.where(voice.f0_hz > 0, np.clip(voice.f0_hz * ratio, 50, 1000), 0)
    return Voice(fastvc.change_pitch(voice.audio, RATE, f0_hz), voice.frames, f0_hz)


def _whispered(voice, rng):
    cepstra = fastvc.mel_cepstra(voice.audio, RATE, order=31, f0_hz=voice.f0_hz)
    voicing = np.convolve(voice.f0_hz > 0, np.hanning(9) / 4, "same")
    # Without the vocal folds, vowels lose their bass and some of their level.
    cepstra[:, :4] -= np.outer(voicing, rng.uniform([0.3, 0.4, 0.1, 0], [1.5, 1.2, 0.5, 0.3]))
    f0_hz = np.zeros(len(cepstra), np.float32)
    return Voice(vocode(f0_hz, cepstra, np.zeros((len(f0_hz), 8)), "fft"), voice.frames, f0_hz)


def _sung(voice, rng):
    """Loud vowels are drawn out, on the notes of a tune."""
    cepstra = fastvc.mel_cepstra(voice.audio, RATE, order=31, f0_hz=voice.f0_hz)
    noisiness = fastvc.band_aperiodicity(voice.audio, RATE, f0_hz=voice.f0_hz)
    is_held = (voice.f0_hz > 0) & (cepstra[:, 0] > np.quantile(cepstra[:, 0], 0.6))
    stretch = 1 + np.convolve(is_held, np.hanning(11) / 5, "same") * 2 ** rng.uniform(0, 6)
    ends = np.cumsum(stretch)
    places = np.interp(np.arange(min(ends[-1], 1000)), ends, np.arange(len(ends)))
    nearest = places.round().astype(int)
    notes = np.repeat(rng.integers(-5, 6, 40), rng.integers(40, 250, 40))[: len(places) + 14]
    semitones = np.convolve(notes, np.hanning(15) / 7, "valid")
    semitones += max(rng.uniform(-0.3, 0.7), 0) * np.sin(
        np.arange(len(places)) * rng.uniform(0.14, 0.2)
    )
    semitones += np.convolve(
        rng.normal(0, rng.choice([0, 0.03]), len(places) + 29), np.hanning(30), "valid"
    )
    f0_hz = np.float32(110 * 2 ** (rng.uniform(0, 2.2) + semitones / 12))
    f0_hz *= voice.f0_hz[nearest] > 0
    smooth = np.array([np.interp(places, np.arange(len(ends)), c) for c in cepstra.T]).T
    return Voice(vocode(f0_hz, smooth, noisiness[nearest] - 6, "fft"), voice.frames[nearest], f0_hz)


def _resized(voice, rng):
    """Resampling moves pitch, formants and tempo together. High voices are not raised as far."""
    is_high = np.quantile(voice.f0_hz, 0.8) > 180
    ratio = round(np.exp(rng.uniform(-0.22, 0.18) if is_high else rng.uniform(-0.14, 0.26)), 2)
    audio = soxr.resample(voice.audio, RATE * ratio, RATE, "LQ")
    kept = (np.arange(len(audio) // FRAME_SAMPLES) * ratio).round().astype(int)
    kept = kept.clip(max=len(voice.frames) - 1)
    return Voice(audio, voice.frames[kept], voice.f0_hz[kept] * ratio)


def draw_voice(clip, most_samples, rng):
    """A stretch of the clip, in a random voice."""
    count = min(most_samples, len(clip.audio)) // FRAME_SAMPLES
    first = rng.integers(len(clip.audio) // FRAME_SAMPLES - count + 1)
    frames = np.arange(first, first + count + 1)
    audio = clip.audio[first * FRAME_SAMPLES : (first + count) * FRAME_SAMPLES]
    voice = Voice(audio.astype(np.float32), frames, clip.f0_hz[frames])
    change = rng.choice([None, _repitched, _whispered, _sung], p=[0.6, 0.3, 0.04, 0.06])
    if change and voice.f0_hz.any():
        voice = change(voice, rng)
    return _resized(voice, rng) if rng.random() < 0.85 else voice
