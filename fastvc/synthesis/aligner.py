"""Context-free phone models, trained from a flat start, which align any speaker's takes.

They see 16 cepstra with their deltas, and voicing, through a transform for each speaker.
"""

from collections.abc import Sequence
from concurrent.futures import Executor
from dataclasses import dataclass
from functools import cached_property, partial
from typing import NamedTuple, Self

import numpy as np

from fastvc.arrays import Float32, Float64, Floats, Int64, Mask, evenly
from fastvc.batch.mapping import ordered_map
from fastvc.dsp.envelope import warping_matrix
from fastvc.stats import transforms
from fastvc.stats.gaussians import DiagonalGaussians
from fastvc.stats.hsmm import Topology, best_durations
from fastvc.stats.mlpg import append_deltas
from fastvc.stats.moments import StateGaussians, add_moments, empty_moments, estimate
from fastvc.synthesis.contexts import Contexts
from fastvc.synthesis.takes import (
    MAX_STATE_FRAMES,
    N_CEPSTRA,
    N_STATES,
    Take,
    by_speaker,
    speech_frames,
)

DIMS = 16
LEARNING_COSTS = 3.0, 4.0  # with more weight, durations would learn mostly from themselves
_PAUSE_COST, _LEAST_PAUSE_FRAMES = 30.0, 14
_WARPS = np.linspace(-0.2, 0.2, 11)
_FLAT_ROUNDS, _FLAT_TAKES, _TRANSFORM_TAKES = 14, 400, 40
_PRIOR_FRAMES = 200.0


class Path(NamedTuple):
    """A take's way through its phones, with a pause before the first word and after each."""

    states: Int64
    durations: Int64  # 0 for the pauses that are not there


def duration_costs(
    lengths: StateGaussians, is_pause: Mask, weight: float, tail_cost: float
) -> Float64:
    """The rows of `Topology.durations`. A pause's middle state may last for any time.

    Frames are not independent, so durations need a `weight` against them. `tail_cost` is that of
    each frame by which a sound is unusually long.
    """
    means, variances, _ = lengths
    table = np.zeros((means.size, 4))
    table[:, 0], table[:, 2] = means.ravel(), tail_cost
    table[:, 1] = weight / (variances.ravel() + 0.5)
    table.reshape(-1, N_STATES, 4)[is_pause, N_STATES // 2, :3] = 1.0, 1.0, 0.01
    return table


def _states(contexts: Contexts, take: Take) -> Int64:
    phones = [0]
    for word in take.words:
        phones += [contexts.numbers[p] for syllable in word.syllables for p in syllable.phones]
        phones.append(0)
    return (N_STATES * np.array(phones)[:, None] + np.arange(N_STATES)).ravel()


def _frames_at(take: Take, shares: Floats) -> Int64:
    """Where these shares of the take's speech have passed."""
    passed = np.cumsum(take.is_speech)
    return np.searchsorted(passed, shares * passed[-1], "right")


def _flat_path(contexts: Contexts, take: Take) -> Path:
    """Every state gets an equal share of the speech, and the pauses at the ends get the rest."""
    states = _states(contexts, take)
    is_spoken = states >= N_STATES
    ends = _frames_at(take, np.cumsum(is_spoken) / is_spoken.sum() * (1 - 1e-9))
    ends[:N_STATES] = np.linspace(0, ends[0], N_STATES + 1)[1:]
    ends[-N_STATES:] = np.linspace(ends[-1], take.voiced.size, N_STATES + 1)[1:]
    return Path(states, np.diff(ends, prepend=0))


class _Speaker:
    """Warps and standardises a speaker's cepstra, and then transforms them toward the models."""

    def __init__(self, takes: Sequence[Take], warp: float) -> None:
        matrix = warping_matrix(N_CEPSTRA, warp)[:, :DIMS]
        x = speech_frames(evenly(takes, 5 * _TRANSFORM_TAKES), "spectrum")[::4] @ matrix
        scales = x.std(axis=0) + 1e-6
        self._matrix = (matrix / scales).astype(np.float32)
        self._offsets = (x.mean(axis=0) / scales).astype(np.float32)
        self.transform = np.eye(DIMS, DIMS + 1)

    def standard(self, take: Take) -> Float32:
        return append_deltas(take.values["spectrum"] @ self._matrix - self._offsets, 2)

    def features(self, take: Take) -> Float32:
        return transforms.apply(self.transform, self.standard(take))

    def fit(self, sounds: StateGaussians, paths: Sequence[tuple[Take, Path]]) -> None:
        chosen = evenly(paths, _TRANSFORM_TAKES)
        if not chosen:
            return
        states = np.concatenate([path.states.repeat(path.durations) for _, path in chosen])
        rows = np.flatnonzero(states >= N_STATES)[::2]
        x = np.concatenate([self.standard(take) for take, _ in chosen])[rows]
        arrays = x, sounds.means[states[rows]], 1 / sounds.variances[states[rows]]
        inputs, targets, precisions = (array.reshape(-1, 3, DIMS) for array in arrays)
        regression = transforms.Regression.of(inputs, targets, precisions, np.ones(len(x)))
        prior = np.eye(DIMS, DIMS + 1), np.full((DIMS, DIMS + 1), 10 * _PRIOR_FRAMES)
        self.transform = regression.with_prior(*prior).constrained(self.transform)


@dataclass(frozen=True, eq=False)
class Aligner:
    sounds: StateGaussians  # a row for each state of each phone; `presence` is the voiced share
    lengths: StateGaussians  # in frames

    @classmethod
    def _estimated(
        cls, n_phones: int, speakers: dict[str, _Speaker], paths: Sequence[tuple[Take, Path]]
    ) -> Self:
        count = n_phones * N_STATES
        sounds, voicing, lengths = (empty_moments(count, dims) for dims in (3 * DIMS, 1, 1))
        for take, (states, durations) in paths:
            x, ones = speakers[take.speaker].features(take), np.ones(take.voiced.size)
            add_moments(x, ones, durations, states, sounds)
            add_moments(ones[:, None], take.voiced, durations, states, voicing)
            frames = np.minimum(durations, MAX_STATE_FRAMES)[:, None]
            add_moments(frames, durations > 0, np.ones_like(states), states, lengths)
        presence = estimate(voicing, 1).presence
        return cls(estimate(sounds, 3 * DIMS, 50)._replace(presence=presence), estimate(lengths, 1))

    @classmethod
    def train(cls, contexts: Contexts, takes: Sequence[Take], pool: Executor | None) -> Self:
        groups = by_speaker(evenly(takes, _FLAT_TAKES))
        takes = [take for own in groups.values() for take in own]
        speakers = {name: _Speaker(own, 0.0) for name, own in groups.items()}
        paths = [(take, _flat_path(contexts, take)) for take in takes]
        for round_ in range(_FLAT_ROUNDS):
            aligner = cls._estimated(len(contexts.phones), speakers, paths)
            if round_ % 3 == 2 and len(speakers) > 1:
                for name, speaker in speakers.items():
                    speaker.fit(aligner.sounds, [pair for pair in paths if pair[0].speaker == name])
                aligner = cls._estimated(len(contexts.phones), speakers, paths)
            paths = aligner._paths(contexts, speakers, takes, pool) or paths
        return cls._estimated(len(contexts.phones), speakers, paths)

    def _path(self, contexts: Contexts, speakers: dict[str, _Speaker], take: Take) -> Path | None:
        states, frames = _states(contexts, take), take.voiced.size
        is_pause = states[::N_STATES] == 0
        if N_STATES * (np.count_nonzero(~is_pause) + 2) > frames:
            return None
        costs = duration_costs(self.lengths.take(states), is_pause, *LEARNING_COSTS)
        optional = N_STATES * np.flatnonzero(is_pause)[1:-1]
        costs[optional, 3] = [_PAUSE_COST * (not word.punctuation) for word in take.words[:-1]]
        skips = np.full(states.size, -1)
        skips[optional + N_STATES] = optional - 1
        # A state is sought only near the place where its share of the speech has passed.
        shares = np.cumsum(states >= N_STATES) / np.count_nonzero(states >= N_STATES)
        reach = min(0.1 + 120 / take.is_speech.sum(), 1500 / take.is_speech.sum())
        bounds = _frames_at(take, shares[:, None] + (-reach, reach))
        x, sounds = speakers[take.speaker].features(take), self.sounds.take(states)
        for _ in range(2):
            found = best_durations(x, take.voiced, sounds, Topology(costs, skips, bounds))
            if found is None:
                return None
            durations = found[0]
            pauses = durations[optional[:, None] + np.arange(N_STATES)].sum(axis=1)
            is_brief = (pauses > 0) & (pauses < _LEAST_PAUSE_FRAMES)  # a stop's closure
            if not is_brief.any():
                break
            costs[optional[pauses < _LEAST_PAUSE_FRAMES], 3] = 1e6
        return Path(states, durations)

    def _paths(
        self,
        contexts: Contexts,
        speakers: dict[str, _Speaker],
        takes: Sequence[Take],
        pool: Executor | None,
    ) -> list[tuple[Take, Path]]:
        paths = ordered_map(partial(self._path, contexts, speakers), takes, pool)
        return [(take, path) for take, path in zip(takes, paths, strict=True) if path]

    @cached_property
    def _all_states(self) -> DiagonalGaussians:
        means, variances = (array.astype(np.float64) for array in self.sounds[:2])
        return DiagonalGaussians(np.ones(len(means)), means, variances)

    def _log_densities(self, x: Float32) -> Float32:
        out = np.empty((len(x), self._all_states.constants.size), np.float32)
        self._all_states.log_joint(np.ascontiguousarray(x), out)
        return out

    def _best_warp(self, takes: Sequence[Take]) -> float:
        """The all-pass constant that best brings this speaker's formants to the models'."""
        takes = evenly(takes, 12)

        def fit(warp: float) -> float:
            speaker = _Speaker(takes, warp)
            x = np.concatenate([speaker.standard(t)[t.is_speech][:1000:3] for t in takes])
            return float(self._log_densities(x).max(axis=1).mean())

        return float(max(_WARPS, key=fit))

    def _misfit(self, speaker: _Speaker, take: Take, path: Path) -> float:
        """How much better the frames would fit if each could take any state, in nats a frame."""
        states = path.states.repeat(path.durations)
        rows = np.flatnonzero(take.is_speech | (states >= N_STATES))[::2]
        densities = self._log_densities(speaker.features(take)[rows])
        gaps = densities.max(axis=1) - densities[np.arange(rows.size), states[rows]]
        return float(np.minimum(gaps, 40).mean())

    def align(
        self, contexts: Contexts, takes: Sequence[Take], pool: Executor | None
    ) -> dict[Take, float]:
        """Give one speaker's takes their contexts and durations, and return their misfits.

        A take that is too short for its words is not in the result.
        """
        speaker = _Speaker(takes, self._best_warp(takes))
        speakers = {take.speaker: speaker for take in takes}
        for _ in range(3):
            some = evenly(takes, _TRANSFORM_TAKES)
            speaker.fit(self.sounds, self._paths(contexts, speakers, some, pool))

        def finish(take: Take) -> float | None:
            if (path := self._path(contexts, speakers, take)) is None:
                return None
            durations = path.durations.reshape(-1, N_STATES)
            pauses = (durations[path.states[::N_STATES] == 0, 0] > 0)[1:].tolist()
            take.contexts = contexts.rows(take.words, pauses)
            take.set_durations(durations[durations[:, 0] > 0])
            return self._misfit(speaker, take, path)

        misfits = zip(takes, ordered_map(finish, takes, pool), strict=True)
        return {take: misfit for take, misfit in misfits if misfit is not None}
