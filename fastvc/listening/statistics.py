"""Intervals and exact tests whose unit is the listener, since one person's answers are alike."""

import math
from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from fastvc.errors import import_extra

CONFIDENCE = 0.95
UNBOUNDED = -math.inf, math.inf


class Estimate(NamedTuple):
    """A value and its 95% confidence interval. NaN stands for too few listeners."""

    value: float
    low: float
    high: float


def ratio_estimate(
    totals: Sequence[float], counts: Sequence[int], limits: tuple[float, float] = UNBOUNDED
) -> Estimate:
    """r = sum(totals) / sum(counts), from one total and one count for each of n listeners.

    The interval is r +- t(n - 1) * sd(totals - r * counts) / (mean(counts) * sqrt(n)), cut to
    `limits`. With equal counts, that is Student's interval of the listeners' own ratios.
    """
    y, x, n = np.array(totals, float), np.array(counts, float), len(totals)
    ratio = float(y.sum() / x.sum()) if n else math.nan
    if n < 2:
        return Estimate(ratio, math.nan, math.nan)
    quantile = import_extra("scipy.special", "listen").stdtrit(n - 1, (1 + CONFIDENCE) / 2)
    margin = float(quantile * np.std(y - ratio * x, ddof=1) / (x.mean() * math.sqrt(n)))
    return Estimate(ratio, max(ratio - margin, limits[0]), min(ratio + margin, limits[1]))


def mean_estimate(values: Sequence[Fraction], limits: tuple[float, float] = UNBOUNDED) -> Estimate:
    return ratio_estimate(list(map(float, values)), [1] * len(values), limits)


def sign_flip_p(differences: Sequence[int]) -> float:
    """The exact two-sided p of the sum, if each difference is as likely to have either sign.

    >>> sign_flip_p([3, 1, 2, 5, 4])
    0.0625
    """
    if not differences:
        return math.nan
    tail = min(sum(d for d in differences if d > 0), sum(-d for d in differences if d < 0))
    chances = np.zeros(tail + 1)  # of each sum of the positive ones, up to the tail's end
    chances[0] = 1
    for size in map(abs, filter(None, differences)):
        chances[size:] += chances[:-size].copy()
        chances /= 2
    return min(1.0, 2 * float(chances.sum()))


def signed_rank_p(differences: Sequence[Fraction]) -> float:
    """Wilcoxon's signed-rank test, exact even with ties, which fractions keep from rounding."""
    sizes = sorted(abs(d) for d in differences if d)
    last = {size: rank for rank, size in enumerate(sizes, 1)}
    first = {size: rank for rank, size in reversed(list(enumerate(sizes, 1)))}
    # Twice the mean rank of a tie is whole.
    return sign_flip_p(
        [(first[abs(d)] + last[abs(d)]) * (1 if d > 0 else -1) if d else 0 for d in differences]
    )


def holm(p_values: Sequence[float]) -> list[float]:
    """Adjust for testing all of these at once. NaN is no test, and stays.

    >>> holm([0.04, 0.01, 0.5])
    [0.08, 0.03, 0.5]
    """
    adjusted, highest = list(p_values), 0.0
    ranked = sorted((p, n) for n, p in enumerate(p_values) if not math.isnan(p))
    for rank, (p, n) in enumerate(ranked):
        adjusted[n] = highest = min(1.0, max(highest, p * (len(ranked) - rank)))
    return adjusted
