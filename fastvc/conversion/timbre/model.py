"""A trained timbre mapping."""

from dataclasses import dataclass, field
from functools import cache, cached_property
from typing import Self

import numpy as np

from fastvc.arrays import Float32, Float64, aligned_empty, aligned_zeros, pad_columns
from fastvc.conversion.timbre.mixture import JointMixture
from fastvc.dsp import envelope
from fastvc.dsp.envelope import N_POINTS
from fastvc.errors import ModelFileError
from fastvc.io.model_file import Arrays, bounded, shaped
from fastvc.kernels.conversion import running
from fastvc.kernels.conversion import timbre as kernels
from fastvc.kernels.conversion.headroom import FLOORS, PEAKS, UNLIMITED_NATS, Headroom
from fastvc.kernels.conversion.timbre import N_CEPSTRA, N_SHAPES, STRIDE
from fastvc.stats.mlpg import solve_trajectory
from fastvc.stats.regression import ConditionalGaussians

_COSINES = pad_columns(envelope.log_power_basis(N_CEPSTRA))
_MEASUREMENT_VARIANCE = 0.3  # of a point's log power, about a smooth envelope
_MOST_VALUE, _MOST_MEAN_NATS = 1e3, 30  # cepstra are logarithms, so training stays far below these


@cache
def _warps() -> Float32:
    alphas = np.linspace(-kernels.MAX_WARP, kernels.MAX_WARP, 9)
    return pad_columns(np.stack([envelope.warping_matrix(N_CEPSTRA, alpha) for alpha in alphas]))


def _new_headroom(rate: int) -> Headroom:
    levels, gains = aligned_zeros(3, N_POINTS), aligned_zeros(N_POINTS)
    levels[PEAKS], levels[FLOORS], gains[:] = -UNLIMITED_NATS, UNLIMITED_NATS, UNLIMITED_NATS
    edge = min(envelope.points_below_nyquist(rate), envelope.NEARLY_ALL_POINTS)
    return Headroom(levels, np.zeros(1, np.float32), edge, gains)


@dataclass(frozen=True, eq=False)
class TimbreModel:
    """The methods take a row for every STRIDE-th frame."""

    mixture: JointMixture
    scales: Float64  # with `offsets`, gives each coefficient the target's mean and variance
    offsets: Float64
    level_weights: Float64
    source_mean: Float64  # of the cepstra; for any source, the target's
    source_covariance: Float64
    n_points: int  # the band that both speakers' recordings had
    _transforms: dict[int, Float32] = field(default_factory=dict, repr=False)

    @cached_property
    def regression(self) -> ConditionalGaussians:
        return self.mixture.regression()

    def transform(self, n_points: int) -> Float32:
        """The analysis matrix for audio whose band covers `n_points`.

        Where that is less than the model's band, the rest is filled in with what is likeliest
        for the source, so that the mixture meets the kind of frame that it was trained on.
        """
        if n_points >= self.n_points:
            return envelope.cepstral_transform(N_CEPSTRA, self.n_points)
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

    def finish(self, n_points: int, rate: int) -> kernels.Finish:
        widths = envelope.SPACINGS_HZ * (np.arange(N_POINTS) < min(n_points, self.n_points))
        scales, offsets, levels = np.array(
            [self.scales, self.offsets, self.level_weights], np.float32
        )
        return kernels.Finish(
            scales,
            offsets,
            levels,
            _COSINES,
            widths.astype(np.float32),
            envelope.cepstral_transform(N_CEPSTRA)[:-1],
            _new_headroom(rate),
            work=aligned_zeros(3, N_POINTS),
        )

    def normaliser(self, target_log_f0: float) -> kernels.Normaliser:
        prior_mean = self.source_mean.astype(np.float32)
        return kernels.Normaliser(_warps(), prior_mean, target_log_f0, aligned_zeros(3, N_CEPSTRA))

    def normalised(
        self, cepstra: Float32, f0_hz: Float32, own_log_f0: Float32, target_log_f0: float
    ) -> Float32:
        """An unknown speaker's cepstra, as an any-source mixture expects them."""
        sums, out = np.zeros((f0_hz.size, N_CEPSTRA + 1)), np.empty_like(cepstra)
        running.sum_both_ways(cepstra, f0_hz, STRIDE, np.zeros((2, N_CEPSTRA + 2)), sums)
        kernels.normalise_frames(self.normaliser(target_log_f0), cepstra, sums, own_log_f0, out)
        return out

    def changes(
        self,
        finish: kernels.Finish,
        source: Float32,
        current: Float32,
        powers: Float32,
        f0_hz: Float32,
        strength: float,
    ) -> Float32:
        """Row by row, the filter from the `current` envelope to the converted `source`."""
        x = np.empty((len(source), 2 * N_SHAPES), np.float32)
        kernels.stack_deltas(source, 0, STRIDE, x)
        means, variances = (a.reshape(len(x), 2, -1) for a in self.regression.predict(x))
        means[:, 1] *= STRIDE
        variances[:, 1] *= STRIDE**2
        shapes = solve_trajectory(means, variances)
        out = aligned_empty(len(x), N_CEPSTRA)
        kernels.compose_changes(finish, shapes, source, current, powers, f0_hz, strength, out)
        return out

    def export(self) -> Arrays:
        names = "scales", "offsets", "level_weights", "source_mean", "source_covariance", "n_points"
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
        n_points = int(shaped(arrays, "n_points"))
        if not (count and mixture.weights.min() > 0 and 1 <= n_points <= N_POINTS):
            raise ModelFileError("its mixture weights or its bandwidth are out of range")
        model = cls(mixture, scales, offsets, level_weights, mean, covariance, n_points)
        # What cannot be factorised fails here, and not in the middle of a batch.
        _ = model.regression, np.linalg.cholesky(covariance + 1e-6 * np.eye(N_CEPSTRA))
        return model
