import numpy as np
import pytest
from scipy.optimize import brentq
from sklearn.metrics import roc_curve

from fastvc.metrics.detection import detection, eer, min_dcf


@pytest.mark.parametrize("digits", [0, 6])
def test_error_rates_match_scikit_learn(digits):
    rng = np.random.default_rng(0)
    targets, impostors = rng.normal(3, 1, 300).round(digits), rng.normal(0, 1, 5000).round(digits)
    passes, hits, _ = roc_curve([1] * 300 + [0] * 5000, np.r_[targets, impostors])
    expected = brentq(lambda rate: 1 - rate - np.interp(rate, passes, hits), 0, 1)
    assert eer(targets, impostors) == pytest.approx(expected, abs=1e-6)
    assert min_dcf(targets, impostors) == pytest.approx(min(1 - hits + 99 * passes))


def test_intervals_widen_when_errors_belong_to_one_speaker():
    rng = np.random.default_rng(0)
    targets, impostors = np.sort(rng.normal(3, 1, 1000)), rng.normal(0, 1, (10, 500))
    clustered, mixed = (
        detection(list(zip(scores.reshape(10, -1), impostors, strict=True)))
        for scores in (targets, rng.permutation(targets))
    )
    assert mixed.eer_interval[0] < mixed.eer == clustered.eer < mixed.eer_interval[1]
    assert np.ptp(clustered.eer_interval) > 3 * np.ptp(mixed.eer_interval)
