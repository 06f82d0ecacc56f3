"""Finding the speech in a recording, as short pieces of mel spectra."""

from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

import numpy as np

from fastvc.arrays import Float32, Floats, Mask
from fastvc.audio import FRAME_RATE
from fastvc.dsp.mfcc import band_corners_hz, mel_powers, white_powers
from fastvc.dsp.pitch import PitchSettings
from fastvc.dsp.segments import own_frames
from fastvc.dsp.signal import Signal
from fastvc.io.recordings import Recording

STRIDE = 2
FRAMES_PER_S = FRAME_RATE // STRIDE
_SILENT_DB = 75.0  # below the loudest frame: digital silence, which says nothing of the noise
_CLEAR_DB, _CLEAR_FRAMES = 9.0, 3  # syllables stand this far out of the noise; babble does not
_LEAST_PITCH_SPREAD = 0.01  # a voice wavers more than a beep
_CLIFF_DB = 27.0  # across 4 kHz; wide-band speech falls by 25 dB at most
_WIDE_RATE = 14_000


class SpeechPiece(NamedTuple):
    powers: Float32  # (frames, mel bands)
    voiced_s: float
    rate: int


def centres_hz(n_mels: int) -> Floats:
    return band_corners_hz(n_mels)[1:-1]


@cache
def power_weights(n_mels: int, low_hz: float = 0.0, high_hz: float = 8000.0) -> Float32:
    """Mel powers times these give the audio's power between two frequencies."""
    hz = centres_hz(n_mels)
    shares = np.gradient(hz) / 8000 * ((hz >= low_hz) & (hz <= high_hz))
    return (shares / white_powers(n_mels)).astype(np.float32)


def floor_and_top_db(levels_db: Floats) -> tuple[float, float]:
    """The level of the pauses, and that of the loud syllables."""
    ordered = np.sort(levels_db)
    heard = ordered[np.searchsorted(ordered, ordered[-1] - _SILENT_DB) :]
    return float(heard[heard.size // 10]), float(heard[heard.size * 19 // 20])


def _holds_speech(powers: Float32, f0_hz: Float32) -> bool:
    voiced: Mask = f0_hz > 0
    if np.count_nonzero(voiced) < 5 or np.log(f0_hz[voiced]).std() < _LEAST_PITCH_SPREAD:
        return False
    smooth = np.convolve(powers @ power_weights(powers.shape[1], 110, 1900), np.ones(5), "same")
    levels_db = 10 * np.log10(smooth)
    clear = levels_db[voiced] > floor_and_top_db(levels_db)[0] + _CLEAR_DB
    return bool(np.count_nonzero(clear) >= _CLEAR_FRAMES)


def speech_pieces(recording: Recording, n_mels: int, piece_s: float) -> Iterator[SpeechPiece]:
    """Cut a recording into pieces of about `piece_s`, and yield those in which someone speaks."""
    for segment in recording.segments():
        signal = Signal(segment.audio, segment.rate)
        powers = own_frames(mel_powers(signal, n_mels, STRIDE), segment, STRIDE)
        f0_hz = own_frames(PitchSettings().track(signal)[0], segment)[::STRIDE]
        count = max(round(len(powers) / (piece_s * FRAMES_PER_S)), 1)
        for part in range(count):
            span = slice(len(powers) * part // count, len(powers) * (part + 1) // count)
            if _holds_speech(powers[span], f0_hz[span]):
                voiced_s = np.count_nonzero(f0_hz[span]) / FRAMES_PER_S
                yield SpeechPiece(powers[span].copy(), voiced_s, segment.rate)


def is_telephone_band(pieces: list[SpeechPiece]) -> bool:
    """Whether a recording has a low sample rate, or was upsampled from 8 kHz."""
    totals = np.sum([piece.powers.sum(axis=0) for piece in pieces], axis=0)
    inside, outside = (
        totals @ power_weights(totals.size, *band_hz) for band_hz in ((2800, 3500), (4400, 5100))
    )
    return pieces[0].rate < _WIDE_RATE or bool(10 * np.log10(inside / outside) > _CLIFF_DB)
