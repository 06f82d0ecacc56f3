"""Markers, outliers and offsets that float32 cannot hold beside the data's detail."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn import mixture

from fastvc import GaussianMixture, HistogramEqualizer, dtw, mfcc, nearest_neighbors
from fastvc.stats import precise_em


def log_f0(frames, seed=0, voiced_share=0.6):
    """As HTS writes it, in runs of ten frames."""
    rng = np.random.default_rng(seed)
    is_voiced = (rng.random(frames // 10) < voiced_share).repeat(10)
    return np.where(is_voiced, rng.normal(5, 0.2, frames), -1e10)[:, None]


def clusters(rows, seed=0):
    rng = np.random.default_rng(seed)
    return rng.normal(np.array([[0.0, 0], [10, 0], [0, 10]])[rng.integers(3, size=rows)])


def with_row(x, value):
    return np.insert(x, len(x) // 3 + 1, value, axis=0)


CASES = {
    "log F0": (2, log_f0(3000)),
    "log F0 in float32": (2, log_f0(3000).astype(np.float32)),
    "mostly unvoiced": (2, log_f0(3000, voiced_share=0.1)),
    "log F0 beside features": (2, np.c_[log_f0(3000), clusters(3000)]),
    "one row at 1e4": (4, with_row(clusters(3000), 1e4)),
    "one row at 1e6": (4, with_row(clusters(3000), 1e6)),
    "one row in more than a sample": (4, with_row(clusters(60_000), 1e6)),
    "one row at 1e36": (4, with_row(clusters(3000), 1e36)),
    "one row and no component for it": (1, with_row(clusters(3000), 1e6)),
    "far clusters": (6, np.r_[clusters(1500), clusters(1500, 1) + 1e7]),
    "an offset": (3, clusters(3000) + 1e12),
}


def textbook_fit(x, labels, kind):
    """The weights, means and covariances of a partition."""
    groups = [x[labels == k] for k in np.unique(labels)]
    covariances = [np.atleast_2d(np.cov((g - g[0]).T, bias=True)) for g in groups]
    covariances = np.array(covariances) + 1e-6 * np.eye(x.shape[1])
    if kind == "diag":
        covariances = covariances.diagonal(axis1=1, axis2=2)
    return (
        [len(g) / len(x) for g in groups],
        [g[0] + (g - g[0]).mean(0) for g in groups],
        covariances,
    )


@pytest.mark.parametrize("kind", ["full", "diag"])
@pytest.mark.parametrize("case", CASES)
def test_mixtures_find_the_true_clusters(case, kind):
    count, x = CASES[case]
    ours, x = GaussianMixture(count, covariance_type=kind).fit(x), x.astype(np.float64)
    labels = ours.predict(x)
    assert np.unique(labels).size == count
    weights, means, covariances = textbook_fit(x, labels, kind)
    np.testing.assert_allclose(ours.weights_, weights, rtol=1e-3)
    np.testing.assert_allclose(ours.means_, means, rtol=1e-14, atol=1e-2)
    np.testing.assert_allclose(ours.covariances_, covariances, rtol=1e-3, atol=1e-7)
    if count > 1 and "features" not in case:
        assert ours.covariances_.max() < 1.3  # no two clusters were merged


@pytest.mark.parametrize("case", ["log F0", "one row at 1e6", "one row in more than a sample"])
def test_mixtures_match_scikit_learn(case):
    count, x = CASES[case]
    ours, theirs = GaussianMixture(count).fit(x), mixture.GaussianMixture(count, random_state=0)
    assert ours.score(x) == pytest.approx(theirs.fit(x).score(x), abs=1e-3)
    copied = GaussianMixture.from_sklearn(theirs)
    np.testing.assert_allclose(copied.score_samples(x), theirs.score_samples(x), atol=1e-3)
    copied.set_params(warm_start=True).fit(x)
    np.testing.assert_allclose(copied.means_, theirs.means_, atol=1e-2)


def test_far_rows_get_their_exact_scores():
    ours, x = GaussianMixture(3).fit(clusters(900)), with_row(clusters(30_000), -1e12)
    theirs = ours.to_sklearn()
    np.testing.assert_allclose(ours.score_samples(x), theirs.score_samples(x), rtol=1e-4)
    np.testing.assert_array_equal(ours.predict(x), theirs.predict(x))


@pytest.mark.parametrize("kind", ["full", "diag"])
def test_ordinary_data_stays_in_float32(kind, monkeypatch):
    monkeypatch.delattr(precise_em, "Mixture")
    x = np.c_[clusters(20_000) * [1, 100] + 1e6, np.ones(20_000)]
    assert GaussianMixture(3, covariance_type=kind).fit(x).predict(x).max() == 2


def least_total(distances):
    totals = np.full(np.add(distances.shape, 1), np.inf)
    totals[0, 0] = 0
    for (i, j), distance in np.ndenumerate(distances):
        totals[i + 1, j + 1] = distance + min(totals[i, j], totals[i, j + 1], totals[i + 1, j])
    return totals[-1, -1]


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (log_f0(150), log_f0(180, 1)),
        (log_f0(150).astype(np.float32), log_f0(180, 1).astype(np.float32)),
        (log_f0(300, 2, 0.1), log_f0(300, 3, 0.1)),
        (np.c_[log_f0(150), clusters(150)], np.c_[log_f0(180, 1), clusters(180, 1)]),
        (with_row(clusters(150), 1e10), clusters(180, 1)),
        (clusters(150) + 1e12, clusters(180, 1) + 1e12),
    ],
)
def test_dtw_finds_the_best_path(first, second):
    distances = cdist(first, second)
    assert distances[dtw(first, second)].sum() - least_total(distances) < 0.01


@pytest.mark.parametrize("case", CASES)
def test_neighbours_are_exact(case):
    points, queries = CASES[case][1][:3000], CASES[case][1][-1500:] + 0.01
    wanted = cdist(queries, points, "sqeuclidean").argmin(axis=1)
    np.testing.assert_array_equal(nearest_neighbors(queries, points), wanted)


@pytest.mark.parametrize("far", [[-1e10] * 2000, [1e6], [-1e10, 1e10]])
@pytest.mark.parametrize("side", ["source", "target", "both"])
def test_the_equaliser_maps_the_rest_as_it_would_alone(far, side):
    values = np.random.default_rng(0).normal(5, 0.2, 3000)
    near = np.clip(far, values.min() - 0.01, values.max() + 0.01)
    source = np.r_[values, near if side == "target" else far]
    target = np.r_[2 * values, 2 * near if side == "source" else far]
    usual = values[np.abs(values - 5) < 0.4]
    mapped = HistogramEqualizer().fit(source, target).transform(usual)
    np.testing.assert_allclose(mapped, 2 * usual, atol=0.02)


def test_speech_with_digital_silence_stays_in_float32(sentence, monkeypatch):
    monkeypatch.delattr(precise_em, "Mixture")
    x = mfcc(np.r_[sentence, np.zeros(16_000)], 16_000)
    assert GaussianMixture(8, covariance_type="diag").fit(x).covariances_.min() < 2e-6
