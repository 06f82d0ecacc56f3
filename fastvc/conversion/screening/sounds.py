"""Telling speech from music and noise. A row is 20 ms, as in the encoder's content."""

import numpy as np

from fastvc.arrays import Int64, Mask
from fastvc.audio import FRAME_RATE
from fastvc.content.encoder import CONTENT_STRIDE, CUE_STRIDE, Encoding
from fastvc.conversion.frames import Frames

ROW_RATE = FRAME_RATE // CONTENT_STRIDE
_SURE_CHANCE, _SURE_S = 0.97, 0.1  # music and babble pass a half at times, but seldom reach this
_QUIET_DB = -22.0  # against the voice's usual level
_LEAST_VOICED_S = 0.15  # less is a stray frame of the tracker's, or the end of a word
_LEAST_DOUBTFUL_S = 0.7  # less is a breath


def runs(mask: Mask) -> Int64:
    """The start and the stop of each run of True, of shape (runs, 2)."""
    return np.flatnonzero(np.diff(mask, prepend=False, append=False)).reshape(-1, 2)


def row_encoding(frames: Frames) -> Encoding:
    """The encoding with one row of cues for each row of content."""
    assert frames.encoding is not None
    return frames.encoding._replace(cues=frames.encoding.cues[:: CONTENT_STRIDE // CUE_STRIDE])


def spoken_rows(frames: Frames) -> Mask:
    """Where someone speaks, whispers or sings."""
    chances = row_encoding(frames).speech
    spoken = chances > 0.5
    for start, stop in runs(spoken):
        spoken[start:stop] = np.sum(chances[start:stop] > _SURE_CHANCE) >= _SURE_S * ROW_RATE
    return spoken


def sounding_rows(frames: Frames) -> Mask:
    """`spoken_rows` without the short pauses between words."""
    return spoken_rows(frames) & (row_encoding(frames).level_db > _QUIET_DB)


def music_rows(frames: Frames) -> Mask:
    """The sounds between phrases that a method could take for a voice. Pauses are not such."""
    voiced = frames.voiced[::CONTENT_STRIDE]
    misleading = voiced | (row_encoding(frames).speech > 0.5)
    music = np.zeros_like(misleading)
    for start, stop in runs(~spoken_rows(frames)):
        rows = start + np.flatnonzero(misleading[start:stop])
        voiced_s = voiced[rows].sum() / ROW_RATE
        if voiced_s >= _LEAST_VOICED_S or rows.size / ROW_RATE >= _LEAST_DOUBTFUL_S:
            music[rows[0] : rows[-1] + 1] = True
    return music
