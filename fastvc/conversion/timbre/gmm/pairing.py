"""Pairing the frames of two speakers, with shared sentences or without."""

from concurrent.futures import Executor
from functools import partial
from itertools import pairwise

import numpy as np

from fastvc.arrays import Float32, Float64, Floats, Int64
from fastvc.batch.mapping import ordered_map
from fastvc.conversion.timbre.gmm.mixture import JointMixture
from fastvc.conversion.timbre.gmm.speech import Speech, with_deltas
from fastvc.dsp.envelope import warping_matrix
from fastvc.kernels.conversion.timbre import N_CEPSTRA
from fastvc.stats.dtw import pair_readings
from fastvc.stats.mlpg import stack_context
from fastvc.stats.neighbors import find_neighbors

Pairs = tuple[Int64, Int64]  # frames of the source, and their partners in the target

_MATCHED_CEPSTRA = 10  # the higher ones say more about the speaker than about the sound
_CONTEXT = range(-12, 13, 4)  # ±60 ms
_MATCHED_DIMS = 28
_LINEAR_ROUNDS = 3
_MIXTURE_ROUNDS = (4, 8, 16)  # the components in each
_CONVERTED_CEPSTRA = 14
_QUERIES_PER_ROUND = 4000
_POINTS_PER_ROUND = 12_000
_WARPS = np.linspace(-0.15, 0.15, 11)


def _standardised(rows: Floats) -> Floats:
    rows = rows - rows.mean(axis=0)
    return rows / (rows.std(axis=0) + 1e-6)


def _spread(count: int, most: int, rng: np.random.Generator) -> Int64:
    return np.sort(rng.permutation(count)[:most])


def _best_warp(
    source: Speech, target: Speech, weights: Floats, rng: np.random.Generator
) -> Float64:
    """The change of vocal-tract length that brings the source's frames nearest the target's."""
    queries = source.cepstra[source.loud_frames[_spread(source.loud_frames.size, 1200, rng)]]
    points = target.cepstra[target.loud_frames[_spread(target.loud_frames.size, 4000, rng)]]
    warps = [warping_matrix(N_CEPSTRA, alpha)[:, 1 : _MATCHED_CEPSTRA + 1] for alpha in _WARPS]
    warped = np.concatenate([_standardised(queries @ warp) * weights for warp in warps])
    distances = find_neighbors(
        warped, _standardised(points[:, 1 : _MATCHED_CEPSTRA + 1]) * weights
    )[1]
    return warps[int(distances.reshape(len(warps), -1).mean(axis=1).argmin())]


def _in_context(speech: Speech, shapes: Floats, weights: Floats) -> Float32:
    """The level and the low cepstra around each speech frame, at the target's scale."""
    rows = np.c_[np.maximum(speech.relative_db, -35), shapes[:, :_MATCHED_CEPSTRA]].astype(
        np.float32
    )
    spoken = rows[speech.frames]
    rows = (rows - spoken.mean(axis=0)) * (np.r_[0.9, weights] / (spoken.std(axis=0) + 1e-6))
    return stack_context(rows.astype(np.float32), _CONTEXT, speech.frames)


def _shared_space(x: Float32, y: Float32, pairs: Pairs) -> tuple[Floats, Floats]:
    """Project both speakers onto the directions in which their paired frames agree (CCA)."""
    a, b = x[pairs[0]], y[pairs[1]]
    ridge = 0.04 * b.var() * np.eye(a.shape[1])
    whiten_a, whiten_b = (
        np.linalg.inv(np.linalg.cholesky(z.T @ z / len(z) + ridge)).T for z in (a, b)
    )
    left, correlations, right = np.linalg.svd(whiten_a.T @ (a.T @ b / len(a)) @ whiten_b)
    axes_a, axes_b = whiten_a @ left * correlations, whiten_b @ right.T * correlations
    return x @ axes_a[:, :_MATCHED_DIMS].astype(np.float32), y @ axes_b[:, :_MATCHED_DIMS].astype(
        np.float32
    )


def _two_way(
    x: Floats, y: Floats, is_final: bool, rng: np.random.Generator, executor: Executor | None
) -> Pairs:
    """Each side's frames with their nearest on the other, so that all sounds are covered."""

    def one_way(queries: Floats, points: Floats) -> Pairs:
        asked = _spread(len(queries), len(queries) if is_final else _QUERIES_PER_ROUND, rng)
        offered = _spread(len(points), len(points) if is_final else _POINTS_PER_ROUND, rng)
        return asked, offered[find_neighbors(queries[asked], points[offered], executor=executor)[0]]

    (i, j), (back_j, back_i) = one_way(x, y), one_way(y, x)
    return np.r_[i, back_i], np.r_[j, back_j]


def _roughly_converted(
    source: Speech, target: Speech, pairs: Pairs, components: int, executor: Executor | None
) -> Float64:
    x, y = (speech.cepstra[:, 1 : _CONVERTED_CEPSTRA + 1] for speech in (source, target))
    mixture = JointMixture.fit(
        with_deltas(x, pairs[0]), with_deltas(y, pairs[1]), components, 3, executor
    )
    return mixture.convert(x, executor)


def pair_freely(source: Speech, target: Speech, executor: Executor | None) -> Pairs:
    """Alternate neighbour search and conversion (INCA, Erro et al., 2010), from a warped start."""
    rng = np.random.default_rng(0)
    weights = target.cepstra[target.frames, 1 : _MATCHED_CEPSTRA + 1].std(axis=0)
    x = _in_context(source, source.cepstra @ _best_warp(source, target, weights, rng), weights)
    y = _in_context(target, target.cepstra[:, 1:], weights)
    axes = np.linalg.eigh(y.T @ y)[1][:, -_MATCHED_DIMS:]
    i, j = _two_way(x @ axes, y @ axes, False, rng, executor)
    for _ in range(_LINEAR_ROUNDS):
        i, j = _two_way(*_shared_space(x, y, (i, j)), False, rng, executor)
    for components in _MIXTURE_ROUNDS:
        converted = _roughly_converted(
            source, target, (source.frames[i], target.frames[j]), components, executor
        )
        spaces = _shared_space(_in_context(source, converted, weights), y, (i, j))
        i, j = _two_way(*spaces, components == _MIXTURE_ROUNDS[-1], rng, executor)
    return source.frames[i], target.frames[j]


def pair_in_time(source: Speech, target: Speech, executor: Executor | None) -> Pairs:
    """Iterated DTW between the readings of each sentence: align, convert, and align again."""
    ours, theirs = (np.searchsorted(speech.frames, speech.starts) for speech in (source, target))
    readings = [
        (source.frames[slice(*a)], target.frames[slice(*b)])
        for a, b in zip(pairwise(ours), pairwise(theirs), strict=True)
        if a[0] < a[1] and b[0] < b[1]
    ]

    def align(shapes: Floats) -> Pairs:
        x, y = shapes[:, :_CONVERTED_CEPSTRA], target.cepstra[:, 1 : _CONVERTED_CEPSTRA + 1]
        run = partial(pair_readings, x, y)
        i, j = zip(*ordered_map(run, readings, executor), strict=True)
        return np.concatenate(i), np.concatenate(j)

    pairs = align(source.cepstra[:, 1:])
    for components in (1, 8, 16):
        pairs = align(_roughly_converted(source, target, pairs, components, executor))
    return pairs
