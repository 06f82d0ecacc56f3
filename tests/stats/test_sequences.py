import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

import fastvc
from fastvc import InputError, dtw, mlpg
from fastvc.stats.mlpg import append_deltas


def dense_mlpg(means, variances, order):
    frames, dims = len(means), means.shape[1] // (order + 1)
    before, here, after = (np.eye(frames, k=k) for k in (-1, 0, 1))
    windows = [here, (after - before) / 2, after - 2 * here + before][: order + 1]
    for window in windows[1:]:
        window[[0, -1]] = 0
    w, columns = np.vstack(windows), []
    for d in range(dims):
        weighted = w.T / variances[:, d::dims].T.ravel()
        columns.append(np.linalg.solve(weighted @ w, weighted @ means[:, d::dims].T.ravel()))
    return np.array(columns).T


@given(
    frames=st.integers(1, 40),
    dims=st.integers(1, 11),
    order=st.integers(1, 2),
    shared=st.booleans(),
)
def test_mlpg_agrees_with_a_dense_solve(frames, dims, order, shared):
    rng = np.random.default_rng(frames)
    means = rng.normal(size=(frames, dims * (order + 1)))
    variances = rng.uniform(0.01, 2, means.shape[shared:])
    expected = dense_mlpg(means, np.broadcast_to(variances, means.shape), order)
    np.testing.assert_allclose(mlpg(means, variances, order=order), expected, atol=1e-9)


def test_mlpg_of_a_long_input_agrees_with_each_dimension_alone():
    means, variances = np.random.default_rng(0).uniform(0.1, 1, (2, 30_000, 2 * 11))
    alone = [mlpg(means[:, d::11], variances[:, d::11]) for d in range(11)]
    np.testing.assert_allclose(mlpg(means, variances), np.hstack(alone))


def test_mlpg_keeps_a_constant_up_to_both_ends():
    np.testing.assert_allclose(mlpg(np.tile([5.0, 0, 0], (50, 1)), [1, 1e-3, 1e-3], order=2), 5)


@pytest.mark.parametrize(
    ("means", "variances", "message"),
    [
        (np.ones((4, 5)), np.ones(5), "multiple of 2"),
        (np.ones((4, 2)), np.ones((3, 2)), "shape"),
        (np.ones((4, 2)), [1, 0], "positive"),
        (np.ones((4, 2)), [1, np.nan], "positive"),
        (np.r_[np.ones((5000, 2)), [[np.nan, 0]]], [1, 1], "NaN"),
    ],
)
def test_mlpg_refuses_bad_input(means, variances, message):
    with pytest.raises(InputError, match=message):
        mlpg(means, variances)


@given(n=st.integers(1, 40), m=st.integers(1, 40), dims=st.integers(1, 5))
def test_dtw_finds_the_cheapest_path(n, m, dims):
    rng = np.random.default_rng(n * m)
    a, b = rng.normal(size=(n, dims)), rng.normal(size=(m, dims))
    distances, totals = cdist(a, b), np.full((n + 1, m + 1), np.inf)
    totals[0, 0] = 0
    for i, j in np.ndindex(n, m):
        totals[i + 1, j + 1] = distances[i, j] + min(
            totals[i, j], totals[i + 1, j], totals[i, j + 1]
        )
    i, j = dtw(a, b)
    assert (i[0], j[0], i[-1], j[-1]) == (0, 0, n - 1, m - 1)
    assert set(zip(np.diff(i), np.diff(j), strict=True)) <= {(1, 1), (0, 1), (1, 0)}
    assert distances[i, j].sum() == pytest.approx(totals[n, m], rel=1e-5)


def test_dtw_recovers_the_warp_of_long_sequences():
    rng = np.random.default_rng(0)
    a = rng.normal(size=(40_000, 3)).cumsum(axis=0)
    truth = np.repeat(np.arange(len(a)), rng.integers(1, 3, len(a)))
    i, j = dtw(a, a[truth])
    np.testing.assert_array_equal(i, truth[j])


@pytest.mark.parametrize("dims", [1, 2, 24, 25])
@pytest.mark.parametrize("held_frames", [1, 4])
def test_mlpg_tells_three_windows_from_two(sentence, dims, held_frames):
    cepstra = fastvc.mel_cepstra(sentence, 16_000)[:, :dims]
    two, three = (
        append_deltas(cepstra, order)[::held_frames].repeat(held_frames, 0) for order in (1, 2)
    )
    with pytest.raises(InputError, match="pass order=2"):
        mlpg(three, np.ones(3 * dims))
    assert mlpg(three, np.ones(3 * dims), order=2).shape[1] == dims
    assert mlpg(two, np.ones(2 * dims)).shape[1] == dims
