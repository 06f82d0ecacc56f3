"""The causal form of a pitch method, which streams use.

Any method, a user's too, is imitated by a curve over log F0 plus a linear model of the phrase so
far. For methods that map each frame on its own, the curve alone fits.
"""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from fastvc.arrays import Float32, Float64
from fastvc.conversion.pitch.contour import Contour, Register
from fastvc.conversion.pitch.phrases import phrase_features
from fastvc.io.model_file import Arrays, bounded
from fastvc.kernels.conversion.prosody import ONE_SIDE
from fastvc.stats.histogram import BinnedCurve
from fastvc.stats.regression import ridge

N_KNOTS = 15
_REACH = 3.5  # standard deviations on either side that the curve covers
_STRIDE = 4
_MOST_VALUE = 1e12  # a monotone source gives steep fits; beyond this, float32 would overflow


class CausalPitch(NamedTuple):
    heights: Float64  # log F0 at equally spaced standard scores of the input
    outer_slopes: Float64  # below and above them
    weights: Float32  # of the forward phrase features

    @classmethod
    def imitate(
        cls, contours: Sequence[Contour], outputs: Sequence[Float64], register: Register
    ) -> Self:
        blocks = []
        for contour, output in zip(contours, outputs, strict=True):
            frames = np.flatnonzero(register.is_typical(contour))[::_STRIDE]
            features = phrase_features(contour, register, two_sided=False)[frames, :ONE_SIDE]
            blocks.append(np.column_stack([output[frames], contour.log_f0[frames], features]))
        rows = np.concatenate(blocks)
        wanted, scores, features = (
            rows[:, 0] - rows[:, 0].mean(),
            register.score(rows[:, 1]),
            rows[:, 2:],
        )
        knots = np.linspace(-_REACH, _REACH, N_KNOTS)
        hats = np.maximum(
            1 - np.abs(scores.clip(-_REACH, _REACH)[:, None] - knots) / (knots[1] - knots[0]), 0
        )
        slope, intercept = np.linalg.lstsq(np.c_[scores, np.ones_like(scores)], wanted, rcond=None)[
            0
        ]
        design, line = np.c_[hats, features], intercept + slope * scores
        weights = ridge(design, wanted - line, 0.003)
        # Without the future, the fit is flatter than what it imitates; restore the spread.
        fitted = line + design @ weights
        gain = min(wanted.std() / fitted.std(), 1.5) if fitted.std() > 1e-6 else 1.0
        heights = rows[:, 0].mean() + gain * (
            intercept + slope * knots + weights[:N_KNOTS] - fitted.mean()
        )
        # Only pointwise methods follow the source far down; the others take that for creak.
        is_pointwise = np.std(features @ weights[N_KNOTS:]) < 0.1 * wanted.std() + 1e-9
        outer_slopes = np.array([is_pointwise, 1.0]) * slope / register.spread
        return cls(heights, outer_slopes, (gain * weights[N_KNOTS:]).astype(np.float32))

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        return cls(
            bounded(arrays, "heights", _MOST_VALUE, N_KNOTS),
            bounded(arrays, "outer_slopes", _MOST_VALUE, 2),
            bounded(arrays, "weights", _MOST_VALUE, ONE_SIDE).astype(np.float32),
        )

    def curve(self, register: Register) -> BinnedCurve:
        low, high = register.unscore(np.array([-_REACH, _REACH]))
        return BinnedCurve.through(low, high, self.heights, *self.outer_slopes)
