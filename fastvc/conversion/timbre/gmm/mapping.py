"""A trained mixture, and the corrections around it."""

from dataclasses import dataclass, field
from functools import cache, cached_property
from typing import Self

import numpy as np

from fastvc.arrays import Float32, Float64, aligned_empty, aligned_zeros, pad_columns
from fastvc.conversion.frames import Frames
from fastvc.conversion.timbre.gmm.mixture import JointMixture
from fastvc.dsp import envelope
from fastvc.dsp.envelope import N_POINTS
from fastvc.errors import ModelFileError
from fastvc.io.model_file import Arrays, bounded
from fastvc.kernels.conversion import running
from fastvc.kernels.conversion import timbre as kernels
from fastvc.kernels.conversion.timbre import N_CEPSTRA, N_SHAPES
from fastvc.stats.mlpg import solve_trajectory
from fastvc.stats.regression import ConditionalGaussians

_MEASUREMENT_VARIANCE = 0.3  # of a point's log power, about a smooth envelope
_MOST_VALUE, _MOST_MEAN_NATS = 1e3, 30  # cepstra are logarithms, so training stays far below these


@cache
def _warps() -> Float32:
    alphas = np.linspace(-kernels.MAX_WARP, kernels.MAX_WARP, 9)
    return pad_columns(np.stack([envelope.warping_matrix(N_CEPSTRA, alpha) for alpha in alphas]))


@dataclass(frozen=True, eq=False)
class GmmMapping:
    mixture: JointMixture
    scales: Float64  # with `offsets`, gives each coefficient the target's mean and variance
    offsets: Float64
    level_weights: Float64
    source_mean: Float64  # of the cepstra; for any source, the target's
    source_covariance: Float64
    _transforms: dict[int, Float32] = field(default_factory=dict, repr=False)

    @cached_property
    def regression(self) -> ConditionalGaussians:
        return self.mixture.regression()

    def narrow_transform(self, n_points: int) -> Float32:
        """An analysis matrix that fills in, above the band, what is likeliest for the source.

        The mixture then meets the kind of frame that it was trained on.
        """
        if n_points not in self._transforms:
            basis = envelope.log_power_basis(N_CEPSTRA)[:, :n_points]
            prior = self.source_covariance.copy()
            prior[0, 0] += 100  # any level is as likely as another
            observed = basis.T @ prior @ basis + _MEASUREMENT_VARIANCE * np.eye(n_points)
            transform = np.zeros((N_POINTS + 1, N_CEPSTRA))
            transform[:n_points] = np.linalg.solve(observed, basis.T @ prior)
            transform[-1] = self.source_mean - self.source_mean @ basis @ transform[:n_points]
            self._transforms[n_points] = pad_columns(transform)
        return self._transforms[n_points]

    @cached_property
    def calibration(self) -> kernels.Calibration:
        rows = np.array([self.scales, self.offsets, self.level_weights], np.float32)
        return kernels.Calibration(*rows)

    def normaliser(self) -> kernels.Normaliser:
        prior_mean = self.source_mean.astype(np.float32)
        return kernels.Normaliser(_warps(), prior_mean, aligned_zeros(3, N_CEPSTRA))

    def _as_trained(self, heard: Frames) -> Float32:
        """The envelope as the mixture expects it: an unknown speaker's is normalised."""
        cepstra, stride = heard.envelope, heard.stride
        if heard.register_offset is None:
            return cepstra
        f0_hz, offsets = heard.f0_hz[::stride].copy(), heard.register_offset[::stride].copy()
        sums, out = np.zeros((f0_hz.size, N_CEPSTRA + 1)), np.empty_like(cepstra)
        running.sum_both_ways(cepstra, f0_hz, stride, np.zeros((2, N_CEPSTRA + 2)), sums)
        kernels.normalise_frames(self.normaliser(), cepstra, sums, offsets, out)
        return out

    def convert(self, heard: Frames) -> Float32:
        source = self._as_trained(heard)
        x = np.empty((len(source), 2 * N_SHAPES), np.float32)
        kernels.stack_deltas(source, 0, heard.stride, x)
        means, variances = (a.reshape(len(x), 2, -1) for a in self.regression.predict(x))
        means[:, 1] *= heard.stride
        variances[:, 1] *= heard.stride**2
        shapes, out = solve_trajectory(means, variances), aligned_empty(len(x), N_CEPSTRA)
        kernels.calibrate_frames(self.calibration, shapes, source, heard.envelope, out)
        return out

    def export(self) -> Arrays:
        names = "scales", "offsets", "level_weights", "source_mean", "source_covariance"
        return self.mixture._asdict() | {name: np.asarray(getattr(self, name)) for name in names}

    @classmethod
    def restore(cls, arrays: Arrays) -> Self:
        count, width = arrays["weights"].size, 4 * N_SHAPES
        shapes = {
            "weights": (count,),
            "means": (count, width),
            "covariances": (count, width, width),
        }
        mixture = JointMixture(
            *(bounded(arrays, name, _MOST_VALUE, *shape) for name, shape in shapes.items())
        )
        scales, offsets, level_weights = (
            bounded(arrays, name, _MOST_VALUE, N_CEPSTRA)
            for name in ("scales", "offsets", "level_weights")
        )
        mean = bounded(arrays, "source_mean", _MOST_MEAN_NATS, N_CEPSTRA)
        covariance = bounded(arrays, "source_covariance", _MOST_VALUE, N_CEPSTRA, N_CEPSTRA)
        if not (count and mixture.weights.min() > 0):
            raise ModelFileError("its mixture weights are out of range")
        model = cls(mixture, scales, offsets, level_weights, mean, covariance)
        # What cannot be factorised fails here, and not in the middle of a batch.
        _ = model.regression, np.linalg.cholesky(covariance + 1e-6 * np.eye(N_CEPSTRA))
        return model
