"""Methods that map each frame's F0 through one curve."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.polynomial import polynomial

from fastvc.arrays import Float64
from fastvc.conversion.methods import Parameters
from fastvc.conversion.pitch.contour import Contour, Register, typical_log_f0
from fastvc.conversion.pitch.method import Paths, PitchMethod
from fastvc.errors import check_whole


class MeanVariance(PitchMethod):
    """Match the mean and the standard deviation of log F0."""

    name = "meanvar"

    def fit(
        self, source: Sequence[Contour], target: Sequence[Contour], paths: Paths | None
    ) -> Parameters:
        return {"source": np.array(Register.of(source)), "target": np.array(Register.of(target))}

    def predict(self, parameters: Parameters, contour: Contour) -> Float64:
        scores = Register(*parameters["source"]).score(contour.log_f0)
        return Register(*parameters["target"]).unscore(scores)


class Shift(PitchMethod):
    """Multiply F0 by one ratio, which keeps the intervals of song and of tone languages."""

    name = "shift"
    keeps_intervals = True

    def fit(
        self, source: Sequence[Contour], target: Sequence[Contour], paths: Paths | None
    ) -> Parameters:
        return {"log_ratio": np.array(Register.of(target).mean - Register.of(source).mean)}

    def predict(self, parameters: Parameters, contour: Contour) -> Float64:
        return contour.log_f0 + float(parameters["log_ratio"])


@dataclass(frozen=True)
class Polynomial(PitchMethod):
    """A polynomial in log F0, fitted to matching quantiles, or to parallel data's paired frames."""

    name = "polynomial"
    degree: int = 3

    def fit(
        self, source: Sequence[Contour], target: Sequence[Contour], paths: Paths | None
    ) -> Parameters:
        degree = check_whole("degree", self.degree, 1, 9)
        ours, theirs = Register.of(source), Register.of(target)
        shares = np.linspace(0.01, 0.99, 99)
        x, y = (np.quantile(typical_log_f0(speaker), shares) for speaker in (source, target))
        limits = ours.score(x[[0, -1]])
        if paths is not None:
            pairs = [
                np.c_[a.log_f0[i], b.log_f0[j]][ours.is_typical(a)[i] & theirs.is_typical(b)[j]]
                for a, b, (i, j) in zip(source, target, paths, strict=True)
            ]
            x, y = np.concatenate(pairs).T
        powers = polynomial.polyvander(ours.score(x).clip(*limits), degree)
        coefficients = np.linalg.lstsq(powers, theirs.score(y), rcond=None)[0]
        registers = {"source": np.array(ours), "target": np.array(theirs)}
        return registers | {"coefficients": coefficients, "limits": limits}

    def predict(self, parameters: Parameters, contour: Contour) -> Float64:
        scores = Register(*parameters["source"]).score(contour.log_f0)
        # Beyond the data a polynomial runs wild, so the curve goes on as a straight line.
        inside = scores.clip(*parameters["limits"])
        curved = polynomial.polyval(inside, parameters["coefficients"])
        return Register(*parameters["target"]).unscore(curved + scores - inside)
