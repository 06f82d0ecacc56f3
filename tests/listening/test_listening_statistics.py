import math
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from fastvc.listening.statistics import (
    holm,
    mean_estimate,
    ratio_estimate,
    sign_flip_p,
    signed_rank_p,
)

DIFFERENCES = st.lists(st.integers(-6, 6), min_size=2, max_size=9)


def scipy_sign_flip_p(values):
    return stats.permutation_test([values], np.sum, permutation_type="samples").pvalue


@given(DIFFERENCES)
def test_the_sign_flip_test_agrees_with_scipy(differences):
    assert sign_flip_p(differences) == pytest.approx(scipy_sign_flip_p(differences))


@pytest.mark.parametrize(("wins", "losses"), [(9, 1), (5, 5), (0, 7), (560, 640)])
def test_with_one_answer_each_it_is_the_binomial_test(wins, losses):
    expected = stats.binomtest(wins, wins + losses).pvalue
    assert sign_flip_p([1] * wins + [-1] * losses + [0] * 3) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("differences", "method"),
    [
        ([1, -1, 2, 2, 0, 3, 3], stats.PermutationMethod()),
        ([n if n % 3 else -n for n in range(1, 41)], "exact"),
    ],
)
def test_the_signed_rank_test_agrees_with_scipy(differences, method):
    expected = stats.wilcoxon(differences, method=method).pvalue
    assert signed_rank_p([Fraction(d, 5) for d in differences]) == pytest.approx(expected)


def test_equal_counts_give_students_interval():
    totals = np.array([12, 17, 9, 20, 14])
    expected = stats.ttest_1samp(totals / 5, 0).confidence_interval()
    assert ratio_estimate(totals, [5] * 5) == pytest.approx((2.88, *expected))


def test_intervals_hold_their_level_when_listeners_differ():
    random, hits = np.random.default_rng(0), 0
    for _ in range(1000):
        counts = random.integers(10, 31, 19)
        _, low, high = ratio_estimate(random.binomial(counts, random.beta(2, 3, 19)), counts)
        hits += low < 2 / 5 < high
    assert 925 < hits < 970


def test_too_few_listeners_give_no_figure():
    assert mean_estimate([Fraction(3)]) == pytest.approx((3, math.nan, math.nan), nan_ok=True)
    assert np.isnan([*mean_estimate([]), sign_flip_p([]), signed_rank_p([])]).all()
    assert mean_estimate([Fraction(5), Fraction(4)], (1, 5)) == (4.5, 1, 5)


def test_holm_keeps_the_order_and_skips_missing_tests():
    adjusted = holm([0.03, math.nan, 0.01, 0.011, 0.9])
    assert adjusted == pytest.approx([0.06, math.nan, 0.04, 0.04, 0.9], nan_ok=True)
