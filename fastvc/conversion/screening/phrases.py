"""Cutting speech into phrases, and describing the voice of each, whatever it says."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from fastvc.arrays import Float32, Float64, Int64
from fastvc.content.encoder import CONTENT_STRIDE
from fastvc.conversion.frames import Frames
from fastvc.conversion.screening.sounds import ROW_RATE, row_encoding, sounding_rows
from fastvc.dsp.envelope import N_POINTS, log_power_basis
from fastvc.dsp.mfcc import dct_matrix
from fastvc.kernels.conversion.timbre import N_CEPSTRA
from fastvc.stats.regression import ridge

_PAUSE_S, _PHRASE_S, _LEAST_VOICED_S = 0.2, 1.5, 0.12
_SMOOTH_CEPSTRA = 5  # a change of microphone moves these as far as a change of talker does
_MOST_POINTS = 76  # 7 kHz; what lies above says more about the recording than about the voice
N_SOUND_AXES = 16
_FITTED_ROWS = 8000
_RIDGE = 0.1


class Phrase(NamedTuple):
    utterance: int
    rows: Int64  # its speech
    voiced_rows: Int64


class Voices(NamedTuple):
    """Each has a row for each phrase. Residuals are whitened by their scatter within phrases."""

    counts: Int64  # of voiced rows
    f0_hz: Float32  # the median
    residuals: Float64  # their mean: the colour of the voice, and of the room and the microphone
    moments: Float64  # the content's main axes, times themselves and then the residuals


def find_phrases(number: int, frames: Frames) -> list[Phrase]:
    """Speech between pauses, in pieces so short that few hold two talkers."""
    rows = np.flatnonzero(sounding_rows(frames))
    voiced = frames.voiced[::CONTENT_STRIDE]
    phrases = [
        Phrase(number, piece, piece[voiced[piece]])
        for run in np.split(rows, np.flatnonzero(np.diff(rows) > _PAUSE_S * ROW_RATE) + 1)
        for piece in np.array_split(run, max(1, round(run.size / (_PHRASE_S * ROW_RATE))))
    ]
    return [phrase for phrase in phrases if phrase.voiced_rows.size >= _LEAST_VOICED_S * ROW_RATE]


def _detail_transform(n_points: int) -> Float32:
    """From mel-cepstra to the fine shape of the band that the first `n_points` cover."""
    cosines = dct_matrix(n_points, N_CEPSTRA * n_points // N_POINTS)[:, _SMOOTH_CEPSTRA:]
    return (log_power_basis(N_CEPSTRA)[:, :n_points] @ cosines).astype(np.float32)


def _table(frames: Frames, voiced_rows: Int64, transform: Float32) -> Float32:
    """The envelope's shape in each row, followed by what may explain it."""
    places = CONTENT_STRIDE * voiced_rows
    return np.column_stack(
        [
            frames.envelope[places, :N_CEPSTRA] @ transform,
            row_encoding(frames).content[voiced_rows],
            np.log(frames.f0_hz[places]),
            frames.level_db[places] / 10,
        ]
    )


def describe_voices(
    utterances: Sequence[Frames], phrases: Sequence[Phrase], n_points: int
) -> Voices:
    """The residuals are those of a regression of the envelope on what is said."""
    transform = _detail_transform(min(n_points, _MOST_POINTS))
    width, counts = transform.shape[1], np.array([phrase.voiced_rows.size for phrase in phrases])

    def tables(every: int) -> Iterator[Float32]:
        return (_table(utterances[p.utterance], p.voiced_rows, transform) for p in phrases[::every])

    # Fitted within phrases, the regression cannot learn to explain the talker away.
    sample = [table - table.mean(axis=0) for table in tables(-(-counts.sum() // _FITTED_ROWS))]
    shapes, causes = np.hsplit(np.concatenate(sample), [width])
    weights = ridge(causes, shapes, _RIDGE)
    scatter = np.cov(shapes - causes @ weights, rowvar=False) + 1e-3 * np.eye(width)
    to_residuals = np.r_[np.eye(width), -weights] @ np.linalg.inv(np.linalg.cholesky(scatter)).T
    variances, axes = np.linalg.eigh(causes.T @ causes / len(causes))
    to_sounds = (axes / np.sqrt(variances.clip(0) + 1e-6))[:, -N_SOUND_AXES:]

    means, moments = [], []
    for table in tables(1):
        residuals, sounds = table @ to_residuals, table[:, width:] @ to_sounds
        sounds -= sounds.mean(axis=0)
        means.append(residuals.mean(axis=0))
        moments.append(sounds.T @ np.c_[sounds, residuals])
    f0_hz = [
        np.median(utterances[p.utterance].f0_hz[CONTENT_STRIDE * p.voiced_rows]) for p in phrases
    ]
    return Voices(counts, np.array(f0_hz), np.array(means), np.array(moments))
