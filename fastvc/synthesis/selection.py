"""Choosing the training speakers whose voice is closest to a target's."""

import itertools
import math
import os
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from importlib import resources
from typing import NamedTuple

import numpy as np

from fastvc.arrays import Float64, evenly
from fastvc.audio import FRAME_RATE
from fastvc.batch.mapping import ordered_map, single_threaded_blas, thread_pool
from fastvc.dsp.pitch import PitchSettings
from fastvc.errors import InputError, warn_left_out
from fastvc.io.atomic import PathLike
from fastvc.io.recordings import Recording, Recordings, list_recordings, list_speakers
from fastvc.io.transcripts import CorpusSource
from fastvc.metrics import f0_rmse_cents, mcd
from fastvc.metrics.distances import ORDER
from fastvc.stats.dtw import dtw
from fastvc.synthesis.adaptation import METHODS
from fastvc.synthesis.contexts import Contexts
from fastvc.synthesis.corpus import align_takes, check_amount, read_corpora, read_speaker
from fastvc.synthesis.takes import analyse, by_speaker, read_takes, speech_frames
from fastvc.synthesis.text.language import Lexicon, language_named
from fastvc.synthesis.training import fit_voice, train_aligner
from fastvc.synthesis.voice import MAX_ADAPTATION_S, MIN_ADAPTATION_S, Voice

MAX_VOICES = 200
_HIGHEST_MAN_HZ = 160.0
_SCREENED_S, _SCREENED_FILES = 60, 40


class Candidate(NamedTuple):
    speakers: tuple[str, ...]
    sexes: str  # "m" or "f" for each speaker
    mcd_db: float
    f0_rmse_cents: float

    @property
    def name(self) -> str:
        return " + ".join(self.speakers)


@dataclass(frozen=True)
class Ranking(Sequence[Candidate]):
    """Candidates from the closest to the furthest, by mel-cepstral distortion."""

    candidates: list[Candidate]

    def __getitem__(self, index: int) -> Candidate:  # type: ignore[override]
        return self.candidates[index]

    def __len__(self) -> int:
        return len(self.candidates)

    @property
    def recommended(self) -> list[str]:
        """The closest man and the closest woman, of those that there are."""
        closest = {one.sexes: one.name for one in reversed(self.candidates)}
        return [closest[sex] for sex in "mf" if sex in closest]


def story_sentences() -> list[str]:
    return resources.files(__package__).joinpath("stories.txt").read_text("utf-8").splitlines()


def voice_distance(first: Voice, second: Voice) -> tuple[float, float]:
    """MCD and F0 RMSE between two voices' readings of the stories, after DTW, pauses aside."""
    distances = []
    for words in first.contexts.language.sentences(" ".join(story_sentences())):
        readings = first.parameters(words), second.parameters(words)
        a, b = (reading.cepstra[reading.is_spoken, : ORDER + 1] for reading in readings)
        path = dtw(a[:, 1:], b[:, 1:])
        f0_hz = (r.f0_hz[r.is_spoken][rows] for r, rows in zip(readings, path, strict=True))
        distances.append((mcd(a, b), f0_rmse_cents(*f0_hz)))
    distortion, cents = np.nanmean(distances, axis=0).tolist()
    return distortion, cents


def _sex(log_f0: float) -> str:
    return "m" if log_f0 < math.log(_HIGHEST_MAN_HZ) else "f"


def _ranking(candidates: Iterable[Candidate]) -> Ranking:
    return Ranking(sorted(candidates, key=lambda candidate: candidate.mcd_db))


def rank_speakers(
    candidates: CorpusSource | Iterable[CorpusSource],
    target: CorpusSource,
    *,
    pairs: bool = False,
    speaker: str | None = None,
    lexicon: Lexicon | None = None,
    workers: int | None = None,
) -> Ranking:
    """Rank speakers, and with `pairs` every two of them, as the start for the target's voice.

    Each gets a voice, which is adapted to the target. The less that changes, the closer it is.
    `speaker` picks the target out of a corpus.
    """
    contexts = Contexts(language_named("en", lexicon))
    corpus, offered = read_speaker(target, speaker, "target"), read_corpora(candidates)
    team_sizes = (1, 2) if pairs else (1,)
    n_speakers = len({one.speaker for one in offered.utterances})
    if (n_voices := sum(math.comb(n_speakers, size) for size in team_sizes)) > MAX_VOICES:
        raise InputError(
            f"{n_voices} voices are over the limit of {MAX_VOICES}; screen the speakers first"
        )
    with single_threaded_blas(), thread_pool(workers) as pool:
        wanted, unread = read_takes(corpus.utterances, contexts.language, pool, MAX_ADAPTATION_S)
        check_amount(wanted, MIN_ADAPTATION_S, [*corpus.left_out, *unread])
        aligner, takes, left_out = train_aligner(offered, contexts, pool)
        wanted, unmatched = align_takes(aligner, contexts, wanted, pool)
        check_amount(wanted, MIN_ADAPTATION_S, unmatched)
        warn_left_out([*left_out, *corpus.left_out, *unread, *unmatched])
        speakers = dict(sorted(by_speaker(takes).items()))
        teams = [team for size in team_sizes for team in itertools.combinations(speakers, size)]
        sexes = {
            name: _sex(float(np.median(speech_frames(own, "pitch"))))
            for name, own in speakers.items()
        }

        def measure(team: tuple[str, ...]) -> Candidate:
            own = [take.copy() for name in team for take in speakers[name]]
            voice = fit_voice(contexts, aligner, own, "paper", None)
            distances = voice_distance(voice, voice.adapted_to(wanted, METHODS[0], None))
            return Candidate(team, "".join(sexes[name] for name in team), *distances)

        return _ranking(ordered_map(measure, teams, pool))


def _profile(recordings: Sequence[Recording], name: str) -> Float64:
    """The mean cepstra of the speech, followed by the median log F0."""
    parts, seconds = [], 0.0
    for recording in evenly(recordings, _SCREENED_FILES):
        for segment in recording.segments():
            if seconds > _SCREENED_S:
                break
            with suppress(InputError):  # a stretch without speech
                values, voiced, is_speech = analyse(segment.audio, segment.rate, PitchSettings())
                frames = np.c_[values["spectrum"][:, : ORDER + 1], values["pitch"], voiced]
                parts.append(frames[is_speech])
                seconds += len(parts[-1]) / FRAME_RATE
    if not parts:
        raise InputError(f"{name}: there is no voiced speech")
    frames = np.concatenate(parts, dtype=np.float64)
    voiced_frames = frames[frames[:, -1] > 0]
    return np.r_[frames[:, : ORDER + 1].mean(axis=0), np.median(voiced_frames[:, -2])]


def screen_speakers(
    candidates: PathLike | Iterable[PathLike], target: Recordings, *, workers: int | None = None
) -> Ranking:
    """A quick estimate of `rank_speakers` that needs no transcripts, for hundreds of speakers.

    It compares mean cepstra and median F0, over a minute of each speaker. `candidates` is a folder
    of speakers, or a list of one folder for each.
    """
    speakers: dict[str, list[Recording]] = {}
    for folder in [candidates] if isinstance(candidates, str | os.PathLike) else candidates:
        for name, recordings in list_speakers(folder).items():
            speakers[f"{name} in {folder}" if name in speakers else name] = recordings
    with single_threaded_blas(), thread_pool(workers) as pool:
        wanted = _profile(list_recordings(target, "target"), "the target")

        def measure(name: str) -> Candidate:
            own = _profile(speakers[name], name)
            cents = 1200 / math.log(2) * abs(own[-1] - wanted[-1])
            return Candidate((name,), _sex(own[-1]), mcd([own[:-1]], [wanted[:-1]]), float(cents))

        return _ranking(ordered_map(measure, speakers, pool))
