"""Transcribed recordings, as the frames that voices learn from."""

import copy
import math
from collections.abc import Iterable, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple, Self

import numpy as np

from fastvc.arrays import Float32, Floats, Int64, Mask, UInt8
from fastvc.audio import FRAME_RATE
from fastvc.batch.mapping import ordered_map
from fastvc.dsp.aperiodicity import signal_aperiodicity
from fastvc.dsp.envelope import cepstra_in_band
from fastvc.dsp.pitch import PitchSettings
from fastvc.dsp.signal import Signal
from fastvc.errors import InputError, naming
from fastvc.io.transcripts import TranscribedRecording
from fastvc.kernels.spectra.aperiodicity import N_BANDS
from fastvc.stats.mlpg import append_deltas
from fastvc.synthesis.contexts import PHONE
from fastvc.synthesis.text.interface import Language, Word

N_STATES, N_CEPSTRA = 5, 40
MAX_TAKE_S = 120
MAX_STATE_FRAMES = 30  # as it is learned: a hesitation must not make every such sound long
SPEECH_RMS = 0.06  # every take is brought to this level, so it is also the voice's
_LOWEST_C0 = math.log(2e-5)  # digital silence counts as the quiet of 16 bits
_CLICK_RATIO = 16.0  # of power, over that of loud voiced frames
_CLICK_FRAMES = 9  # that a window spreads it over
_PAUSE_FRAMES = 10  # a pause's state counts for at most this many, however long it lasts


class Layout(NamedTuple):
    states: int  # in a phone
    windows: int  # a value, and its deltas
    dims: int


STREAMS = {
    "spectrum": Layout(N_STATES, 3, N_CEPSTRA),
    "pitch": Layout(N_STATES, 3, 1),
    "aperiodicity": Layout(N_STATES, 3, N_BANDS),
    "duration": Layout(1, 1, N_STATES),
}


class Observations(NamedTuple):
    x: Float32  # (rows, windows * dims)
    weights: Float32  # 0 where a row has no value
    lengths: Int64  # the rows of each state


@dataclass(eq=False)
class Take:
    label: str
    stem: str
    speaker: str
    words: list[Word]
    values: dict[str, Float32]  # by stream; "duration" comes with the alignment
    voiced: Mask
    is_speech: Mask
    contexts: UInt8 = field(init=False)
    durations: Int64 = field(init=False)  # (phones, states), in frames

    def copy(self) -> Self:
        """One that training may change. Arrays are shared, since they are only ever replaced."""
        other = copy.copy(self)
        other.values = dict(self.values)
        return other

    def set_durations(self, durations: Int64) -> None:
        self.durations = durations.reshape(-1, N_STATES)
        self.values["duration"] = np.minimum(self.durations, MAX_STATE_FRAMES).astype(np.float32)

    @property
    def speech_s(self) -> float:
        return np.count_nonzero(self.is_speech) / FRAME_RATE

    @property
    def is_pause(self) -> Mask:
        return self.contexts[:, PHONE] == 0

    def observations(self, stream: str) -> Observations:
        x = self.values[stream]
        if stream == "duration":
            return Observations(x, np.ones(len(x), np.float32), np.ones(len(x), np.int64))
        weights = self.voiced if stream == "pitch" else np.ones(len(x))
        return Observations(append_deltas(x, 2), weights.astype(np.float32), self.durations.ravel())

    def relevance(self, stream: str) -> Float32:
        """How much each row says of the speaker. Pauses say little, and only of the spectrum."""
        if stream == "duration":
            return (~self.is_pause).astype(np.float32)
        of_pauses = np.minimum(_PAUSE_FRAMES / self.durations, 1) * (stream == "spectrum")
        by_state = np.where(self.is_pause[:, None], of_pauses, 1).astype(np.float32)
        return by_state.ravel().repeat(self.durations.ravel())


def _frame_powers(signal: Signal) -> Floats:
    starts = signal.origin + np.arange(signal.n_frames + 1) * signal.rate // FRAME_RATE
    return np.add.reduceat(np.square(signal.padded), starts)[:-1] * (FRAME_RATE / signal.rate)


def analyse(
    audio: Float32, rate: int, settings: PitchSettings
) -> tuple[dict[str, Float32], Mask, Mask]:
    """The streams' values, the voiced frames, and the frames that are loud enough for speech."""
    if audio.size > (MAX_TAKE_S + 1) * rate:  # some containers state no length
        raise InputError(f"it is longer than {MAX_TAKE_S} s")
    signal = Signal(audio, rate)
    f0_hz = settings.track(signal)[0]
    if np.count_nonzero(f0_hz) < 10:
        raise InputError("it holds no voiced speech")
    cepstra = cepstra_in_band(signal, f0_hz, N_CEPSTRA)[0]
    levels, voiced, powers = cepstra[:, 0], f0_hz > 0, _frame_powers(signal)
    is_click = (powers > _CLICK_RATIO * np.quantile(powers[voiced], 0.9)) & ~voiced
    is_click = np.convolve(is_click, np.ones(_CLICK_FRAMES), "same").astype(bool) & ~voiced
    levels[is_click] = levels.min()  # so it is taken for a pause
    loud = np.quantile(levels[voiced], 0.9)
    quiet = max(np.quantile(levels, 0.05), loud - 5)
    is_speech = voiced | (levels > quiet + 0.4 * (loud - quiet))
    power = float(powers[~is_click].sum() / is_speech.sum()) + 1e-30
    np.maximum(levels + math.log(SPEECH_RMS / math.sqrt(power)), _LOWEST_C0, out=levels)
    # Through unvoiced gaps the contour is joined up, which gives every voiced frame its deltas.
    log_f0 = np.interp(np.arange(f0_hz.size), np.flatnonzero(voiced), np.log(f0_hz[voiced]))
    values = {
        "spectrum": cepstra,
        "pitch": log_f0[:, None].astype(np.float32),
        "aperiodicity": signal_aperiodicity(signal, f0_hz),
    }
    return values, voiced, is_speech


def _take(language: Language, utterance: TranscribedRecording) -> Take | str:
    recording = utterance.recording
    try:
        with naming(recording.label):
            words = [word for sentence in language.sentences(utterance.text) for word in sentence]
        if recording.duration_s() > MAX_TAKE_S:
            return f"{recording.label}: it is longer than {MAX_TAKE_S} s; cut it into sentences"
        audio, rate = recording.load()
        with naming(recording.label):
            frames = analyse(audio, rate, PitchSettings())
    except InputError as error:
        return str(error)
    return Take(recording.label, recording.stem, utterance.speaker, words, *frames)


def read_takes(
    utterances: Iterable[TranscribedRecording],
    language: Language,
    pool: Executor | None,
    most_s: float,
) -> tuple[list[Take], list[str]]:
    """The takes, until there are `most_s` of them, and a line for each that cannot be used."""
    takes, left_out, frames = [], [], 0
    for result in ordered_map(partial(_take, language), utterances, pool):
        if isinstance(result, str):
            left_out.append(result)
        elif (frames := frames + result.voiced.size) > most_s * FRAME_RATE:
            break
        else:
            takes.append(result)
    return takes, left_out


def by_speaker(takes: Sequence[Take]) -> dict[str, list[Take]]:
    groups: dict[str, list[Take]] = {}
    for take in takes:
        groups.setdefault(take.speaker, []).append(take)
    return groups


def speech_frames(takes: Sequence[Take], stream: str) -> Float32:
    """A stream's frames where there is speech; for pitch, voiced speech."""
    is_pitch = stream == "pitch"
    return np.concatenate([t.values[stream][t.voiced if is_pitch else t.is_speech] for t in takes])
