import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

from fastvc import InputError, nearest_neighbors


@given(
    queries=st.integers(0, 500),
    points=st.integers(1, 2500),
    dims=st.integers(1, 80),
    offset=st.sampled_from([0, 1e6]),
    scale=st.sampled_from([1e-20, 1, 1e20]),
)
def test_agrees_with_the_distance_matrix(queries, points, dims, offset, scale):
    rng = np.random.default_rng(dims)
    mixing = rng.normal(size=(dims, dims)) * 0.8 ** np.arange(dims)[:, None]
    a, b = ((rng.normal(size=(rows, dims)) @ mixing + offset) * scale for rows in (queries, points))
    np.testing.assert_array_equal(nearest_neighbors(a, b), cdist(a, b).argmin(axis=1))


@pytest.mark.parametrize("dims", [3, 30, 100])
def test_pruning_on_principal_axes_stays_exact(dims):
    rng = np.random.default_rng(dims)
    mixing = rng.normal(size=(dims, dims)) * 0.93 ** np.arange(dims)[:, None]
    points = rng.normal(size=(4500, dims)) @ mixing
    points[1::2] = points[::2] + 1e-7 * rng.normal(size=(2250, dims))  # float32 cannot tell these
    queries = rng.normal(size=(2500, dims)) @ mixing
    np.testing.assert_array_equal(
        nearest_neighbors(queries, points), cdist(queries, points).argmin(axis=1)
    )


@pytest.mark.parametrize("dtype", [np.float32, np.float64, np.int8])
@pytest.mark.parametrize(("queries", "points"), [(3, 9000), (9000, 3), (70, 70)])
def test_few_rows_on_either_side(queries, points, dtype):
    rng = np.random.default_rng(0)
    a, b = (rng.integers(-100, 100, (rows, 6)).astype(dtype)[:, ::2] for rows in (queries, points))
    np.testing.assert_array_equal(nearest_neighbors(a, b), cdist(a, b).argmin(axis=1))


def test_ties_go_to_the_first_point():
    grid = np.random.default_rng(0).integers(0, 2, size=(3000, 14))
    np.testing.assert_array_equal(
        nearest_neighbors(grid[:700], grid[700:]), cdist(grid[:700], grid[700:]).argmin(axis=1)
    )


def test_differences_below_float32_precision_count():
    rng = np.random.default_rng(0)
    points = np.repeat(rng.normal(size=(5, 20)), 100, axis=0) + 1e-9 * rng.normal(size=(500, 20))
    np.testing.assert_array_equal(nearest_neighbors(points[::-1], points), np.arange(500)[::-1])


@pytest.mark.parametrize(
    ("queries", "points", "message"),
    [
        ([[1, 2]], [[1]], "1 columns"),
        ([[1]], np.zeros((0, 1)), "at least 1"),
        ([[np.inf]], [[1]], "NaN"),
        ([[1]], [[1], [np.nan]], "points contains NaN"),
        (np.zeros((0, 1)), [[np.nan]], "points contains NaN"),
        ([["a"]], [[1]], "real numbers"),
    ],
)
def test_bad_input(queries, points, message):
    with pytest.raises(InputError, match=message):
        nearest_neighbors(queries, points)
