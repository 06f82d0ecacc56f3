"""Training a verifier's background model."""

import dataclasses
import os
from collections.abc import Iterable
from concurrent.futures import Executor
from functools import partial
from itertools import groupby
from typing import NamedTuple

import numpy as np

from fastvc.arrays import Float32, Int8, evenly
from fastvc.batch.mapping import ordered_map, single_threaded_blas, thread_pool
from fastvc.errors import InputError, check_choice, check_whole
from fastvc.io.recordings import Recording, Recordings, list_recordings, list_speakers
from fastvc.stats.gmm import GaussianMixture
from fastvc.verification.features import PRESETS, FrontEnd, Preset
from fastvc.verification.mixtures import Background
from fastvc.verification.noise import Noises
from fastvc.verification.speech import FRAMES_PER_S, SpeechPiece, is_telephone_band, speech_pieces
from fastvc.verification.system import System, spread_of
from fastvc.verification.verifier import Verifier

N_MIXTURES = 512
MIN_SPEECH_S = 30
MAX_KEPT_S = 3 * 3600
_FRAMES_PER_MIXTURE = 100  # with less speech, there are fewer mixtures
_EM_FRAMES_PER_MIXTURE = 600
_EM_ROUNDS = 10
_MIN_SPEAKERS = 10  # fewer subfolders than this are not taken for speakers
_COHORT, _PIECES_PER_MEMBER = 192, 5
_IMPOSTORS, _IMPOSTOR_FRAMES = 400, 250


class _Speech(NamedTuple):
    speaker: int
    piece: SpeechPiece
    is_telephone: bool


def _by_speaker(background: Recordings) -> list[tuple[int, Recording]]:
    if isinstance(background, str | os.PathLike) and os.path.isdir(background):
        speakers = list_speakers(background).values()
        if len(speakers) >= _MIN_SPEAKERS:
            return [(n, one) for n, recordings in enumerate(speakers) for one in recordings]
    return list(enumerate(list_recordings(background, "background")))


def _analyse(preset: Preset, item: tuple[int, Recording]) -> list[_Speech]:
    pieces = list(speech_pieces(item[1], preset.n_mels, preset.piece_s))
    is_telephone = bool(pieces) and is_telephone_band(pieces)
    return [_Speech(item[0], piece, is_telephone) for piece in pieces]


def _keep_some(analysed: Iterable[list[_Speech]], most: int) -> list[_Speech]:
    """Every piece or, of a corpus that is too large, every second, fourth, ... one."""
    kept: list[_Speech] = []
    stride = 1
    for n, speech in enumerate(one for recording in analysed for one in recording):
        if n % stride == 0:
            kept.append(speech)
        if len(kept) > most:
            kept, stride = kept[::2], 2 * stride
    return kept


def _features(
    front_end: FrontEnd, noises: Noises, piece: SpeechPiece, seed: int, noisy: bool
) -> Float32:
    if noisy and front_end.preset.is_robust:
        return front_end(noises.added_to(piece.powers, np.random.default_rng(seed)))
    return front_end(piece.powers)


def _fit_background(
    front_end: FrontEnd,
    noises: Noises,
    pieces: list[SpeechPiece],
    count: int,
    pool: Executor | None,
) -> Background:
    frames = sum(len(piece.powers) for piece in pieces)
    # The robust preset sees two noisy pieces for each clean one. Neighbouring frames are alike.
    copies = 3 if front_end.preset.is_robust else 1
    stride = -(-copies * frames // (_EM_FRAMES_PER_MIXTURE * count))
    turns = evenly(range(copies * len(pieces)), copies * len(pieces) * 2 // max(stride, 2))

    def sample(n: int) -> Float32:
        x = _features(front_end, noises, pieces[turns[n] // copies], n, noisy=n % 3 > 0)
        return x[:: min(stride, 2)]

    x = np.concatenate(list(ordered_map(sample, range(len(turns)), pool)))
    if len(x) < 10 * count:
        raise InputError(f"the background has too little speech for {count} mixtures; use fewer")
    centre, scale = x.mean(axis=0, dtype=np.float64), x.std(axis=0, dtype=np.float64) + 1e-6
    x -= centre
    x /= scale
    mixture = GaussianMixture(
        count, covariance_type="diag", max_iter=_EM_ROUNDS, tol=0, reg_covar=0.01
    ).fit(x, executor=pool)
    return Background(
        mixture.weights_, mixture.means_ * scale + centre, mixture.covariances_ * scale**2
    )


def _with_impostors(system: System, speech: list[_Speech], pool: Executor | None) -> System:
    """Add the cohort, and the clips that thresholds are calibrated on."""
    members: list[list[_Speech]] = []
    if system.front_end.preset.is_robust:
        for _, own in groupby(speech, lambda one: one.speaker):
            run = list(own)
            size = min(_PIECES_PER_MEMBER, max(len(speech) // 20, 1))
            members += [run[n : n + size] for n in range(0, max(len(run) - size, 0) + 1, size)]
        members = evenly(members, _COHORT)

    def adapt(n: int) -> Int8:
        return system.adapt([one.piece for one in members[n]], noisy_copies=2, seed=n)

    system = dataclasses.replace(system, cohort=list(ordered_map(adapt, range(len(members)), pool)))
    owners, chosen = np.array([run[0].speaker for run in members]), evenly(speech, _IMPOSTORS)

    def impostor(n: int) -> tuple[Float32, tuple[float, float]]:
        x = _features(system.front_end, system.noises, chosen[n].piece, n, noisy=n % 2 > 0)
        x = x[:_IMPOSTOR_FRAMES].astype(np.float16).astype(np.float32)  # as they are saved
        if not members:
            return x, (0.0, 1.0)
        ratios = system.background.log_ratios([system.background.align(x)], system.cohort_speakers)
        others = ratios[owners != chosen[n].speaker]
        return x, spread_of(others if others.size > 2 else ratios)

    clips, spreads = zip(*ordered_map(impostor, range(len(chosen)), pool), strict=True)
    return dataclasses.replace(system, impostors=clips, impostor_spreads=spreads)


def train_verifier(
    background: Recordings,
    *,
    preset: str = "robust",
    normalize: str | None = None,
    n_mixtures: int | None = None,
    telephone: bool | None = None,
    workers: int | None = None,
) -> Verifier:
    """Learn what voices in general sound like, from many speakers who will not be enrolled.

    `preset` is `"robust"` or `"paper"`. `normalize` is `"none"`, `"cmn"`, `"mvn"`, `"gaussian"`,
    `"uniform"`, `"beta"` or `"laplacian"`; the presets' own are `"none"` and `"uniform"`.
    `n_mixtures` is 512, or one for each second of a smaller background. A `telephone` verifier
    uses only 300 to 3,400 Hz; by default, it is one if most of the background is that narrow.
    """
    settings = PRESETS[check_choice("preset", preset, PRESETS)]
    front_end = FrontEnd(preset, settings.normalize if normalize is None else normalize, False)
    count = None if n_mixtures is None else check_whole("n_mixtures", n_mixtures, 1, 4096)
    recordings = _by_speaker(background)
    with single_threaded_blas(), thread_pool(workers) as pool:
        analysed = ordered_map(partial(_analyse, settings), recordings, pool)
        speech = _keep_some(analysed, int(MAX_KEPT_S / settings.piece_s))
        if telephone is None:
            telephone = 2 * sum(one.is_telephone for one in speech) > len(speech)
        front_end = dataclasses.replace(front_end, telephone=bool(telephone))
        speech = [one for one in speech if telephone or not one.is_telephone]
        pieces = [one.piece for one in speech]
        frames = sum(len(piece.powers) for piece in pieces)
        if frames < MIN_SPEECH_S * FRAMES_PER_S:
            raise InputError(
                f"the background has {frames / FRAMES_PER_S:.0f} s of usable speech; it needs "
                f"{MIN_SPEECH_S} s, and should have half an hour from a hundred speakers"
            )
        noises = Noises.made_from(pieces, np.random.default_rng(0))
        count = count or min(N_MIXTURES, frames // _FRAMES_PER_MIXTURE)
        system = System(front_end, _fit_background(front_end, noises, pieces, count, pool), noises)
        return Verifier(_with_impostors(system, speech, pool))
