"""The default method: predict how the target would say the phrase, from its pitch and rhythm.

Much of one reading's contour is chance, and much of the rest is shared by all readers: a fall
over the phrase, and peaks on loud syllables. A linear model of phrase features keeps what
carries over. Its general weights come from other speaker pairs; the two speakers' own habits are
learned from their separate recordings, and parallel data refines all the weights.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from importlib import resources

import numpy as np

from fastvc.arrays import Float32, Float64
from fastvc.conversion.methods import Parameters
from fastvc.conversion.pitch.contour import Contour, Register
from fastvc.conversion.pitch.method import Paths, PitchMethod
from fastvc.conversion.pitch.phrases import (
    CONSTANT,
    IS_PITCH,
    N_FEATURES,
    SCORE,
    phrase_features,
)
from fastvc.io.model_file import shaped
from fastvc.kernels.conversion.intonation import keep_final_rises, predict_scores
from fastvc.stats.regression import ridge

GENERAL_WEIGHTS_FILE = "general_intonation.txt"
_STRIDE = 4  # neighbouring frames add little to a fit
_HABIT_RIDGE, _PARALLEL_RIDGE = 0.03, 0.03
_TRUSTED_FRAMES = 2500  # with fewer rows than this, the ridges tighten
_SOURCE_SHARE = 0.1  # of the source's own contour, added so that its melody stays recognisable


@cache
def general_weights() -> Float64:
    """A weight for each feature, then for the source's habit and the target's."""
    with resources.files(__package__).joinpath(GENERAL_WEIGHTS_FILE).open() as file:
        return np.loadtxt(file)


class Speaker:
    """A speaker's phrase features, and the contour that they habitually give a rhythm."""

    def __init__(self, contours: Sequence[Contour]) -> None:
        self.contours, self.register = contours, Register.of(contours)
        self.rows = np.concatenate(
            [
                self.features(c)[np.flatnonzero(self.register.is_typical(c))[::_STRIDE]]
                for c in contours
            ]
        )
        self.habit = np.zeros(N_FEATURES)
        strength = _HABIT_RIDGE * max(1, _TRUSTED_FRAMES / len(self.rows))
        self.habit[~IS_PITCH] = ridge(self.rows[:, ~IS_PITCH], self.rows[:, SCORE], strength)

    def features(self, contour: Contour) -> Float32:
        return phrase_features(contour, self.register)


def paired_rows(source: Speaker, target: Speaker, paths: Paths) -> tuple[Float32, Float32]:
    """The source's features and the target's scores, for frames that are voiced in both."""
    blocks = [np.zeros((0, N_FEATURES + 1), np.float32)]
    for ours, theirs, (i, j) in zip(source.contours, target.contours, paths, strict=True):
        kept = np.flatnonzero(ours.voiced[i] & theirs.voiced[j])[::_STRIDE]
        if kept.size:
            block = np.c_[source.features(ours)[i[kept]], target.features(theirs)[j[kept], SCORE]]
            # A sentence's overall height is mostly chance, and a lively one must not dominate.
            blocks.append((block - 0.8 * block.mean(axis=0)) / np.sqrt(block[:, -1].std() + 0.3))
    rows = np.concatenate(blocks)
    return rows[:, :-1], rows[:, -1]


@dataclass(frozen=True)
class Intonation(PitchMethod):
    name = "intonation"

    def fit(
        self, source: Sequence[Contour], target: Sequence[Contour], paths: Paths | None
    ) -> Parameters:
        ours, theirs, general = Speaker(source), Speaker(target), general_weights()
        weights = general[:-2] + general[-2] * ours.habit + general[-1] * theirs.habit
        if paths is not None:
            x, y = paired_rows(ours, theirs, paths)
            if len(x):
                weights = ridge(x, y, _PARALLEL_RIDGE * max(1, _TRUSTED_FRAMES / len(x)), weights)
        weights[SCORE] += _SOURCE_SHARE
        # Regression shrinks the contour; this gives it the target's mean and spread again.
        outputs = ours.rows @ weights
        weights[CONSTANT] -= outputs.mean()
        weights /= max(outputs.std(), 0.2)
        return {
            "source": np.array(ours.register),
            "target": np.array(theirs.register),
            "weights": weights,
            "floor": np.quantile(theirs.rows[:, SCORE], 0.02),
        }

    def predict(self, parameters: Parameters, contour: Contour) -> Float64:
        ours, theirs = (Register(*map(float, parameters[side])) for side in ("source", "target"))
        features = phrase_features(contour, ours)
        scores, weights = np.empty(len(features)), shaped(parameters, "weights", N_FEATURES)
        voiced = np.flatnonzero(contour.voiced)
        predict_scores(
            features,
            weights.astype(np.float32),
            contour.log_f0,
            ours.mean,
            ours.spread,
            float(parameters["floor"]),
            scores,
        )
        keep_final_rises(features, voiced, ours.spread, scores)
        return theirs.unscore(scores)
