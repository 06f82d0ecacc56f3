"""Finding the stretches of a speaker's recordings that are not that speaker's speech."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import groupby, pairwise
from typing import NamedTuple

import numpy as np

from fastvc.arrays import Mask
from fastvc.audio import FRAME_RATE
from fastvc.conversion.screening.phrases import describe_voices, find_phrases
from fastvc.conversion.screening.sounds import ROW_RATE, music_rows, runs, spoken_rows
from fastvc.conversion.screening.talkers import group_by_talker
from fastvc.conversion.selection import Speaker, is_narrow, shared_points
from fastvc.errors import InputError

_LEAST_SPEECH_SHARE, _ENOUGH_SPEECH_S = 0.1, 20.0  # less may be the encoder's slips in the music
_AUDIBLE_DB, _LEAST_AUDIBLE_S = -70.0, 0.5
_EQUAL_SHARE = 0.75  # of the main talker's time
_JOINED_S = 0.5


class Unwanted(NamedTuple):
    """The masks have a value for each row of each utterance."""

    music: list[Mask]
    others: list[Mask]  # other talkers
    doubt: str | None  # if another talker says about as much as the one who was kept


def seconds(masks: Sequence[Mask]) -> float:
    return sum(int(mask.sum()) for mask in masks) / ROW_RATE


def _check_speech(speaker: Speaker, spoken: Sequence[Mask], music: Sequence[Mask]) -> None:
    speech_s = seconds(spoken)
    audible = (u.level_db > _AUDIBLE_DB for u in speaker.utterances)
    sound_s = seconds(music) if speech_s else sum(map(np.count_nonzero, audible)) / FRAME_RATE
    if sound_s >= _LEAST_AUDIBLE_S and speech_s < min(
        _LEAST_SPEECH_SHARE * sound_s, _ENOUGH_SPEECH_S
    ):
        raise InputError(
            f"the {speaker.role} has no voiced speech to learn from: it holds {sound_s:.0f} s of "
            f"music, tones or noise, and {speech_s:.0f} s of what may be speech; give recordings "
            "of one person talking"
        )


def _other_talkers(speaker: Speaker, spoken: Sequence[Mask]) -> tuple[list[Mask], str | None]:
    utterances, others = speaker.utterances, [np.zeros_like(rows) for rows in spoken]
    found = [find_phrases(n, utterance) for n, utterance in enumerate(utterances)]
    if not any(found):
        return others, None
    n_points = shared_points([speaker])
    # A narrower band would pass for another voice.
    found = [own for own, u in zip(found, utterances, strict=True) if not is_narrow(u, n_points)]
    if not (phrases := [phrase for own in found for phrase in own]):
        return others, None
    voices = describe_voices(utterances, phrases, n_points)
    talkers = group_by_talker(voices)
    times_s = np.bincount(talkers, [phrase.rows.size / ROW_RATE for phrase in phrases])
    main, *rest = np.argsort(-times_s, kind="stable")

    for number, group in groupby(zip(phrases, talkers, strict=True), lambda x: x[0].utterance):
        own, theirs = zip(*group, strict=True)
        # Each row goes with the nearest phrase, so that turns are parted in the pauses.
        borders = [(a.rows[-1] + b.rows[0]) / 2 for a, b in pairwise(own)]
        nearest = np.searchsorted(borders, np.arange(spoken[number].size))
        others[number] = np.take(theirs, nearest) != main

    if not rest or times_s[rest[0]] < _EQUAL_SHARE * times_s[main]:
        return others, None
    kept, rival = (
        f"{times_s[n]:.0f} s near {np.median(voices.f0_hz[talkers == n]):.0f} Hz"
        for n in (main, rest[0])
    )
    return others, (
        f"the {speaker.role} holds two talkers with about equal time, so fastvc had to guess: it "
        f"learns from the one with {kept}, not the one with {rival}. Give recordings of only the "
        "one you want"
    )


def find_unwanted(speaker: Speaker) -> Unwanted:
    """Refuse a speaker who has no speech."""
    spoken = [spoken_rows(utterance) for utterance in speaker.utterances]
    music = [music_rows(utterance) for utterance in speaker.utterances]
    _check_speech(speaker, spoken, music)
    others, doubt = _other_talkers(speaker, spoken)
    return Unwanted(music, [o & ~m for o, m in zip(others, music, strict=True)], doubt)


def _clock(time_s: float) -> str:
    minutes, tenths = divmod(round(10 * time_s), 600)
    return f"{minutes}:{tenths / 10:04.1f}"


def name_stretches(
    speaker: Speaker, masks: Sequence[Mask], cause: str, least_s: Mapping[str, float]
) -> list[str]:
    """A line for each recording, with the times of the stretches that last its `least_s`."""
    spans: dict[str, list[list[float]]] = defaultdict(list)
    for label, start_s, mask in zip(speaker.labels, speaker.starts_s, masks, strict=True):
        own = spans[label]
        for first_s, last_s in start_s + runs(mask) / ROW_RATE:
            if own and 0 <= first_s - own[-1][1] < _JOINED_S:  # such as across two segments
                own[-1][1] = last_s
            else:
                own.append([first_s, last_s])
    lines = []
    for label, own in spans.items():
        if times := [f"{_clock(a)}-{_clock(b)}" for a, b in own if b - a >= least_s.get(label, 0)]:
            lines.append(f"{label}: {cause} at {', '.join(times)}")
    return lines
