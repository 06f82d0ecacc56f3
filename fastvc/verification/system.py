"""What a verifier learns from the background speech. None of it changes on enrolment."""

import dataclasses
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from fastvc.arrays import Float32, Float64, Int8
from fastvc.errors import ModelFileError
from fastvc.io.model_file import Arrays, shaped
from fastvc.verification.features import FrontEnd
from fastvc.verification.mixtures import Background, Clip, Speakers
from fastvc.verification.noise import LOOP_FRAMES, Noises
from fastvc.verification.speech import SpeechPiece


def spread_of(ratios: Float64) -> tuple[float, float]:
    return float(ratios.mean()), float(ratios.std()) + 1e-6


@dataclass(frozen=True, eq=False)
class System:
    front_end: FrontEnd
    background: Background
    noises: Noises
    cohort: Sequence[Int8] = ()  # background speakers, against whom scores are normalised
    impostors: Sequence[Float32] = ()  # clips' features, on which thresholds are calibrated
    impostor_spreads: Sequence[tuple[float, float]] = ()  # of their ratios over the cohort

    def adapt(self, pieces: Sequence[SpeechPiece], noisy_copies: int, seed: int = 0) -> Int8:
        """A speaker's model. The robust preset also learns how each piece sounds in noise."""
        noisy = noisy_copies if self.front_end.preset.is_robust else 0
        clean, rng = max(noisy // 4, 1), np.random.default_rng(seed)

        def features() -> Iterator[Float32]:
            for piece in pieces:
                yield from [self.front_end(piece.powers)] * clean
                for _ in range(noisy):
                    yield self.front_end(self.noises.added_to(piece.powers, rng))

        return self.background.adapt(features(), clean + noisy)

    @cached_property
    def cohort_speakers(self) -> Speakers:
        return Speakers(self.cohort)

    def scores(self, clips: Sequence[Clip], speakers: Speakers) -> Float64:
        """Log-likelihood ratios; with a cohort, in its standard deviations above its mean."""
        ratios = self.background.log_ratios(clips, speakers)
        if not len(self.cohort):
            return ratios
        mean, deviation = spread_of(self.background.log_ratios(clips, self.cohort_speakers))
        return (ratios - mean) / deviation

    @cached_property
    def _impostor_clips(self) -> list[Clip]:
        return list(map(self.background.align, self.impostors))

    def impostor_scores(self, shifts: Int8) -> Float64:
        speaker = Speakers([shifts])
        ratios = [self.background.log_ratios([clip], speaker)[0] for clip in self._impostor_clips]
        means, deviations = np.transpose(self.impostor_spreads)
        return (ratios - means) / deviations

    def export(self) -> tuple[dict[str, Any], Arrays]:
        gaussians = self.background.gaussians
        return dataclasses.asdict(self.front_end), {
            "weights": gaussians.weights,
            "means": gaussians.means,
            "variances": gaussians.covariances,
            **self.noises._asdict(),
            "cohort": np.array(self.cohort, np.int8).reshape(-1, *gaussians.means.shape),
            "impostor_frames": np.concatenate(self.impostors, dtype=np.float16),
            "impostor_lengths": np.array(list(map(len, self.impostors))),
            "impostor_spreads": np.array(self.impostor_spreads),
        }

    @classmethod
    def restore(cls, settings: dict[str, Any], arrays: Arrays) -> Self:
        front_end, lengths = FrontEnd(**settings), arrays["impostor_lengths"]
        count, dims = len(arrays["weights"]), front_end.dims
        weights = shaped(arrays, "weights", count).astype(np.float64)
        means, variances = (
            shaped(arrays, name, count, dims).astype(np.float64) for name in ("means", "variances")
        )
        loops = [
            shaped(arrays, name, LOOP_FRAMES, front_end.preset.n_mels).astype(np.float32, order="C")
            for name in Noises._fields
        ]
        frames = shaped(arrays, "impostor_frames", lengths.sum(), dims)
        spreads = shaped(arrays, "impostor_spreads", lengths.size, 2)
        if min(part.min() for part in (weights, variances, lengths, spreads[:, 1], *loops)) <= 0:
            raise ModelFileError("the model file is damaged: a weight or a power is not positive")
        return cls(
            front_end,
            Background(weights, np.ascontiguousarray(means), np.ascontiguousarray(variances)),
            Noises(*loops),
            list(shaped(arrays, "cohort", len(arrays["cohort"]), count, dims).astype(np.int8)),
            np.split(frames.astype(np.float32, order="C"), np.cumsum(lengths)[:-1]),
            spreads.tolist(),
        )
