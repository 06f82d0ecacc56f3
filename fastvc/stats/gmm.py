"""Gaussian mixtures with scikit-learn's interface."""

import inspect
import math
import warnings
from collections.abc import Iterator
from concurrent.futures import Executor
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fastvc.arrays import Float64, Floats, Int64, thinned
from fastvc.errors import InputError, check_choice, check_number, check_whole, import_extra
from fastvc.stats import em, precise_em
from fastvc.stats.checks import as_matrix
from fastvc.stats.gaussians import KINDS, Gaussians

_PROGRESS = "converged_", "n_iter_", "lower_bound_"
_Rounds = Iterator[tuple[tuple[Float64, Float64, Float64], float]]  # parameters, log likelihood


class ConvergenceWarning(UserWarning):
    """EM reached `max_iter` while the likelihood was still rising by more than `tol`."""


class GaussianMixture:
    """A mixture of Gaussians with `"full"` or `"diag"` covariances, used as scikit-learn's is.

    EM starts from k-means++, seeded by `random_state`, or from the last fit if `warm_start` is
    set. It stops after `max_iter` rounds, or when the mean log likelihood changes by less than
    `tol`. `reg_covar` is added to every variance. Memory beyond the data is bounded.

    With full covariances, a component that is far too unlikely to matter for a row skips that row
    for up to six rounds (sparse EM, Neal and Hinton, 1998). Scores are always exact.
    Data whose detail float32 would lose, as beside a marker of -1e10, is fitted in float64.

    >>> x = np.random.default_rng(0).normal([[0.0], [8.0]] * 500)
    >>> np.sort(GaussianMixture(2).fit(x).means_.ravel()).round().astype(int)
    array([0, 8])
    """

    weights_: Float64
    means_: Float64
    covariances_: Float64
    converged_: bool
    n_iter_: int
    lower_bound_: float
    _factorised: tuple[list[Float64], Gaussians | None] | None = None

    def __init__(
        self,
        n_components: int = 1,
        *,
        covariance_type: str = "full",
        tol: float = 1e-3,
        reg_covar: float = 1e-6,
        max_iter: int = 100,
        random_state: int | np.random.Generator | None = 0,
        warm_start: bool = False,
    ) -> None:
        self.n_components = n_components
        self.covariance_type = covariance_type
        self.tol = tol
        self.reg_covar = reg_covar
        self.max_iter = max_iter
        self.random_state = random_state
        self.warm_start = warm_start

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """The constructor's arguments, which is what `sklearn.clone` needs."""
        return {name: getattr(self, name) for name in inspect.signature(type(self)).parameters}

    def set_params(self, **params: Any) -> Self:
        for name, value in params.items():
            setattr(self, check_choice("a parameter's name", name, self.get_params()), value)
        return self

    @classmethod
    def from_sklearn(cls, mixture: Any) -> Self:
        """Copy scikit-learn's fitted mixture. Tied covariances become full, and spherical diag."""
        if not hasattr(mixture, "covariances_") or hasattr(mixture, "weight_concentration_"):
            raise InputError(
                f"expected a fitted sklearn.mixture.GaussianMixture; got {type(mixture).__name__}"
            )
        ours = cls(**{name: getattr(mixture, name) for name in cls().get_params()})
        ours.weights_, ours.means_, covariances = (
            np.array(array, np.float64, order="C")
            for array in (mixture.weights_, mixture.means_, mixture.covariances_)
        )
        ours.n_components, dims = ours.means_.shape
        if mixture.covariance_type == "tied":
            ours.covariance_type, covariances = "full", np.stack([covariances] * ours.n_components)
        elif mixture.covariance_type == "spherical":
            ours.covariance_type, covariances = "diag", np.outer(covariances, np.ones(dims))
        ours.covariances_ = covariances
        vars(ours).update(_progress_of(mixture))
        return ours

    def to_sklearn(self) -> Any:
        """A fitted `sklearn.mixture.GaussianMixture` with a copy of these parameters."""
        self._check_fitted()
        theirs = import_extra("sklearn.mixture", "dev").GaussianMixture(**self.get_params())
        if isinstance(self.random_state, np.random.Generator):  # which scikit-learn does not take
            theirs.random_state = np.random.RandomState(self.random_state.bit_generator)
        for name in "weights_", "means_", "covariances_", "precisions_cholesky_":
            setattr(theirs, name, getattr(self, name).copy())
        factors = theirs.precisions_cholesky_
        theirs.precisions_ = factors @ factors.mT if self.covariance_type == "full" else factors**2
        vars(theirs).update(_progress_of(self), n_features_in_=self.n_features_in_)
        return theirs

    def fit_predict(self, x: ArrayLike, y: None = None) -> Int64:
        return self.fit(x).predict(x)

    def fit(self, x: ArrayLike, y: None = None, *, executor: Executor | None = None) -> Self:
        """Fit to rows of shape (n_samples, n_features), on a thread pool if one is given."""
        count = check_whole("n_components", self.n_components, 1)
        check_choice("covariance_type", self.covariance_type, KINDS)
        max_iter, tol = check_whole("max_iter", self.max_iter, 1), check_number("tol", self.tol, 0)
        is_warm = self.warm_start and hasattr(self, "means_")
        x = as_matrix(
            "x", x, min_rows=max(count, 2), columns=self.n_features_in_ if is_warm else None
        )
        check_number("reg_covar", self.reg_covar, 0)
        rng = None if is_warm else np.random.default_rng(self.random_state)
        try:
            self._converge(self._quick_rounds(x, rng, executor), max_iter, tol)
        except em.UnresolvedError:
            self._converge(self._precise_rounds(x, rng, executor), max_iter, tol)
        if tol and not self.converged_:
            message = f"EM did not converge in {max_iter} rounds; raise max_iter or tol"
            warnings.warn(message, ConvergenceWarning, stacklevel=2)
        return self

    def _converge(self, rounds: _Rounds, max_iter: int, tol: float) -> None:
        self.lower_bound_ = -math.inf
        for self.n_iter_ in range(1, max_iter + 1):
            previous = self.lower_bound_
            parameters, self.lower_bound_ = next(rounds)
            self.converged_ = abs(self.lower_bound_ - previous) < tol
            if self.converged_:
                break
        self.weights_, self.means_, self.covariances_ = parameters

    def _quick_rounds(
        self, x: NDArray[Any], rng: np.random.Generator | None, executor: Executor | None
    ) -> _Rounds:
        """From k-means, or without `rng` from the last fit."""
        sample = thinned(x, 4096).astype(np.float64)
        scale = math.sqrt(sample.var(axis=0).mean()) or max(float(x.max()) - float(x.min()), 1.0)
        rows = em.Rows(x, sample.mean(axis=0), scale, keep=True)
        em.check_no_strays(rows)
        floors = np.full(x.shape[1], max(self.reg_covar / scale**2, 1e-18))
        if rng is not None:
            start = em.start_from_kmeans(
                rows, int(self.n_components), self.covariance_type, floors, rng
            )
        elif scaled := self._scaled(rows):
            start = scaled
        else:
            raise em.UnresolvedError
        for found, likelihood in em.rounds(start, rows, floors, executor):
            means, covariances = found.means * scale + rows.centre, found.covariances * scale**2
            yield (found.weights, means, covariances), likelihood - x.shape[1] * math.log(scale)

    def _precise_rounds(
        self, x: NDArray[Any], rng: np.random.Generator | None, executor: Executor | None
    ) -> _Rounds:
        count, floor = int(self.n_components), float(self.reg_covar)
        if rng is None:
            start = self._precise()
        else:
            start = precise_em.start_from_kmeans(x, count, self.covariance_type, floor, rng)
        for found, likelihood in precise_em.rounds(start, x, floor, executor):
            yield (found.weights, found.means, found.covariances), likelihood

    @property
    def n_features_in_(self) -> int:
        return int(self.means_.shape[1])

    @property
    def precisions_cholesky_(self) -> Float64:
        return self._precise().precisions_cholesky

    def _precise(self) -> precise_em.Mixture:
        return precise_em.Mixture(self.weights_, self.means_, self.covariances_)

    def _scaled(self, rows: em.Rows) -> Gaussians | None:
        """The mixture in the rows' units, unless float32 is too coarse for it."""
        means, covariances = (
            (self.means_ - rows.centre) / rows.scale,
            self.covariances_ / rows.scale**2,
        )
        with np.errstate(over="ignore"):  # what overflows is not resolved
            scaled = KINDS[self.covariance_type](self.weights_, means, covariances)
        return scaled if em.is_resolved(scaled, self.reg_covar / rows.scale**2) else None

    def _check_fitted(self) -> None:
        if not hasattr(self, "means_"):
            raise InputError("this GaussianMixture is not fitted; call fit first")

    def _posteriors(self, x: ArrayLike) -> Iterator[tuple[Floats, Float64]]:
        self._check_fitted()
        x = as_matrix("x", x, columns=self.n_features_in_)
        parameters = self.weights_, self.means_, self.covariances_
        rows = em.Rows(x, self.weights_ @ self.means_, math.sqrt(self.covariances_.max()))
        # Factorising takes longer than scoring a few rows, so it is kept until a value changes.
        if not (self._factorised and all(map(np.array_equal, self._factorised[0], parameters))):
            self._factorised = [array.copy() for array in parameters], self._scaled(rows)
        done, gaussians = 0, self._factorised[1]
        for _, shares, log_totals in (
            em.expectations(gaussians, rows, 0, len(x)) if gaussians else ()
        ):
            if not log_totals.min() > em.CLIPPED_LOG_LIKELIHOOD:
                break
            yield shares[:, : len(self.weights_)], log_totals - x.shape[1] * math.log(rows.scale)
            done += len(shares)
        if done < len(x):
            mixture = self._precise()
            yield from map(mixture.posteriors, mixture.blocks(x[done:]))

    def score_samples(self, x: ArrayLike) -> Float64:
        """The log likelihood of each row."""
        return np.concatenate([scores for _, scores in self._posteriors(x)])

    def score(self, x: ArrayLike, y: None = None) -> float:
        """The mean log likelihood."""
        return float(self.score_samples(x).mean())

    def predict_proba(self, x: ArrayLike) -> Float64:
        """Each component's responsibility for each row."""
        return np.concatenate([shares.astype(np.float64) for shares, _ in self._posteriors(x)])

    def predict(self, x: ArrayLike) -> Int64:
        """The likeliest component of each row."""
        return np.concatenate([shares.argmax(axis=1) for shares, _ in self._posteriors(x)])


def _progress_of(mixture: Any) -> dict[str, Any]:
    """How far EM came. A mixture whose parameters were set by hand has none of this."""
    return {name: getattr(mixture, name) for name in _PROGRESS if hasattr(mixture, name)}
