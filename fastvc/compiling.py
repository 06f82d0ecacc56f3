"""Compiling every kernel ahead of time."""

import numpy as np

from fastvc.conversion.training import train
from fastvc.stats.histogram import HistogramEqualizer
from fastvc.verification.training import train_verifier

_RATE = 16_000


def _buzz(f0_hz: float, seed: int) -> tuple[np.ndarray, int]:
    """Twelve seconds of a gliding, throbbing sawtooth, which passes for a voice."""
    times = np.arange(12 * _RATE) / _RATE
    phases = np.cumsum(f0_hz * (1 + 0.1 * np.sin(3 * times))) / _RATE
    noise = np.random.default_rng(seed).normal(0, 0.003, times.size)
    return (0.2 + 0.15 * np.sin(20 * times)) * (phases % 1 - 0.5) + noise, _RATE


def warmup() -> None:
    """Fill the compile cache, so that no later process has to compile. For container images."""
    low, high = _buzz(120, 0), _buzz(200, 1)
    converters = (
        train([low], [high], parallel=True),
        train([low], [high], pitch="triframe", timbre=False),
        train(None, [high]),
    )
    for converter in converters:
        converter.convert(*low)
        converter.stream(_RATE)
    train_verifier([low, high, low], n_mixtures=4)
    HistogramEqualizer().fit([0, 1], [0, 1]).transform([0.5])
