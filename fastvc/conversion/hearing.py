"""Hearing the pitch of speech alone: what the content encoder adds to a tracked contour."""

import numpy as np

from fastvc.arrays import Float32
from fastvc.content.encoder import CUE_STRIDE, Encoding, encode
from fastvc.conversion.frames import Frames
from fastvc.dsp.pitch import PitchSettings
from fastvc.dsp.signal import Signal
from fastvc.dsp.smoothing import each_frame, running_median, smoothed
from fastvc.kernels.conversion.notes import has_held_note

_REACH_FRAMES, _STEP_FRAMES = 150, 10  # of voiced frames, for running medians
_FREE_DB = 6.0  # the encoder was trained on talkers whose levels differ this far
_LEAST_VOICING, _SURE_VOICING = 0.2, 0.6  # chances that overrule the tracker
_MOST_ASTRAY_OCTAVES = 0.4
_SURE_RATIO = 1.8  # somewhere in a stretch of speech, the chance passes its threshold this far
_LEAST_CHANCE = 0.5
_LEAST_CHANCE_FOR_FAST_METHODS = 0.1  # in doubt, they convert
_BESIDE_ROWS, _FADE_ROWS = 7, 2.0


def encode_evenly(signal: Signal, f0_hz: Float32, level_db: Float32) -> Encoding:
    """Encode with each talker's level brought near the others', so a quiet one is heard as well."""
    frames = np.flatnonzero(f0_hz)
    if frames.size <= 2 * _REACH_FRAMES:
        return encode(signal)
    levels_db = running_median(level_db[frames], _REACH_FRAMES, _STEP_FRAMES)
    levels_db -= np.sort(levels_db)[frames.size // 2]
    excess_db = levels_db - levels_db.clip(-_FREE_DB, _FREE_DB)
    if not excess_db.any():
        return encode(signal)
    excess_db = np.interp(np.arange(0, f0_hz.size, CUE_STRIDE), frames, excess_db)
    return encode(signal, (10 ** (excess_db / -10)).astype(np.float32))


def mended_pitch(f0_hz: Float32, encoding: Encoding, settings: PitchSettings) -> Float32:
    """The tracker is exact, but loses its way in noise and echo, where the rough encoder does not.

    Frames on which they agree set the scale of the encoder's pitch, which fills in the others.
    """
    voicing, rough_hz = (
        each_frame(rows, CUE_STRIDE, f0_hz.size) for rows in (encoding.voicing, encoding.pitch_hz)
    )
    frames = np.flatnonzero((f0_hz > 0) & (voicing > _LEAST_VOICING))
    if not frames.size:
        return np.zeros_like(f0_hz)
    octaves = np.log2(f0_hz[frames] / rough_hz[frames])
    astray = np.abs(octaves - running_median(octaves, _REACH_FRAMES, _STEP_FRAMES))
    agreed, octaves = (values[astray < _MOST_ASTRAY_OCTAVES] for values in (frames, octaves))
    rough_hz *= np.exp2(np.interp(np.arange(f0_hz.size), agreed, octaves))
    mended = rough_hz.clip(settings.f0_min_hz, settings.f0_max_hz) * (voicing > _SURE_VOICING)
    mended[agreed] = f0_hz[agreed]
    return mended


def presence_of(encoding: Encoding, f0_hz: Float32, least_chance: float = _LEAST_CHANCE) -> Float32:
    """For every 10 ms, 1 in and beside speech, and 0 away from it."""
    chances, voiced = encoding.speech, f0_hz[::CUE_STRIDE] > 0
    is_speech = chances > least_chance
    # The start of a noise can pass for speech, but only narrowly.
    runs = np.cumsum(~is_speech)
    is_speech &= np.bincount(runs, chances > _SURE_RATIO * least_chance)[runs] > 0
    # A long sung note is doubtful in its middle, so a voiced run goes with its majority.
    runs = np.cumsum(~voiced)
    is_speech |= voiced & (np.bincount(runs, (is_speech - 0.5) * voiced) > 0)[runs]
    near = np.convolve(is_speech, np.ones(2 * _BESIDE_ROWS + 1))[_BESIDE_ROWS:-_BESIDE_ROWS] > 0
    return smoothed(near.astype(np.float32), _FADE_ROWS)


def hear(signal: Signal, settings: PitchSettings, with_encoding: bool) -> Frames:
    """Music and tones count as unvoiced, and so are left as they are.

    The encoder takes longer than all the rest of a fast method. Those ask it only about audio with
    a held note, which most music has, and little speech.
    """
    f0_hz, level_db = settings.track(signal)
    if not (with_encoding or has_held_note(f0_hz)):
        return Frames(f0_hz, level_db)
    encoding = encode_evenly(signal, f0_hz, level_db)
    if with_encoding:
        f0_hz = mended_pitch(f0_hz, encoding, settings)
    least_chance = _LEAST_CHANCE if with_encoding else _LEAST_CHANCE_FOR_FAST_METHODS
    presence = presence_of(encoding, f0_hz, least_chance)
    f0_hz = f0_hz * np.repeat(presence > 0.5, CUE_STRIDE)[: f0_hz.size]
    if with_encoding:
        return Frames(f0_hz, level_db, encoding=encoding, presence=presence)
    return Frames(f0_hz, level_db)
