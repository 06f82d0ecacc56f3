"""Fitting the joint mixture to paired frames."""

from concurrent.futures import Executor
from typing import NamedTuple, Self

import numpy as np

from fastvc.arrays import Float64, Floats
from fastvc.batch.mapping import ordered_map
from fastvc.stats.gmm import GaussianMixture
from fastvc.stats.mlpg import append_deltas, solve_trajectory
from fastvc.stats.regression import ConditionalGaussians

MAX_COMPONENTS = 32
_PAIRS_PER_COMPONENT = 1200
_DECIDING = 22, 10
_POOLED_PAIRS = 200  # each covariance is shrunk toward the pooled one, as if by this many pairs


def count_components(pairs: int) -> int:
    return min(max(pairs // _PAIRS_PER_COMPONENT, 1), MAX_COMPONENTS)


class JointMixture(NamedTuple):
    """Over (source, its delta, target, its delta)."""

    weights: Float64
    means: Float64
    covariances: Float64

    @classmethod
    def fit(
        cls, x: Floats, y: Floats, most_components: int, rounds: int, executor: Executor | None
    ) -> Self:
        count = min(most_components, count_components(len(x)))
        gmm = GaussianMixture(count, max_iter=rounds if count > 1 else 1, tol=0, reg_covar=1e-5)
        gmm.fit(np.hstack([x, y]), executor=executor)
        pooled = np.tensordot(gmm.weights_, gmm.covariances_, 1)
        shares = (_POOLED_PAIRS / (_POOLED_PAIRS + len(x) * gmm.weights_))[:, None, None]
        return cls(
            gmm.weights_, gmm.means_, gmm.covariances_ + shares * (pooled - gmm.covariances_)
        )

    def regression(self) -> ConditionalGaussians:
        """The low cepstra and their deltas tell sounds apart, at a third of the cost of all."""
        dims = self.means.shape[1] // 4
        statics, deltas = (np.arange(min(count, dims)) for count in _DECIDING)
        return ConditionalGaussians(*self, deciding=np.r_[statics, dims + deltas])

    def convert(self, shapes: Floats, executor: Executor | None) -> Float64:
        """The likeliest target trajectory for a long run of source frames."""
        regression = self.regression()

        def run(start: int) -> Float64:
            means, variances = regression.predict(append_deltas(shapes[start : start + 2048]))
            return solve_trajectory(*(a.reshape(len(a), 2, -1) for a in (means, variances)))

        return np.concatenate(list(ordered_map(run, range(0, len(shapes), 2048), executor)))
