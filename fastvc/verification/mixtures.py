"""The universal background model, and speakers as shifts of its means (Reynolds et al., 2000)."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from fastvc.arrays import Float32, Float64, Int8, Int64, aligned_zeros, round_up
from fastvc.kernels.stats import verification as kernels
from fastvc.kernels.stats.gmm import softmax_rows
from fastvc.kernels.stats.verification import PANEL, STEP, TOP
from fastvc.stats.gaussians import DiagonalGaussians

RELEVANCE = 16.0  # the frames that take a component halfway from the background to the speaker


class Clip(NamedTuple):
    """Features, with each frame's likeliest components and their shares."""

    x: Float32
    chosen: Int64
    weights: Float32


class Speakers:
    """Speakers' shifts, laid out so that the kernel scores a panel of them at once."""

    def __init__(self, shifts: Sequence[Int8]) -> None:
        self.count = len(shifts)
        panels = round_up(self.count, PANEL) // PANEL
        self.shifts = np.zeros((panels, *shifts[0].shape, PANEL), np.int8)
        self.half_norms = aligned_zeros(panels, len(shifts[0]), PANEL)
        for panel in range(panels):
            members = np.stack(shifts[panel * PANEL : (panel + 1) * PANEL])
            self.shifts[panel, ..., : len(members)] = members.transpose(1, 2, 0)
            squares = np.einsum("skd,skd->ks", members, members, dtype=np.int32)
            self.half_norms[panel, :, : len(members)] = 0.5 * STEP**2 * squares


class Background:
    def __init__(self, weights: Float64, means: Float64, variances: Float64) -> None:
        self.gaussians = DiagonalGaussians(weights, means, variances)
        self._means = means.astype(np.float32)
        self._scales = (variances**-0.5).astype(np.float32)

    def _shares(self, x: Float32) -> Float32:
        shares = np.empty((len(x), self.gaussians.constants.size), np.float32)
        self.gaussians.log_joint(x, shares)
        softmax_rows(shares, np.empty(len(x)))
        return shares

    def align(self, x: Float32) -> Clip:
        clip = Clip(x, np.empty((len(x), TOP), np.int64), np.empty((len(x), TOP), np.float32))
        kernels.choose_components(self._shares(x), clip.chosen, clip.weights)
        return clip

    def adapt(self, features: Iterable[Float32], copies: int) -> Int8:
        """MAP estimates of the means, as shifts. Each frame has come in this many `copies`."""
        gaussians, statistics = self.gaussians, self.gaussians.empty_statistics()
        for x in features:
            gaussians.add_statistics(x, self._shares(x), statistics)
        counts, means, _ = gaussians.moments(statistics, np.zeros(gaussians.dims))
        # Noisy copies of a frame are neither one observation nor independent ones.
        trust = counts / (counts + RELEVANCE * copies**0.5)
        steps = trust[:, None] * (means - gaussians.means) * self._scales / STEP
        return np.rint(steps).clip(-127, 127).astype(np.int8)

    def log_ratios(self, clips: Sequence[Clip], speakers: Speakers) -> Float64:
        """Each speaker's mean log-likelihood ratio against the background."""
        totals, out = np.zeros(speakers.count), aligned_zeros(len(speakers.shifts) * PANEL)
        for clip in clips:
            residuals = np.empty((len(clip.x), TOP, self.gaussians.dims), np.float32)
            kernels.sum_log_ratios(
                *clip,
                self._means,
                self._scales,
                speakers.shifts,
                speakers.half_norms,
                residuals,
                out,
            )
            totals += out[: speakers.count]
        return totals / sum(len(clip.x) for clip in clips)
