"""Objective measures of converted speech."""

from fastvc.metrics.detection import eer, error_rates, min_dcf
from fastvc.metrics.distances import (
    Features,
    Scores,
    align,
    compare,
    f0_correlation,
    f0_rmse_cents,
    mcd,
    voicing_error,
)
from fastvc.metrics.words import word_error_rate

__all__ = [
    "Features",
    "Scores",
    "align",
    "compare",
    "eer",
    "error_rates",
    "f0_correlation",
    "f0_rmse_cents",
    "mcd",
    "min_dcf",
    "voicing_error",
    "word_error_rate",
]
