"""Moving a model to a speaker: MLLR, CSMAPLR (Yamagishi et al., 2009) and MAP."""

from collections.abc import Iterator, Sequence
from functools import reduce
from typing import NamedTuple, Self

import numpy as np

from fastvc.arrays import Float64, Floats, Int64
from fastvc.dsp.envelope import warping_matrix
from fastvc.stats import transforms
from fastvc.stats.moments import add_moments, empty_moments, split_moments
from fastvc.stats.transforms import Regression
from fastvc.stats.trees import sum_by_leaf
from fastvc.synthesis.aligner import DIMS
from fastvc.synthesis.model import StateTrees
from fastvc.synthesis.takes import N_CEPSTRA, STREAMS, Take

METHODS = "csmaplr+map", "csmaplr", "mllr+map", "mllr", "map"
_MAX_ROWS = 20_000
_MAX_DEPTH = 4
_PACES = 0.8, 1.2  # the least and the most of the new durations over the old
_WARPS = np.linspace(-0.2, 0.2, 21)


class Priors(NamedTuple):
    """In rows of data: the weight of each thing's prior, and the size of a regression class."""

    root: float
    child: float
    leaf: float
    least_rows: float


PRIORS = {
    "spectrum": Priors(3000, 10_000, 50, 500),
    "pitch": Priors(300, 1000, 200, 1000),
    "aperiodicity": Priors(300, 1000, 50, 500),
    "duration": Priors(2000, 6000, 100, 200),
}


class _Data(NamedTuple):
    """A speaker's frames beside their states' Gaussians, each of shape (rows, windows, dims)."""

    x: Floats
    means: Floats
    precisions: Floats
    weights: Floats

    @classmethod
    def of(cls, stream: StateTrees, name: str, takes: Sequence[Take]) -> Self:
        parts = []
        stride = sum(len(take.values[name]) for take in takes) // _MAX_ROWS + 1
        for take in takes:
            x, weights, lengths = take.observations(name)
            weights *= take.relevance(name)
            rows = np.flatnonzero(weights)[::stride]
            states = np.arange(lengths.size).repeat(lengths)[rows]
            means, variances, _ = stream.predict(take.contexts)
            parts.append((x[rows], means[states], 1 / variances[states], stride * weights[rows]))
        *arrays, weights = map(np.concatenate, zip(*parts, strict=True))
        x, means, precisions = (a.reshape(len(a), -1, STREAMS[name].dims) for a in arrays)
        return cls(x, means, precisions, weights)

    def mean(self, frames: Floats) -> Floats:
        return np.average(frames[:, 0], axis=0, weights=self.weights)

    def standardised(self) -> tuple[Self, Float64]:
        """In units of a state's deviation, one prior suits all. Also returns that transform."""
        scales = self.mean(self.precisions) ** 0.5
        standard = transforms.affine(np.diag(scales), self.mean(self.means), 0 * scales)
        x, means = (transforms.apply(standard, frames) for frames in (self.x, self.means))
        return type(self)(x, means, self.precisions / scales**2, self.weights), standard


class _Class(NamedTuple):
    """A node of the regression tree."""

    regression: Regression
    leaves: Int64  # of the decision trees
    children: list["_Class"]


def _halve(points: Floats, others: Floats) -> tuple[np.ndarray, np.ndarray]:
    """Two-means, from a cut across the widest axis. Tells the side of each point and other."""
    centre = points.mean(axis=0)
    normal = np.linalg.eigh((points - centre).T @ (points - centre))[1][:, -1]
    for _ in range(4):
        side = (points - centre) @ normal > 0
        if side.all() or not side.any():
            break
        a, b = points[side].mean(axis=0), points[~side].mean(axis=0)
        centre, normal = (a + b) / 2, a - b
    return (points - centre) @ normal > 0, (others - centre) @ normal > 0


def _classes(
    data: _Data, points: Floats, leaves: Int64, least_rows: float, depth: int, is_constrained: bool
) -> _Class:
    """Group Gaussians by their means, for as long as both halves have enough data."""
    if depth and len(data.x) > 1:
        rows, own = _halve(data.means[:, 0], points[leaves])
        if min(data.weights[rows].sum(), data.weights[~rows].sum()) >= least_rows:
            halves = [
                (_Data(*(a[rows == side] for a in data)), leaves[own == side]) for side in (0, 1)
            ]
            children = [
                _classes(part, points, some, least_rows, depth - 1, is_constrained)
                for part, some in halves
            ]
            return _Class(
                reduce(Regression.plus, (c.regression for c in children)), leaves, children
            )
    inputs, targets = (data.x, data.means) if is_constrained else (data.means, data.x)
    return _Class(Regression.of(inputs, targets, data.precisions, data.weights), leaves, [])


def _structural(
    node: _Class, prior: Float64, weight: float, priors: Priors, is_constrained: bool
) -> Iterator[tuple[Int64, Float64]]:
    """Each class's transform, with its parent's as its prior."""
    regression = node.regression.with_prior(prior, np.full(prior.shape, weight))
    transform = regression.constrained(prior) if is_constrained else regression.unconstrained()
    if not node.children:
        yield node.leaves, transform
    for child in node.children:
        yield from _structural(child, transform, priors.child, priors, is_constrained)


def speaker_transform(stream: StateTrees, name: str, takes: Sequence[Take]) -> Float64:
    """One constrained transform from the speaker to the model, for speaker-adaptive training."""
    data, standard = _Data.of(stream, name, takes).standardised()
    root = _Class(Regression.of(*data), np.arange(0), [])
    identity = np.eye(*standard.shape)
    _, transform = next(_structural(root, identity, PRIORS[name].root, PRIORS[name], True))
    return transforms.chain(standard, transform, transforms.inverse(standard))


def _best_warp(data: _Data) -> Float64:
    """Of the all-pass warps, the one under which the model's means best follow the frames."""
    x, means = (frames[:, 0] - data.mean(frames) for frames in (data.x, data.means))
    crosses, squares = (means.T @ (frames * data.weights[:, None]) for frames in (x, means))

    def correlation(matrix: Float64) -> float:
        own = matrix[:, 1:DIMS]
        return (own * crosses[:, 1:DIMS]).sum() / (own * (squares @ own)).sum() ** 0.5

    return max((warping_matrix(N_CEPSTRA, warp) for warp in _WARPS), key=correlation).T


def _bridged(stream: StateTrees, name: str, takes: Sequence[Take]) -> StateTrees:
    """What is known beforehand of a child or of the other sex: moved formants, and a new mean."""
    data = _Data.of(stream, name, takes)
    ours, theirs = data.mean(data.means), data.mean(data.x)
    matrix = _best_warp(data) if name == "spectrum" else np.eye(ours.size)
    if name == "duration":
        matrix = np.diag(theirs / ours)
    means = transforms.apply(transforms.affine(matrix, ours, theirs), stream.table.means)
    return stream._replace(table=stream.table._replace(means=means))


def _regressed(
    stream: StateTrees, name: str, takes: Sequence[Take], is_constrained: bool
) -> StateTrees:
    data, standard = _Data.of(stream, name, takes).standardised()
    means, variances = stream.table.means.copy(), stream.table.variances.copy()
    points, priors = transforms.apply(standard, means[:, : len(standard)]), PRIORS[name]
    root = _classes(
        data, points, np.arange(len(means)), priors.least_rows, _MAX_DEPTH, is_constrained
    )
    identity = np.eye(*standard.shape)
    for leaves, transform in _structural(root, identity, priors.root, priors, is_constrained):
        outward = transforms.inverse(transform) if is_constrained else transform
        whole = transforms.chain(standard, outward, transforms.inverse(standard))
        means[leaves] = transforms.apply(whole, means[leaves])
        if is_constrained:  # the diagonal of A S A'
            variances[leaves] = transforms.apply(
                np.c_[whole[:, :-1] ** 2, 0 * whole[:, -1]], variances[leaves]
            )
    return stream._replace(table=stream.table._replace(means=means, variances=variances))


def _posterior(stream: StateTrees, name: str, takes: Sequence[Take]) -> StateTrees:
    """MAP: each leaf's mean moves toward its own frames, the further the more of them there are."""
    means, parts = stream.table.means, []
    for take in takes:
        x, weights, lengths = take.observations(name)
        parts.append(empty_moments(lengths.size, x.shape[1]))
        add_moments(x, weights * take.relevance(name), lengths, np.arange(lengths.size), parts[-1])
    leaves = stream.leaves(np.concatenate([take.contexts for take in takes]))
    moments = sum_by_leaf(np.concatenate(parts), leaves, len(means))
    _, counts, sums, _ = split_moments(moments, means.shape[1])
    prior = PRIORS[name].leaf
    moved = ((prior * means + sums) / (prior + counts)).astype(np.float32)
    return stream._replace(table=stream.table._replace(means=moved))


def fluent(stream: StateTrees, takes: Sequence[Take]) -> list[Take]:
    """A child who reads aloud halts and drawls. The voice takes only so much of that pace."""
    data = _Data.of(stream, "duration", takes)
    ours, theirs = data.mean(data.means), data.mean(data.x)
    scales = (np.clip(theirs.sum() / ours.sum(), *_PACES) * ours / theirs).astype(np.float32)
    copies = [take.copy() for take in takes]
    for take in copies:
        take.values["duration"] = take.values["duration"] * scales
    return copies


def adapt_stream(stream: StateTrees, name: str, takes: Sequence[Take], method: str) -> StateTrees:
    if method != "map":
        stream = _bridged(stream, name, takes)
        stream = _regressed(stream, name, takes, is_constrained=method.startswith("csmaplr"))
    return _posterior(stream, name, takes) if method.endswith("map") else stream
