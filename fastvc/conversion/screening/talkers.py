"""Grouping phrases by their talker."""

from itertools import combinations

import numpy as np

from fastvc.arrays import Float64, Int64, Mask
from fastvc.conversion.screening.phrases import N_SOUND_AXES, Voices

_SEMITONES_PER_UNIT = 4.0
_LEAST_DISTANCE, _LEAST_CONTRAST = 1.9, 1.5  # between two talkers
_CONTRAST_SEMITONES = 8.0  # a difference in pitch that counts as a contrast of 1
_CHANCE_FACTOR = 3.0  # groups that were chosen to differ lie further apart than random ones
_LEAST_PHRASES = 3
_RIDGE = 0.1
_HALVINGS, _ROUNDS = 3, 4


def _centres(points: Float64, weights: Int64, groups: Int64) -> Float64:
    shares = (groups == np.arange(groups.max() + 1)[:, None]) * weights
    return shares @ points / shares.sum(axis=1, keepdims=True)


def _renumbered(groups: Int64) -> Int64:
    return np.unique(groups, return_inverse=True)[1]


def _settled(points: Float64, weights: Int64, groups: Int64) -> Int64:
    """A few rounds of weighted k-means."""
    for _ in range(_ROUNDS):
        centres = _centres(points, weights, _renumbered(groups))
        groups = (np.square(centres).sum(axis=1) - 2 * points @ centres.T).argmin(axis=1)
    return _renumbered(groups)


def _halved(points: Float64, weights: Int64, groups: Int64) -> Int64:
    """Cut each group across its longest axis."""
    offsets, halves = points - _centres(points, weights, groups)[groups], 2 * groups
    for group in range(groups.max() + 1):
        own = groups == group
        axis = np.linalg.eigh(offsets[own].T * weights[own] @ offsets[own])[1][:, -1]
        halves[own] += offsets[own] @ axis > 0
    return _settled(points, weights, halves)


def _contrast(voices: Voices, ours: Mask, theirs: Mask) -> float:
    """How far two groups differ in what no microphone changes: pitch, and each sound's own shape.

    The shapes' difference is measured twice, on alternate phrases, so that chance averages out.
    """

    def slopes(phrases: Mask, start: int) -> Float64:
        own = np.flatnonzero(phrases)[start::2]
        gram, products = np.hsplit(voices.moments[own].sum(axis=0), [N_SOUND_AXES])
        return np.linalg.solve(
            gram + _RIDGE * voices.counts[own].sum() * np.eye(len(gram)), products
        )

    shapes = np.vdot(*(slopes(ours, start) - slopes(theirs, start) for start in (0, 1)))
    semitones = 12 * np.log2(np.median(voices.f0_hz[ours]) / np.median(voices.f0_hz[theirs]))
    return float(shapes + (semitones / _CONTRAST_SEMITONES) ** 2)


def _nearest_alike(voices: Voices, points: Float64, groups: Int64) -> tuple[int, int] | None:
    """Of the pairs of groups that may be one talker's, the one that is cheapest to merge."""
    weights = voices.counts
    centres = _centres(points, weights, groups)
    counts, totals = np.bincount(groups), np.bincount(groups, weights)
    scatter = weights @ np.square(points - centres[groups]).sum(axis=1)
    scatter /= max(len(points) - len(centres), 1)
    costs = {}
    for a, b in combinations(range(len(centres)), 2):
        squared, chance = np.square(centres[a] - centres[b]).sum(), 1 / totals[a] + 1 / totals[b]
        if (
            min(counts[a], counts[b]) < _LEAST_PHRASES
            or squared - _CHANCE_FACTOR * scatter * chance < _LEAST_DISTANCE**2
            or _contrast(voices, groups == a, groups == b) < _LEAST_CONTRAST
        ):
            costs[a, b] = squared / chance
    return min(costs, key=costs.__getitem__, default=None)


def group_by_talker(voices: Voices) -> Int64:
    """Each phrase's talker, from 0.

    The phrases are cut into too many groups, which are merged until all lie far apart. One cut
    in two would miss a talker who says little, or would part the main talker's sessions.
    """
    points = np.c_[12 * np.log2(voices.f0_hz) / _SEMITONES_PER_UNIT, voices.residuals]
    weights, groups = voices.counts, np.zeros(len(points), np.int64)
    for _ in range(_HALVINGS):
        groups = _halved(points, weights, groups)
    while pair := _nearest_alike(voices, points, groups):
        groups = _settled(points, weights, np.where(groups == pair[1], pair[0], groups))
    return groups
