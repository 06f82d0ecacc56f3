import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from scipy.special import logsumexp, softmax

from fastvc.kernels.stats.verification import STEP, TOP
from fastvc.stats.histogram import match_reference
from fastvc.verification.mixtures import RELEVANCE, Background, Speakers


def mixture(rng, count, dims):
    return (
        rng.dirichlet(np.full(count, 5)),
        rng.normal(0, 2, (count, dims)),
        rng.uniform(0.5, 2, (count, dims)),
    )


def log_joint(x, weights, means, variances):
    return np.log(weights) + stats.norm.logpdf(x[:, None], means, variances**0.5).sum(axis=2)


@given(st.integers(1, 70), st.integers(1, 20), st.integers(1, 70), st.integers(1, 40))
def test_ratios_are_those_of_the_top_components(count, dims, n_speakers, frames):
    rng = np.random.default_rng(count)
    weights, means, variances = mixture(rng, count, dims)
    x = rng.normal(0, 2, (frames, dims)).astype(np.float32)
    shifts = rng.integers(-20, 20, (n_speakers, count, dims), np.int8)
    background, base = (
        Background(weights, means, variances),
        log_joint(x, weights, means, variances),
    )
    shares = softmax(base, axis=1)
    is_top = (shares >= np.sort(shares)[:, -min(TOP, count), None]) & (shares > 0.002)
    expected = [
        logsumexp(log_joint(x, weights, means + d * STEP * variances**0.5, variances), 1, is_top)
        - logsumexp(base, 1, is_top)
        for d in shifts
    ]
    found = background.log_ratios([background.align(x)], Speakers(list(shifts)))
    np.testing.assert_allclose(found, np.mean(expected, axis=1), atol=2e-3)


def test_adaptation_is_map_of_the_means():
    rng = np.random.default_rng(0)
    weights, means, variances = mixture(rng, 8, 3)
    x = rng.normal(0.5, 2, (300, 3)).astype(np.float32)
    shares = softmax(log_joint(x, weights, means, variances), axis=1)
    expected = (shares.T @ x + RELEVANCE * means) / (shares.sum(axis=0)[:, None] + RELEVANCE)
    shifts = Background(weights, means, variances).adapt([x[:100], x[100:]], copies=1)
    np.testing.assert_allclose(shifts * STEP, (expected - means) / variances**0.5, atol=0.51 * STEP)


@pytest.mark.parametrize(
    ("name", "reference"),
    [
        ("gaussian", stats.norm()),
        ("uniform", stats.uniform(-3, 6)),
        ("beta", stats.beta(0.5, 0.5)),
        ("laplacian", stats.laplace(0, 0.5)),
    ],
)
def test_histogram_normalisation_follows_ranks_and_keeps_ties(name, reference):
    x = np.random.default_rng(0).exponential(size=(200, 3)).astype(np.float32)
    x[:70], x[:, 2] = -5, 1
    expected = reference.ppf((stats.rankdata(x, axis=0) - 0.5) / len(x))
    found = match_reference(x, name)
    np.testing.assert_allclose(found, expected, atol=1e-5)
    assert (found[:70] == found[0]).all()
