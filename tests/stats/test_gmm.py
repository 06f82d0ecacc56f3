import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import sklearn.mixture
from hypothesis import given
from hypothesis import strategies as st
from scipy import special, stats

from fastvc import GaussianMixture, InputError
from fastvc.stats.gmm import ConvergenceWarning
from fastvc.stats.regression import ConditionalGaussians

kinds = pytest.mark.parametrize("kind", ["full", "diag"])


def blobs(rows, dims, count=3, seed=0, distance=2.0):
    rng = np.random.default_rng(seed)
    labels = rng.integers(count, size=rows)
    shapes = np.eye(dims) + 0.3 * rng.normal(size=(count, dims, dims)) / dims**0.5
    return distance * rng.normal(size=(count, dims))[labels] + np.einsum(
        "nd,nde->ne", rng.normal(size=(rows, dims)), shapes[labels]
    )


@kinds
@given(dims=st.integers(1, 35), count=st.integers(1, 19), seed=st.integers(0, 99))
def test_densities_agree_with_scipy(kind, dims, count, seed):
    x = blobs(301, dims, seed=seed)
    gmm = GaussianMixture(count, covariance_type=kind, max_iter=2, tol=0, reg_covar=0.01).fit(x)
    components = zip(gmm.means_, gmm.covariances_, strict=True)
    joint = (
        np.log(gmm.weights_)
        + np.array([stats.multivariate_normal(m, c).logpdf(x) for m, c in components]).T
    )
    np.testing.assert_allclose(gmm.score_samples(x), special.logsumexp(joint, axis=1), atol=2e-3)
    np.testing.assert_allclose(gmm.predict_proba(x), special.softmax(joint, axis=1), atol=1e-3)


@kinds
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_steps_agree_with_scikit_learn(kind):
    x = blobs(20_000, 18, distance=0.7)
    ours = GaussianMixture(5, covariance_type=kind, max_iter=1, tol=0, warm_start=True).fit(x)
    precisions = np.linalg.inv(ours.covariances_) if kind == "full" else 1 / ours.covariances_
    theirs = sklearn.mixture.GaussianMixture(
        5,
        covariance_type=kind,
        max_iter=8,
        tol=0,
        weights_init=ours.weights_,
        means_init=ours.means_,
        precisions_init=precisions,
    ).fit(x)
    ours.max_iter = 8
    ours.fit(x)
    for name in ("weights_", "means_", "covariances_", "precisions_cholesky_", "lower_bound_"):
        np.testing.assert_allclose(getattr(ours, name), getattr(theirs, name), atol=2e-3)
    assert np.mean(ours.predict(x) == theirs.predict(x)) > 0.999


@kinds
def test_the_seed_decides_and_threads_do_not(kind):
    x = blobs(30_000, 4, count=9)

    def means(seed, executor=None):
        return (
            GaussianMixture(6, covariance_type=kind, max_iter=3, tol=0, random_state=seed)
            .fit(x, executor=executor)
            .means_
        )

    with ThreadPoolExecutor(3) as pool:
        np.testing.assert_array_equal(means(1), means(1, pool))
    assert not np.allclose(means(1), means(2))


@kinds
@pytest.mark.parametrize(
    "spoil",
    [
        lambda x: (x + 1e5).astype(np.float32),
        lambda x: np.repeat(x[:2], 200, axis=0),
        lambda x: np.c_[x, np.full(len(x), 7.0)],
        lambda x: np.c_[x, x] * 1e4,
        lambda x: x * [1e-3, 1, 1e6],
        np.zeros_like,
    ],
    ids=[
        "far from zero",
        "two distinct rows",
        "constant column",
        "collinear",
        "mixed units",
        "zeros",
    ],
)
def test_awkward_data_gives_a_usable_model(kind, spoil):
    x = spoil(blobs(600, 3))
    gmm = GaussianMixture(4, covariance_type=kind, max_iter=10, tol=0).fit(x)
    assert (np.linalg.eigvalsh(gmm.covariances_) if kind == "full" else gmm.covariances_).min() > 0
    assert np.isfinite(gmm.score_samples(x)).all()
    np.testing.assert_allclose(
        gmm.weights_ @ gmm.means_, x.mean(axis=0, dtype=float), atol=1e-3 * (1 + x.std())
    )


def test_ten_million_rows_need_little_memory():
    x = np.tile(blobs(10_000, 4, distance=9).astype(np.float32), (1000, 1))
    tracemalloc.start()
    gmm = GaussianMixture(3, covariance_type="diag", max_iter=1, tol=0).fit(x)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < x.nbytes / 8
    np.testing.assert_allclose(gmm.weights_, 1 / 3, atol=0.02)


def test_scikit_learn_can_clone_it():
    x, gmm = blobs(300, 2, distance=9), GaussianMixture(3, covariance_type="diag")
    twin = sklearn.clone(gmm).set_params(n_components=2)
    assert twin.get_params() == gmm.get_params() | {"n_components": 2}
    assert set(twin.fit_predict(x)) == {0, 1}


def test_errors_and_warnings():
    x = blobs(50, 2)
    with pytest.warns(ConvergenceWarning):
        GaussianMixture(3, max_iter=1).fit(x)
    for bad, message in [(x[:2], "at least 3 rows"), (x[:, 0], "reshape"), (x * np.nan, "NaN")]:
        with pytest.raises(InputError, match=message):
            GaussianMixture(3).fit(bad)
    with pytest.raises(InputError, match="not fitted"):
        GaussianMixture().score(x)
    with pytest.raises(InputError, match="2 columns"):
        GaussianMixture().fit(x).score(x[:, :1])


@pytest.mark.parametrize(
    ("dims", "deciding"), [(1, None), (3, None), (16, None), (20, np.r_[:9, 11:20])]
)
def test_regression_agrees_with_the_formula(dims, deciding):
    z = blobs(2000, 2 * dims, distance=dims**-0.5) + 100  # they overlap, so the shares matter
    gmm, x = GaussianMixture(3).fit(z), z[:200, :dims]
    columns = np.arange(dims) if deciding is None else deciding
    log_densities, predictions = [], []
    for weight, mean, covariance in zip(gmm.weights_, gmm.means_, gmm.covariances_, strict=True):
        marginal = stats.multivariate_normal(mean[columns], covariance[np.ix_(columns, columns)])
        log_densities.append(np.log(weight) + marginal.logpdf(x[:, columns]))
        slopes = np.linalg.solve(covariance[:dims, :dims], covariance[:dims, dims:])
        predictions.append(mean[dims:] + (x - mean[:dims]) @ slopes)
    expected = np.einsum("kn,knd->nd", special.softmax(log_densities, axis=0), predictions)
    mixture = ConditionalGaussians(gmm.weights_, gmm.means_, gmm.covariances_, deciding)
    found = mixture.predict(x)[0]
    np.testing.assert_allclose(found, expected, atol=0.1)  # components under 1% are left out
    assert np.median(np.abs(found - expected)) < 1e-3


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("kind", ["full", "diag", "tied", "spherical"])
def test_a_mixture_comes_from_scikit_learn(kind, dtype):
    x = blobs(500, 4).astype(dtype)
    theirs = sklearn.mixture.GaussianMixture(3, covariance_type=kind, random_state=0).fit(x)
    ours = GaussianMixture.from_sklearn(theirs)
    np.testing.assert_allclose(ours.score_samples(x), theirs.score_samples(x), atol=1e-3)
    np.testing.assert_allclose(ours.predict_proba(x), theirs.predict_proba(x), atol=1e-4)
    assert ours.set_params(warm_start=True).fit(x).score(x) > theirs.score(x) - 1e-4


@kinds
def test_a_mixture_goes_to_scikit_learn(kind):
    x, rng = blobs(500, 4), np.random.default_rng(0)
    ours = GaussianMixture(3, covariance_type=kind, random_state=rng, warm_start=True).fit(x)
    theirs = ours.to_sklearn()
    np.testing.assert_allclose(theirs.score_samples(x), ours.score_samples(x), atol=1e-3)
    precisions = np.linalg.inv(ours.covariances_) if kind == "full" else 1 / ours.covariances_
    np.testing.assert_allclose(theirs.precisions_, precisions, atol=1e-9)
    np.testing.assert_allclose(theirs.sample(5000)[0].mean(axis=0), x.mean(axis=0), atol=0.2)
    assert theirs.fit(x).n_iter_ <= 2


def test_only_fitted_mixtures_move():
    with pytest.raises(InputError, match="not fitted"):
        GaussianMixture().to_sklearn()
    bayesian = sklearn.mixture.BayesianGaussianMixture().fit(blobs(50, 2))
    for other in sklearn.mixture.GaussianMixture(), bayesian, None:
        with pytest.raises(InputError, match="expected a fitted"):
            GaussianMixture.from_sklearn(other)


def test_scores_follow_a_change_of_the_parameters():
    x = blobs(200, 3)
    gmm = GaussianMixture(2).fit(x)
    before = gmm.score_samples(x)
    gmm.means_ += 5
    np.testing.assert_allclose(gmm.score_samples(x + 5), before, atol=1e-4)
    gmm.covariances_ *= 4
    assert gmm.score(x + 5) == pytest.approx(gmm.to_sklearn().score(x + 5), abs=1e-4)
