"""Pairing the frames of two readings of one sentence."""

import numpy as np

from fastvc.arrays import Floats, Int64
from fastvc.stats.dtw import pair_readings

STRIDE = 2  # 10 ms is fine enough for a path, and takes a quarter of the time


def align_readings(source: Floats, target: Floats) -> tuple[Int64, Int64]:
    """A path through every frame of both, pauses included."""
    frames = np.arange(0, len(source), STRIDE), np.arange(0, len(target), STRIDE)
    path = pair_readings(source, target, frames, is_evened=True)
    i, j = (np.add.outer(side, range(STRIDE)).ravel() for side in path)
    return i.clip(max=len(source) - 1), j.clip(max=len(target) - 1)
