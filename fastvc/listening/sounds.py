"""Samples as listeners get them: one format, one sample rate and one loudness."""

import io
import math
import warnings
from collections.abc import Iterable
from typing import NamedTuple, Self

import numpy as np
import soundfile
import soxr

from fastvc.arrays import Float32
from fastvc.batch.mapping import ordered_map, thread_pool
from fastvc.errors import InputError, import_extra, naming
from fastvc.io.recordings import Recording

LOUDNESS_LUFS = -23.0
QUIET_LUFS, MIN_LOUDNESS_LUFS = -30.0, -40.0
MAX_PEAK_DB = -1.0  # leaves room for the browser's resampler
MIN_SAMPLE_S, MAX_SAMPLE_S = 0.1, 60
MAX_PLAYED_RATE = 48_000
_SILENT_PEAK = 1e-4
_CHIME_HZ, _CHIME_NOTE_S = (262, 330, 392), 0.5


def _stated_rate(recording: Recording) -> int:
    with naming(recording.label), recording.open() as reader:
        return reader.rate


def _at_full_scale(recording: Recording, rate: int) -> Float32:
    """Scaled to a peak of 1, so that the meter's fixed gate treats quiet files like loud ones."""
    with naming(recording.label), recording.open() as reader:
        audio = reader.read(MAX_SAMPLE_S * reader.rate + 1)
        if not MIN_SAMPLE_S <= audio.size / reader.rate <= MAX_SAMPLE_S:
            raise InputError(
                f"a sample must last from {MIN_SAMPLE_S} to {MAX_SAMPLE_S} s; "
                f"this lasts {max(reader.duration_s, audio.size / reader.rate):.2f} s"
            )
        if np.ptp(audio) < _SILENT_PEAK:
            raise InputError("the file is silent")
    audio = audio - audio.mean()  # an offset would click at both ends
    if reader.rate != rate:
        audio = soxr.resample(audio, reader.rate, rate)
    return audio / np.abs(audio).max()


def _measure_lufs(audio: Float32, rate: int) -> float:
    """Integrated loudness by ITU-R BS.1770. Audio shorter than its window is repeated."""
    meter = import_extra("pyloudnorm", "listen").Meter(rate)
    repeats = math.ceil((meter.block_size * rate + 1) / audio.size)
    return float(meter.integrated_loudness(np.tile(audio, repeats)))


def _measure_all(recordings: Iterable[Recording], rate: int, workers: int | None) -> list[float]:
    def measure(recording: Recording) -> float:
        return _measure_lufs(_at_full_scale(recording, rate), rate)

    # The meter mutes NumPy's warnings of silent blocks in a way that is not safe among threads.
    with (
        warnings.catch_warnings(action="ignore", category=RuntimeWarning),
        thread_pool(workers) as pool,
    ):
        return list(ordered_map(measure, recordings, pool))


class Playback(NamedTuple):
    """Audio is read once to measure it and once to render it, so a test need not fit in memory."""

    rate: int
    loudness_lufs: float
    full_scale_lufs: dict[Recording, float]
    notes: list[str]

    @classmethod
    def fit(cls, recordings: Iterable[Recording], workers: int | None) -> Self:
        """Check the files, and find a rate and a loudness that need no filter or limiter."""
        rates = {recording: _stated_rate(recording) for recording in recordings}
        rate = min(max(rates.values()), MAX_PLAYED_RATE)
        levels = dict(zip(rates, _measure_all(rates, rate, workers), strict=True))
        peakiest = min(levels, key=levels.__getitem__)
        loudness_lufs = min(LOUDNESS_LUFS, levels[peakiest] + MAX_PEAK_DB)
        if loudness_lufs < MIN_LOUDNESS_LUFS:
            raise InputError(
                f"{peakiest.label}: its peak is too far above its loudness to be matched; "
                "is it a click or a rumble?"
            )
        notes = []
        if loudness_lufs < QUIET_LUFS:
            notes.append(f"All samples are turned down to fit a peak in {peakiest.label}.")
        if len(distinct := sorted(set(rates.values()))) > 1:
            listed = ", ".join(map(str, distinct))
            notes.append(f"The files' sample rates differ ({listed} Hz), which listeners may hear.")
        return cls(rate, loudness_lufs, levels, notes)

    def render(self, recording: Recording) -> bytes:
        return self._wav(_at_full_scale(recording, self.rate), self.full_scale_lufs[recording])

    def chime(self) -> bytes:
        """A sound as loud as the samples, by which to set the volume without hearing one."""
        times = np.arange(round(_CHIME_NOTE_S * self.rate)) / self.rate
        swell = np.sin(np.pi * times / _CHIME_NOTE_S)
        notes = [
            swell * sum(np.sin(2 * np.pi * k * hz * times) / (2 * k) for k in range(1, 6))
            for hz in _CHIME_HZ
        ]
        audio = np.concatenate(notes).astype(np.float32)
        return self._wav(audio, _measure_lufs(audio, self.rate))

    def _wav(self, audio: Float32, measured_lufs: float) -> bytes:
        data, gain = io.BytesIO(), 10 ** ((self.loudness_lufs - measured_lufs) / 20)
        soundfile.write(data, audio * gain, self.rate, "PCM_16", format="WAV")
        return data.getvalue()
