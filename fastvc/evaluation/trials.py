"""Measuring a verifier: on trials, in noise, and on converted speech."""

import math
import os
import zlib
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import PurePosixPath
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from fastvc.arrays import Float32, Float64
from fastvc.audio import MAX_PEAK
from fastvc.batch.mapping import ordered_map, single_threaded_blas, thread_pool
from fastvc.dsp.signal import Signal
from fastvc.errors import InputError, SpeechError, check_number, naming
from fastvc.io.atomic import PathLike
from fastvc.io.listing import is_audio
from fastvc.io.recordings import (
    Recording,
    Recordings,
    list_recordings,
    list_speakers,
    name_recordings,
)
from fastvc.io.transcripts import listed
from fastvc.io.trial_lists import read_trial_list
from fastvc.metrics.detection import Detection, detection
from fastvc.verification.speakers import name_key
from fastvc.verification.verifier import FALSE_ACCEPT_RATE, Verifier


class VerifierTrial(NamedTuple):
    speaker: str
    recording: Recording
    is_target: bool


@dataclass(frozen=True, eq=False)
class TrialResults:
    trials: list[VerifierTrial]
    scores: Float64  # minus infinity where the clip was refused
    accepted: np.ndarray  # at the verifier's own thresholds
    refusals: list[str]  # a message for each refused clip

    @cached_property
    def is_target(self) -> np.ndarray:
        return np.array([trial.is_target for trial in self.trials])

    @cached_property
    def detection(self) -> Detection:
        """EER and minDCF, with their intervals."""
        places = defaultdict(list)
        for place, trial in enumerate(self.trials):
            places[trial.speaker].append(place)
        own = ((self.scores[rows], self.is_target[rows]) for rows in places.values())
        return detection([(scores[is_target], scores[~is_target]) for scores, is_target in own])

    @property
    def false_accepts(self) -> float:
        return float(self.accepted[~self.is_target].mean())

    @property
    def false_rejects(self) -> float:
        return 1 - float(self.accepted[self.is_target].mean())


class _Noise:
    def __init__(self, noise: PathLike | tuple[ArrayLike, int], snr_db: float) -> None:
        self.snr_db = check_number("snr_db", snr_db, -20, 100)
        recording = list_recordings([noise], "noise")[0]  # type: ignore[arg-type]
        self.audio, self.rate = recording.load()
        if not self.audio.any():
            raise InputError(f"{recording.label}: the noise is silent")
        self.at_rates = {self.rate: self.audio}

    def added_to(self, recording: Recording) -> Recording:
        """The ratio is over the whole clip. The clip's name picks the stretch of noise."""
        audio, rate = recording.load()
        if rate not in self.at_rates:
            self.at_rates[rate] = Signal(self.audio, self.rate).at_rate(rate)
        start = zlib.crc32(os.fsencode(recording.stem)) % self.at_rates[rate].size
        noise: Float32 = self.at_rates[rate].take(start + np.arange(audio.size), mode="wrap")
        gain = math.sqrt(float(audio @ audio) / (float(noise @ noise) or 1))
        mixed = (audio + gain * 10 ** (-self.snr_db / 20) * noise).clip(-MAX_PEAK, MAX_PEAK)
        return Recording(recording.label, recording.stem, (mixed, rate))


def _path_parts(name: str) -> tuple[str, ...]:
    """Without an audio suffix, whichever the slashes."""
    bare = os.path.splitext(name)[0] if is_audio(name) else name
    return PurePosixPath(name_key(bare).replace("\\", "/")).parts


def _by_name(test: Recordings) -> dict[tuple[str, ...], list[Recording]]:
    """Each clip under its id, and under every ending of its id and of its file's path."""
    items = listed(test)
    if items and all(isinstance(item, str | os.PathLike) for item in items):
        clips = name_recordings(items)
    else:
        clips = [(clip, clip.stem) for clip in list_recordings(items, "test speech")]
    by_id, by_ending = defaultdict(list), defaultdict(list)
    for clip, name in clips:
        by_id[_path_parts(name)].append(clip)
        names = [name] if clip.span else [name, os.path.abspath(clip.path)]
        for ending in {parts[n:] for parts in map(_path_parts, names) for n in range(len(parts))}:
            by_ending[ending].append(clip)
    return by_ending | by_id


def _read_trials(path: PathLike, verifier: Verifier, test: Recordings) -> list[VerifierTrial]:
    by_name, trials, labels = _by_name(test), [], dict[tuple[str, int], bool]()
    for place, name, utterance, is_target in read_trial_list(path):
        with naming(place):
            speaker = verifier.check_enrolled(name)
            if len(found := by_name.get(_path_parts(utterance), [])) != 1:
                raise InputError(f"{len(found) or 'no'} test recordings are named {utterance!r}")
            if labels.setdefault((speaker, id(found[0])), is_target) != is_target:
                raise InputError("an earlier line gives this trial the other label")
            trials.append(VerifierTrial(speaker, found[0], is_target))
    return trials


def _all_trials(verifier: Verifier, test: Recordings) -> list[VerifierTrial]:
    if not isinstance(test, str | os.PathLike):
        raise InputError("without trials, the test speech must be a folder of speakers' folders")
    enrolled = {name_key(name): name for name in verifier.speakers}
    trials = []
    for owner, recordings in list_speakers(test).items():
        target = enrolled.get(name_key(owner))
        trials += [
            VerifierTrial(name, clip, name == target)
            for clip in recordings
            for name in verifier.speakers
        ]
    return trials


def _score(verifier: Verifier, noise: _Noise | None, clip: Recording) -> dict[str, float] | str:
    try:
        return verifier.score_recording(noise.added_to(clip) if noise else clip)
    except SpeechError as error:
        return str(error)


def _run_trials(
    verifier: Verifier,
    trials: Sequence[VerifierTrial],
    false_accept_rate: float,
    workers: int | None,
    noise: _Noise | None = None,
) -> TrialResults:
    """Each clip is scored once. One that is refused counts as rejected."""
    speakers = {trial.speaker for trial in trials}
    thresholds = {name: verifier.threshold(name, false_accept_rate) for name in speakers}
    places = defaultdict(list)
    for place, trial in enumerate(trials):
        places[id(trial.recording)].append(place)
    clips = (trials[own[0]].recording for own in places.values())
    scores, refusals = np.full(len(trials), -np.inf), []
    with single_threaded_blas(), thread_pool(workers) as pool:
        results = ordered_map(partial(_score, verifier, noise), clips, pool)
        for own, result in zip(places.values(), results, strict=True):
            if isinstance(result, str):
                refusals.append(result)
            else:
                scores[own] = [result[trials[place].speaker] for place in own]
    accepted = scores > [thresholds[trial.speaker] for trial in trials]
    return TrialResults(list(trials), scores, accepted, refusals)


def evaluate_verifier(
    verifier: Verifier,
    test: Recordings,
    *,
    trials: PathLike | None = None,
    noise: PathLike | tuple[ArrayLike, int] | None = None,
    snr_db: float | None = None,
    false_accept_rate: float = FALSE_ACCEPT_RATE,
    workers: int | None = None,
) -> TrialResults:
    """Try test clips against the enrolled speakers, optionally with `noise` at `snr_db`.

    Without a Kaldi `trials` file, every clip is tried against every speaker, and its subfolder or
    `utt2spk` tells whose it is.
    """
    if (noise is None) != (snr_db is None):
        raise InputError("give both a noise and a signal-to-noise ratio, or neither")
    if not verifier.speakers:
        raise InputError("the verifier has no speakers; enroll one first")
    chosen = _all_trials(verifier, test) if trials is None else _read_trials(trials, verifier, test)
    if len({trial.is_target for trial in chosen}) < 2:
        remedy = "; folders must have the enrolled speakers' names" if trials is None else ""
        raise InputError(f"{trials or test}: both target and impostor trials are needed{remedy}")
    added = None if noise is None or snr_db is None else _Noise(noise, snr_db)
    return _run_trials(verifier, chosen, false_accept_rate, workers, added)


def acceptance(
    verifier: Verifier,
    recordings: Recordings,
    speakers: Sequence[str],
    *,
    false_accept_rate: float = FALSE_ACCEPT_RATE,
    workers: int | None = None,
) -> dict[str, float]:
    """The share of the recordings that the verifier accepts as each of these enrolled speakers."""
    clips = list_recordings(recordings, "output")
    trials = [
        VerifierTrial(name, clip, False)
        for name in map(verifier.check_enrolled, speakers)
        for clip in clips
    ]
    accepted = _run_trials(verifier, trials, false_accept_rate, workers).accepted
    return dict(zip(speakers, accepted.reshape(-1, len(clips)).mean(axis=1).tolist(), strict=True))
