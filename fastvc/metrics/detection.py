"""How well scores tell target trials from impostor trials."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from fastvc.arrays import Float64
from fastvc.errors import InputError
from fastvc.stats.checks import as_numbers

TARGET_PRIOR = 0.01
_RESAMPLES = 1000
_MAX_THRESHOLDS = 1000  # for the intervals; the estimates use every score


class Detection(NamedTuple):
    """Shares from 0 to 1, with 95% intervals."""

    eer: float
    eer_interval: tuple[float, float]
    min_dcf: float
    min_dcf_interval: tuple[float, float]


def _checked(targets: ArrayLike, impostors: ArrayLike) -> tuple[Float64, Float64]:
    a = as_numbers("targets", targets).astype(np.float64).ravel()
    b = as_numbers("impostors", impostors).astype(np.float64).ravel()
    if not (a.size and b.size):
        raise InputError(f"both kinds of trial are needed; got {a.size} target, {b.size} impostor")
    if np.isnan(a).any() or np.isnan(b).any():
        raise InputError("a score is NaN; give a refused trial minus infinity")
    return a, b


def _error_counts(
    targets: Float64, impostors: Float64, thresholds: Float64
) -> tuple[Float64, Float64]:
    """Misses and false accepts, when scores above each threshold are accepted."""
    misses = np.searchsorted(np.sort(targets), thresholds, "right")
    passes = impostors.size - np.searchsorted(np.sort(impostors), thresholds, "right")
    return misses.astype(np.float64), passes.astype(np.float64)


def error_rates(targets: ArrayLike, impostors: ArrayLike) -> tuple[Float64, Float64]:
    """The DET curve: miss and false-accept rates as the threshold rises.

    A score of minus infinity, as for a refused clip, is rejected at every threshold.
    """
    a, b = _checked(targets, impostors)
    misses, passes = _error_counts(a, b, np.unique(np.r_[-np.inf, a, b]))
    return misses / a.size, passes / b.size


def _equal_error(misses: Float64, passes: Float64) -> float:
    gaps = misses - passes
    after = int(np.argmax(gaps >= 0))
    if after == 0:
        return float(misses[0])
    return float(np.interp(0, gaps[after - 1 : after + 1], misses[after - 1 : after + 1]))


def _least_cost(misses: Float64, passes: Float64) -> float:
    return float(np.min(misses + (1 - TARGET_PRIOR) / TARGET_PRIOR * passes))


def eer(targets: ArrayLike, impostors: ArrayLike) -> float:
    """The equal error rate, from 0 to 1.

    >>> eer([1, 3, 4, 5], [-1, 0, 0.5, 2])
    0.25
    """
    return _equal_error(*error_rates(targets, impostors))


def min_dcf(targets: ArrayLike, impostors: ArrayLike) -> float:
    """The least detection cost at a target prior of 1% and equal costs. Rejecting all costs 1."""
    return _least_cost(*error_rates(targets, impostors))


def detection(by_speaker: list[tuple[Float64, Float64]]) -> Detection:
    """From each speaker's target and impostor scores.

    A speaker's trials succeed or fail together, so the bootstrap draws speakers, not trials.
    """
    targets, impostors = _checked(*map(np.concatenate, zip(*by_speaker, strict=True)))
    finite = np.sort(targets[targets > -np.inf])
    finite = finite[:: finite.size // _MAX_THRESHOLDS + 1]
    thresholds = np.unique(np.r_[-np.inf, np.nextafter(finite, -np.inf), finite, np.inf])
    counts = np.array([_error_counts(*scores, thresholds) for scores in by_speaker])
    sizes = np.array([[scores.size for scores in pair] for pair in by_speaker])
    count = len(by_speaker)
    draws = np.random.default_rng(0).multinomial(count, np.full(count, 1 / count), _RESAMPLES)
    draws = draws[(draws @ sizes).all(axis=1)].astype(np.float64)
    curves = np.tensordot(draws, counts, 1) / (draws @ sizes)[:, :, None]
    low, high = np.quantile(
        [(_equal_error(*curve), _least_cost(*curve)) for curve in curves], [0.025, 0.975], axis=0
    ).tolist()
    return Detection(
        eer(targets, impostors), (low[0], high[0]), min_dcf(targets, impostors), (low[1], high[1])
    )
