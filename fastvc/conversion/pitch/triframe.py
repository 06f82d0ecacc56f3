"""Text-independent F0 conversion by tri-frame alignment, a joint GMM, MLPG and equalisation."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fastvc.arrays import Float64, Floats, Mask, as_float64
from fastvc.conversion.methods import Parameters
from fastvc.conversion.pitch.contour import Contour, Register, typical_log_f0
from fastvc.conversion.pitch.method import Paths, PitchMethod
from fastvc.errors import InputError, check_whole
from fastvc.stats.gmm import GaussianMixture
from fastvc.stats.histogram import BinnedCurve, HistogramEqualizer
from fastvc.stats.mlpg import append_deltas, mlpg, stack_context
from fastvc.stats.neighbors import nearest_neighbors
from fastvc.stats.regression import ConditionalGaussians

_MAX_FRAMES = 30_000  # of each speaker; more would not change a mixture this small
_MAX_STEP_NATS = 0.03  # per frame: 100 semitones a second is beyond any larynx


@dataclass(frozen=True)
class Triframe(PitchMethod):
    """The paper's method, with each ingredient as an option. See docs/pitch-methods.md."""

    name = "triframe"
    needs_features = True
    predicts_without_features = True
    cmvn: bool = True  # normalise each utterance's features to zero mean and unit variance
    context: int = 1  # frames on either side: 1 is a tri-frame, 0 a mono-frame
    n_components: int = 4
    deltas: bool = True
    equalize: bool = True
    n_bins: int = 30
    # The paper leaves these open, or does the opposite.
    context_step: int = 10  # the distance in frames between the parts of a tri-frame
    drop_outliers: bool = True  # train without octave errors and sudden steps
    bridge_gaps: bool = True  # generate one trajectory across unvoiced frames
    blend_components: bool = True  # weight all components, where the paper takes the likeliest

    def _pitch_features(self, contour: Contour, register: Register) -> Float64:
        scores = register.score(contour.continuous_log_f0)[:, None]
        return np.asarray(append_deltas(scores) if self.deltas else scores)

    def _usable(self, contour: Contour, register: Register) -> Mask:
        if not self.drop_outliers:
            return contour.voiced
        steps = append_deltas(contour.log_f0[:, None])[:, 1]
        return register.is_typical(contour) & (np.abs(steps) < _MAX_STEP_NATS)

    def _matching_features(self, contour: Contour) -> Floats:
        if contour.features is None:
            raise InputError(
                f"the {self.name} method pairs frames by features, but none were given"
            )
        features = contour.features
        if self.cmvn:
            features = (features - features.mean(axis=0)) / (features.std(axis=0) + 1e-9)
        reach = check_whole("context", self.context, 0, 20)
        step = check_whole("context_step", self.context_step, 1, 100)
        return stack_context(append_deltas(features), range(-reach * step, reach * step + 1, step))

    def _frames(self, speaker: Sequence[Contour], register: Register) -> tuple[Float64, Floats]:
        """The pitch features and the matching features of a speaker's voiced frames."""
        stride = 1 + sum(int(contour.voiced.sum()) for contour in speaker) // _MAX_FRAMES
        pitch, matching = [], []
        for contour in speaker:
            if (frames := np.flatnonzero(self._usable(contour, register))[::stride]).size:
                pitch.append(self._pitch_features(contour, register)[frames])
                matching.append(self._matching_features(contour)[frames])
        if not pitch:
            raise InputError("the pitch is too erratic to learn from")
        return np.concatenate(pitch), np.concatenate(matching)

    def fit(
        self, source: Sequence[Contour], target: Sequence[Contour], paths: Paths | None
    ) -> Parameters:
        ours, theirs = Register.of(source), Register.of(target)
        if paths is None:
            (x, queries), (y, points) = self._frames(source, ours), self._frames(target, theirs)
            joint = np.hstack([x, y[nearest_neighbors(queries, points)]])
        else:
            pairs = [
                np.hstack([self._pitch_features(a, ours)[i], self._pitch_features(b, theirs)[j]])[
                    self._usable(a, ours)[i] & self._usable(b, theirs)[j]
                ]
                for a, b, (i, j) in zip(source, target, paths, strict=True)
            ]
            joint = np.concatenate(pairs)
        gmm = GaussianMixture(self.n_components, max_iter=20, tol=0, reg_covar=1e-5).fit(joint)
        parameters = {"source": np.array(ours), "target": np.array(theirs)}
        parameters |= {
            "weights": gmm.weights_,
            "means": gmm.means_,
            "covariances": gmm.covariances_,
        }
        if self.equalize:
            regression = _regression(parameters)
            outputs = [
                self._generate(regression, contour, ours)[self._usable(contour, ours)]
                for contour in source
                if contour.voiced.any()
            ]
            wanted = theirs.score(typical_log_f0(target))
            equalizer = HistogramEqualizer(self.n_bins).fit(np.concatenate(outputs), wanted)
            low, high = equalizer.source_edges_[[0, -1]]
            parameters["edges"] = equalizer.transform(np.linspace(low, high, int(self.n_bins) + 1))
            parameters["range"] = np.array([low, high, equalizer.outer_slope_])
        return parameters

    def _generate(
        self, regression: ConditionalGaussians, contour: Contour, ours: Register
    ) -> Float64:
        x = self._pitch_features(contour, ours)
        means, variances = regression.predict(
            x, 1 if self.blend_components or not self.deltas else 1e4
        )
        if not self.deltas:
            return means[:, 0]
        if not self.bridge_gaps:
            variances[~contour.voiced] = 1e3, 1e9
        return mlpg(means, variances, order=1)[:, 0]

    def predict(self, parameters: Parameters, contour: Contour) -> Float64:
        scores = self._generate(_regression(parameters), contour, Register(*parameters["source"]))
        if self.equalize:
            low, high, slope = as_float64(parameters["range"])
            edges = as_float64(parameters["edges"])
            scores = BinnedCurve.through(low, high, edges, slope, slope)(scores)
        return Register(*parameters["target"]).unscore(scores)


def _regression(parameters: Parameters) -> ConditionalGaussians:
    weights, means, covariances = (
        as_float64(parameters[name]) for name in ("weights", "means", "covariances")
    )
    return ConditionalGaussians(weights, means, covariances)


@dataclass(frozen=True)
class MonoFrameGmm(Triframe):
    """The paper's baseline: single-frame neighbours, and a joint GMM applied frame by frame."""

    name = "gmm"
    context: int = 0
    deltas: bool = False
    equalize: bool = False
